package envspark.packer;

import com.google.auto.value.AutoValue;
import envspark.packer.lock.Platforms;
import envspark.packer.lock.Text;
import envspark.packer.support.Folders;
import java.io.IOException;
import java.nio.file.Path;

/** How a user names an environment. */
@AutoValue
public abstract class Source {
  enum Kind {
    TEXT,
    FILE
  }

  Source() {}

  abstract Kind kind();

  abstract String value();

  /** What relative paths start from. */
  abstract Path folder();

  abstract String platform();

  /** The nodes' glibc version, where it is older than this machine's; otherwise empty. */
  abstract String glibc();

  /** How errors and the cache's list name it. */
  abstract String label();

  /** The content of an environment file. */
  public static Builder text(String text, Path folder) {
    return builder(Kind.TEXT, text, folder).label("The inline environment");
  }

  public static Builder file(Path file) {
    return builder(Kind.FILE, file.toAbsolutePath().toString(), Folders.parent(file))
        .label(file.toAbsolutePath().toString());
  }

  private static Builder builder(Kind kind, String value, Path folder) {
    return new AutoValue_Source.Builder()
        .kind(kind)
        .value(value)
        .folder(folder)
        .platform(Platforms.host())
        .glibc("");
  }

  final Text read() throws IOException {
    return kind() == Kind.FILE ? Text.of(Path.of(value())) : new Text(label(), value(), folder());
  }

  /** The options that go with a source. */
  @AutoValue.Builder
  public abstract static class Builder {
    abstract Builder kind(Kind kind);

    abstract Builder value(String value);

    abstract Builder folder(Path folder);

    public abstract Builder label(String label);

    public abstract Builder platform(String platform);

    public abstract Builder glibc(String version);

    public abstract Source build();
  }
}
