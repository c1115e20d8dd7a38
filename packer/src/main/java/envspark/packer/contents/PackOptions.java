package envspark.packer.contents;

import com.google.auto.value.AutoValue;
import envspark.packer.support.EnvsparkException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** What goes into an archive, and how it is written. */
@AutoValue
public abstract class PackOptions {
  /** The kinds of archive that YARN unpacks. */
  public enum Format {
    TAR_GZ,
    TAR,
    ZIP
  }

  PackOptions() {}

  public abstract Format format();

  /** From 0 to 9. */
  public abstract int compressLevel();

  /** Never changes the bytes written. */
  public abstract int threads();

  /** The folder in the archive that holds the environment; empty for its root. */
  public abstract String arcroot();

  /** The one path that the archive will be unpacked at, if that is known. */
  public abstract Optional<String> destPrefix();

  /** Applied in order: the last one that matches a path decides. */
  public abstract List<Filter> filters();

  public abstract boolean ignoreEditablePackages();

  public abstract boolean ignoreMissingFiles();

  /** Whether the {@link Toolchain} is left out. */
  public abstract boolean slim();

  public static Builder builder() {
    return new AutoValue_PackOptions.Builder()
        .format(Format.TAR_GZ)
        .compressLevel(1)
        .threads(Runtime.getRuntime().availableProcessors())
        .arcroot("")
        .filters(List.of())
        .ignoreEditablePackages(false)
        .ignoreMissingFiles(false)
        .slim(false);
  }

  /** What precedes every name in the archive. */
  public final String namePrefix() {
    String folder = Path.of(arcroot()).normalize().toString().replaceAll("^/+", "");
    return folder.isEmpty() ? "" : folder + "/";
  }

  /** Starts from the defaults. */
  @AutoValue.Builder
  public abstract static class Builder {
    public abstract Builder format(Format format);

    public abstract Builder compressLevel(int level);

    public abstract Builder threads(int threads);

    public abstract Builder arcroot(String folder);

    public abstract Builder destPrefix(String path);

    public abstract Builder filters(List<Filter> filters);

    public abstract Builder ignoreEditablePackages(boolean ignore);

    public abstract Builder ignoreMissingFiles(boolean ignore);

    public abstract Builder slim(boolean slim);

    abstract PackOptions autoBuild();

    public final PackOptions build() {
      PackOptions options = autoBuild();
      check(
          options.compressLevel() >= 0 && options.compressLevel() <= 9,
          "The compression level must be from 0 to 9, not " + options.compressLevel() + ".");
      check(options.threads() > 0, "The number of threads must be 1 or more.");
      check(
          !options.namePrefix().startsWith("../"),
          "The archive root " + options.arcroot() + " leads out of the archive. Remove the '..'.");
      check(
          options.destPrefix().orElse("/").startsWith("/"),
          "The destination prefix must be an absolute path.");
      return options;
    }

    private static void check(boolean holds, String message) {
      if (!holds) {
        throw new EnvsparkException(message);
      }
    }
  }
}
