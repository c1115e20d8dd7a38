package envspark.packer.project;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toList;
import static java.util.stream.Collectors.toSet;

import envspark.packer.format.Definition;
import envspark.packer.format.Text;
import envspark.packer.model.Lock;
import envspark.packer.model.MatchSpecs;
import envspark.packer.model.PipPackage;
import envspark.packer.model.Spec;
import envspark.packer.support.EnvsparkException;
import envspark.packer.support.Folders;
import envspark.packer.support.Inputs;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermission;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The environment that the files in a notebook's folder describe. */
public final class FolderEnvironment {
  private static final Pattern KNOWN =
      Pattern.compile("environment\\.ya?ml|(.*\\.)?conda-lock\\.ya?ml|pixi\\.lock");
  private static final List<String> PROJECT_LOCKS =
      List.of("uv.lock", "poetry.lock", "Pipfile.lock", "renv.lock");
  private static final Pattern FOR_PLATFORM = Pattern.compile(".*?((linux|osx|win)-\\w+)\\.lock");

  public final Path file;

  /** Where {@link #file} is a spec, the lock that envspark solved from it. */
  public final Optional<Path> lock;

  private FolderEnvironment(Path file, Optional<Path> lock) {
    this.file = file;
    this.lock = lock;
  }

  /** Those of an env cell that names it. */
  public Map<String, String> options() {
    return lock.map(own -> Map.of("file", file.toString(), "lock", own.toString()))
        .orElse(Map.of("file", file.toString()));
  }

  /** Empty if there is no such file. Several must agree, and then a lock wins over its spec. */
  public static Optional<FolderEnvironment> find(Path folder, String platform) throws IOException {
    Map<Path, Spec> specs = new LinkedHashMap<>();
    Map<Path, Definition> locks = new LinkedHashMap<>();
    for (Path file : Folders.list(Inputs.names(folder))) {
      if (isCandidate(file, platform)) {
        checkPrivate(file);
        Definition definition = Definition.read(Text.of(file), platform, "", "");
        definition.spec.ifPresentOrElse(
            spec -> specs.put(file, spec), () -> locks.put(file, definition));
      }
    }
    // So that a folder with a file of conda's keeps that environment.
    if (specs.isEmpty() && locks.isEmpty()) {
      return project(folder).map(file -> new FolderEnvironment(file, Optional.empty()));
    }
    List<Lock> locked =
        locks.values().stream().map(definition -> definition.lock.orElseThrow()).collect(toList());
    if (specs.values().stream().distinct().count() > 1
        || locked.stream().map(Lock::hash).distinct().count() > 1
        || !specs.values().stream()
            .allMatch(spec -> locked.stream().allMatch(lock -> meets(lock, spec)))) {
      String names =
          Stream.concat(specs.keySet().stream(), locks.keySet().stream())
              .map(file -> file.getFileName().toString())
              .sorted()
              .collect(joining(", "));
      throw new EnvsparkException(
          "These files beside the notebook describe different environments: "
              + names
              + ". Run 'envspark lock' again, or name one in an envspark.env cell with file=.");
    }
    Optional<Path> spec = specs.keySet().stream().findFirst();
    Optional<Path> lock = locks.keySet().stream().findFirst();
    // With its spec, a lock of ours is checked exactly, and gets its credentials and -e projects.
    boolean ours =
        spec.isPresent()
            && lock.isPresent()
            && !requireNonNull(locks.get(lock.get())).specKey.isEmpty();
    return ours
        ? Optional.of(new FolderEnvironment(spec.get(), lock))
        : lock.or(() -> spec).map(file -> new FolderEnvironment(file, Optional.empty()));
  }

  /** A project's lock, and else its list of packages. */
  private static Optional<Path> project(Path folder) throws IOException {
    List<String> found =
        PROJECT_LOCKS.stream()
            .filter(name -> Inputs.isFile(folder.resolve(name)))
            .collect(toList());
    if (found.size() > 1) {
      throw new EnvsparkException(
          "These files beside the notebook describe different environments: "
              + String.join(", ", found)
              + ". Name one in an envspark.env cell with file=.");
    }
    Path file = folder.resolve(found.isEmpty() ? "pixi.toml" : found.get(0));
    if (!Inputs.isFile(file)) {
      if (Pyproject.in(folder).filter(Pyproject::listsPackages).isEmpty()) {
        return Optional.empty();
      }
      file = folder.resolve("pyproject.toml");
    }
    checkPrivate(file);
    return Optional.of(file);
  }

  private static void checkPrivate(Path file) throws IOException {
    for (Path path : List.of(file, Folders.parent(file))) {
      if (Files.getPosixFilePermissions(path).contains(PosixFilePermission.OTHERS_WRITE)) {
        throw new EnvsparkException(
            "Any user could have written "
                + file
                + ", so it is not used unasked. Name it in an envspark.env cell with file=.");
      }
    }
  }

  private static boolean meets(Lock lock, Spec spec) {
    Set<String> names =
        Stream.concat(
                lock.pip().stream().map(PipPackage::name),
                lock.conda().stream().map(p -> PipPackage.normalize(p.name())))
            .collect(toSet());
    return spec.dependencies().stream().allMatch(dependency -> MatchSpecs.isMet(dependency, lock))
        && spec.pip().stream()
            .filter(line -> line.matches("\\w[\\w.-]*([\\s=<>!~\\[][^;]*)?"))
            .allMatch(line -> names.contains(PipPackage.normalize(Spec.packageName(line))))
        && lock.variables().equals(spec.variables());
  }

  private static boolean isCandidate(Path file, String platform) throws IOException {
    String name = file.getFileName().toString();
    Matcher other = FOR_PLATFORM.matcher(name);
    if (!Inputs.isFile(file) || (other.matches() && !other.group(1).equals(platform))) {
      return false;
    } else if (KNOWN.matcher(name).matches() || !name.endsWith(".lock")) {
      return KNOWN.matcher(name).matches();
    }
    // Many tools name their files .lock.
    try (InputStream in = Files.newInputStream(Inputs.content(file))) {
      return new String(in.readNBytes(1 << 16), ISO_8859_1).contains("@EXPLICIT");
    }
  }
}
