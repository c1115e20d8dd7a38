package envspark.packer.model;

import com.google.auto.value.AutoValue;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;

/** What a user asks for, before a solver has chosen the packages. */
@AutoValue
public abstract class Spec {
  Spec() {}

  /** In order of priority, as typed: they may hold credentials. */
  public abstract List<String> channels();

  /** conda match specs. */
  public abstract List<String> dependencies();

  /** conda match specs that limit versions and add no package. */
  public abstract List<String> condaConstraints();

  /** The lines of a pip requirements file. */
  public abstract List<String> pip();

  /** The lines of a pip constraints file, which limit versions and add no package. */
  public abstract List<String> pipConstraints();

  /** The content of a pylock.toml, or nothing. */
  public abstract String pylock();

  /** Requirements that another tool has locked. They are complete, so none brings in more. */
  public abstract List<String> lockedPip();

  /** The lines of {@link RRequest}s. */
  public abstract List<String> cran();

  public abstract Map<String, String> variables();

  /** What relative paths start from. */
  public abstract Path folder();

  /** The folders of the projects whose modules ship as code. */
  public abstract List<Path> projects();

  /** The .python-version that the version of Python was taken from, for errors to name. */
  public abstract Optional<Path> pythonFile();

  /** What the user should hear of how their file was read. */
  public abstract List<String> notes();

  public abstract Builder toBuilder();

  /** An empty one, whose relative paths start from {@code folder}. */
  public static Builder in(Path folder) {
    return new AutoValue_Spec.Builder()
        .channels(List.of())
        .dependencies(List.of())
        .condaConstraints(List.of())
        .pip(List.of())
        .pipConstraints(List.of())
        .pylock("")
        .lockedPip(List.of())
        .cran(List.of())
        .variables(Map.of())
        .folder(folder)
        .projects(List.of())
        .notes(List.of());
  }

  /** The name of the package that a match spec asks for. */
  public static String packageName(String dependency) {
    return dependency
        .replaceFirst("^.*::", "")
        .replaceFirst("[\\s=<>!~\\[].*", "")
        .toLowerCase(Locale.ROOT);
  }

  /** Keeps the lists that it is given. */
  @AutoValue.Builder
  public abstract static class Builder {
    public abstract Builder channels(List<String> channels);

    public abstract Builder dependencies(List<String> dependencies);

    public abstract Builder condaConstraints(List<String> specs);

    public abstract Builder pip(List<String> lines);

    public abstract Builder pipConstraints(List<String> lines);

    public abstract Builder pylock(String text);

    public abstract Builder lockedPip(List<String> lines);

    public abstract Builder cran(List<String> lines);

    public abstract Builder variables(Map<String, String> variables);

    abstract Builder folder(Path folder);

    public abstract Builder projects(List<Path> folders);

    public abstract Builder pythonFile(Optional<Path> file);

    public abstract Builder notes(List<String> notes);

    public abstract Spec build();
  }
}
