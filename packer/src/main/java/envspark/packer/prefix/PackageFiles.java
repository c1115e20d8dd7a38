package envspark.packer.prefix;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.stream.Collectors.toList;

import envspark.packer.model.PipPackage;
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

/** Which files of a prefix belong to which package. They are named relative to the prefix. */
public final class PackageFiles {
  private PackageFiles() {}

  /** A pip package's {@code name} is normalized. */
  public static String key(String name, boolean pip) {
    return (pip ? "pip " : "conda ") + name;
  }

  /** None if it is not installed. */
  public static List<String> of(Path prefix, String name, boolean pip) throws IOException {
    return read(prefix, key(name, pip)::equals).getOrDefault(key(name, pip), List.of());
  }

  /** By {@link #key}. */
  public static Map<String, List<String>> all(Path prefix) throws IOException {
    return read(prefix, key -> true);
  }

  private static Map<String, List<String>> read(Path prefix, Predicate<String> wanted)
      throws IOException {
    Map<String, List<String>> packages = new HashMap<>();
    for (Path record : InstalledPackage.records(prefix)) {
      String key = key(record.getFileName().toString().replaceFirst("(-[^-]+){2}$", ""), false);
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
              true);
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
