package envspark.packer.lock;

import java.io.IOException;
import java.util.Optional;

/** What an environment file says: a spec or a lock, never both. */
public final class Definition {
  /** Several times the largest real lock. */
  static final int MOST_BYTES = 16 << 20;

  public final Optional<Spec> spec;

  /** With its URLs as typed: they may hold credentials. */
  public final Optional<Lock> lock;

  /** For a lock that envspark solved, the key of its spec; otherwise empty. */
  public final String specKey;

  private Definition(Optional<Spec> spec, Optional<Lock> lock, String specKey) {
    this.spec = spec;
    this.lock = lock;
    this.specKey = specKey;
  }

  static Definition of(Spec spec) {
    return new Definition(Optional.of(spec), Optional.empty(), "");
  }

  static Definition of(Lock lock, String specKey) {
    return new Definition(Optional.empty(), Optional.of(lock), specKey);
  }

  /** Tells the format by the content, since a pasted file has no name. */
  public static Definition read(Text text, String platform) throws IOException {
    if (ExplicitList.matches(text)) {
      return ExplicitList.read(text, platform);
    }
    return of(EnvironmentYaml.read(Yaml.parse(text), text, platform));
  }
}
