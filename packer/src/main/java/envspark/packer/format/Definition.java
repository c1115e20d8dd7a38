package envspark.packer.format;

import static java.util.stream.Collectors.joining;

import envspark.packer.model.Lock;
import envspark.packer.model.Spec;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/** What an environment file says: a spec or a lock, never both. */
public final class Definition {
  /** Several times the largest real lock. */
  static final int MOST_BYTES = 16 << 20;

  private static final Pattern YAML =
      Pattern.compile("[\"']?[\\w-]+[\"']?\\s*:(\\s.*|\\[.*)?|\\{.*|---|\\s*- .*");

  public final Optional<Spec> spec;

  /** With its URLs as typed: they may hold credentials. */
  public final Optional<Lock> lock;

  /** For a lock that envspark solved, the key of its spec; otherwise empty. */
  public final String specKey;

  /** A lock's local projects, which ship apart from the environment. */
  public final List<Path> editable;

  private Definition(
      Optional<Spec> spec, Optional<Lock> lock, String specKey, List<Path> editable) {
    this.spec = spec;
    this.lock = lock;
    this.specKey = specKey;
    this.editable = editable;
  }

  static Definition of(Lock lock, String specKey, List<Path> editable) {
    return new Definition(Optional.empty(), Optional.of(lock), specKey, editable);
  }

  public static Definition of(Spec spec) {
    return new Definition(Optional.of(spec), Optional.empty(), "", List.of());
  }

  /**
   * Tells the format by the content, since a pasted file has no name. The {@code python} version is
   * for pip's formats and the {@code environment} for pixi's; otherwise each must be empty.
   */
  public static Definition read(Text text, String platform, String python, String environment)
      throws IOException {
    EmptyFiles.refuse(text);
    boolean explicit = ExplicitList.matches(text);
    Optional<Yaml> yaml =
        !explicit && text.has(YAML) ? Optional.of(Yaml.parse(text)) : Optional.empty();
    Optional<Spec> list =
        !explicit && yaml.isEmpty() && CondaList.matches(text)
            ? Optional.of(CondaList.read(text, platform))
            : Optional.empty();
    if (!python.isEmpty() && (explicit || yaml.isPresent() || list.isPresent())) {
      throw text.error(
          "python= is for pip's, uv's and Poetry's files. Name Python in this file instead.");
    }
    Optional<Yaml> locked = yaml.filter(root -> root.get("dependencies").isAbsent());
    if (locked.filter(PixiLock::matches).isPresent()) {
      return PixiLock.read(locked.get(), text, platform, environment);
    }
    if (!environment.isEmpty()) {
      throw text.error("environment= chooses among the environments of a pixi.lock. Remove it.");
    }
    if (explicit) {
      return ExplicitList.read(text, platform);
    } else if (list.isPresent()) {
      return of(list.get());
    } else if (yaml.isEmpty()) {
      return of(pipOnly(text, python));
    } else if (locked.filter(CondaLockYaml::matches).isPresent()) {
      return of(CondaLockYaml.read(yaml.get(), text, platform), "", List.of());
    }
    return of(EnvironmentYaml.read(yaml.get(), text, platform));
  }

  /** Reads a lock that envspark wrote, or refuses another kind of file. */
  public static Definition readOwnLock(Path file, String platform) throws IOException {
    Text text = Text.of(file);
    checkIsExplicit(text);
    return ExplicitList.read(text, platform);
  }

  public static void checkIsExplicit(Text text) {
    if (!ExplicitList.matches(text)) {
      throw text.error(
          "this is not an @EXPLICIT list, so it is not used or replaced as the lock. Name another file.");
    }
  }

  private static Spec pipOnly(Text text, String option) throws IOException {
    Optional<PinnedPython> pinned = option.isEmpty() ? PinnedPython.beside(text) : Optional.empty();
    String python = pinned.flatMap(file -> file.version).orElse(option);
    boolean pylock = Pylock.matches(text);
    List<String> lines = pylock ? List.of() : Requirements.logicalLines(text);
    if (!pylock && lines.isEmpty()) {
      throw EmptyFiles.error(text);
    } else if (lines.stream().anyMatch(line -> line.matches("\\S+\\.(conda|tar\\.bz2)(#\\S*)?"))) {
      throw text.error("it lists conda packages' URLs. Put a line with @EXPLICIT before them.");
    } else if (python.isEmpty() && pinned.isPresent()) {
      throw text.error(
          "it needs a Python version, and "
              + pinned.get().whyUnusable()
              + ". Write one there, or add python=3.13 (--python 3.13 on the command line).");
    } else if (!python.matches("\\d+\\.\\d+(\\.\\d+)?")) {
      throw text.error(
          "as a list for pip it needs a Python version: add python=3.13 (--python 3.13 on the command line). For conda packages, write an environment.yml with 'dependencies:'.");
    }
    String toml =
        pylock
            ? text.lines.stream().filter(line -> !line.isEmpty()).collect(joining("\n", "", "\n"))
            : "";
    return Spec.in(text.folder)
        .dependencies(List.of("python=" + python, "pip"))
        .pythonFile(pinned.map(used -> used.file))
        .pip(lines)
        .pylock(toml)
        .build();
  }
}
