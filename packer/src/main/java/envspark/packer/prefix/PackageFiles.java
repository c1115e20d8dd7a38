package envspark.packer.prefix;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.stream.Collectors.toList;

import envspark.packer.model.Change;
import envspark.packer.model.PipPackage;
import envspark.packer.model.RPackage;
import envspark.packer.support.Folders;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Which files of a prefix belong to which package. They are named relative to the prefix. */
public final class PackageFiles {
  private PackageFiles() {}

  /** A pip package's {@code name} is normalized. */
  public static String key(String name, Change.Origin origin) {
    return origin + " " + name;
  }

  /** Those of the package that a {@code change} is about. None if it is not installed. */
  public static List<String> of(Path prefix, Change change) throws IOException {
    if (change.origin() == Change.Origin.R) {
      return descriptions(prefix, change.name());
    }
    String key = key(change.name(), change.origin());
    return read(prefix, key::equals).getOrDefault(key, List.of());
  }

  /** R knows a package by this file. One that is built from source hides conda's. */
  private static List<String> descriptions(Path prefix, String condaName) throws IOException {
    return Folders.list(prefix.resolve(RPackage.LIBRARY)).stream()
        .map(folder -> folder.getFileName().toString())
        .filter(name -> RPackage.condaName(name).equals(condaName))
        .flatMap(
            name ->
                Stream.of(RPackage.LIBRARY, "lib/R/library")
                    .map(library -> library + "/" + name + "/DESCRIPTION"))
        .collect(toList());
  }

  /** conda's and pip's, by {@link #key}. */
  public static Map<String, List<String>> all(Path prefix) throws IOException {
    return read(prefix, key -> true);
  }

  private static Map<String, List<String>> read(Path prefix, Predicate<String> wanted)
      throws IOException {
    Map<String, List<String>> packages = new HashMap<>();
    for (Path record : InstalledPackage.records(prefix)) {
      String key =
          key(
              record.getFileName().toString().replaceFirst("(-[^-]+){2}$", ""),
              Change.Origin.CONDA);
      if (wanted.test(key)) {
        List<String> files = InstalledPackage.read(record).files;
        files.add("conda-meta/" + record.getFileName());
        packages.put(key, files);
      }
    }
    Optional<Path> site = Python.in(prefix).map(python -> python.sitePackages);
    for (Path folder : site.isPresent() ? Folders.list(site.get()) : List.<Path>of()) {
      String key =
          key(
              PipPackage.normalize(
                  folder.getFileName().toString().replaceFirst("-[^-]+\\.dist-info$", "")),
              Change.Origin.PIP);
      if (wanted.test(key) && isPips(folder) && Files.exists(folder.resolve("RECORD"))) {
        String start = prefix.relativize(Folders.parent(folder)) + "/";
        packages.put(
            key,
            Files.readAllLines(folder.resolve("RECORD")).stream()
                .map(
                    row ->
                        start
                            + row.replaceFirst("(,[^,]*){2}$", "").replaceFirst("^\"(.*)\"$", "$1"))
                .map(name -> name.contains("../") ? Path.of(name).normalize().toString() : name)
                .collect(toList()));
      }
    }
    return packages;
  }

  /** Whether pip or uv wrote this dist-info folder. Conda's packages have them too. */
  public static boolean isPips(Path distInfo) {
    try {
      return Set.of("pip", "uv")
          .contains(Files.readString(distInfo.resolve("INSTALLER"), ISO_8859_1).strip());
    } catch (IOException unsigned) {
      return false;
    }
  }
}
