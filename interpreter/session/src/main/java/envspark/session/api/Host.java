package envspark.session.api;

import com.google.auto.value.AutoValue;
import java.nio.file.Path;
import java.util.Map;

/** What a session needs to know of the program that it runs in. */
@AutoValue
public abstract class Host {
  /** Decides how results are best shown. */
  public enum Kind {
    ZEPPELIN,
    JUPYTER,
    TERMINAL
  }

  Host() {}

  public abstract Kind kind();

  /** The notebook's name, which the application takes. */
  public abstract String name();

  /** Where workers run, and what relative paths start from. */
  public abstract Path folder();

  public abstract Map<String, String> variables();

  /** The admin's settings, which a session paragraph overrides. */
  public abstract Map<String, String> settings();

  /** The settings of a command line, which nothing in the notebook overrides. */
  public abstract Map<String, String> overrides();

  public static Builder builder(Kind kind, String name, Path folder) {
    return new AutoValue_Host.Builder()
        .kind(kind)
        .name(name)
        .folder(folder.toAbsolutePath())
        .variables(System.getenv())
        .settings(Map.of())
        .overrides(Map.of());
  }

  /** Starts from this process's variables and no settings. */
  @AutoValue.Builder
  public abstract static class Builder {
    abstract Builder kind(Kind kind);

    abstract Builder name(String name);

    abstract Builder folder(Path folder);

    public abstract Builder variables(Map<String, String> variables);

    public abstract Builder settings(Map<String, String> settings);

    public abstract Builder overrides(Map<String, String> settings);

    public abstract Host build();
  }
}
