package envspark.packer.prefix;

import envspark.packer.model.PipPackage;
import envspark.packer.support.Folders;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Which files of a prefix belong to a package. */
public final class PackageFiles {
  private PackageFiles() {}

  /** Relative to the prefix. None if it is not installed. A pip package's name is normalized. */
  public static List<String> of(Path prefix, String name, boolean pip) throws IOException {
    List<String> files = new ArrayList<>();
    for (Path record : pip ? List.<Path>of() : InstalledPackage.records(prefix)) {
      if (record.getFileName().toString().replaceFirst("(-[^-]+){2}$", "").equals(name)) {
        files.addAll(InstalledPackage.read(record).files);
      }
    }
    Optional<Path> site =
        Python.in(prefix).filter(unused -> pip).map(python -> python.sitePackages);
    for (Path folder : site.isPresent() ? Folders.list(site.get()) : List.<Path>of()) {
      String owner = folder.getFileName().toString().replaceFirst("-[^-]+\\.dist-info$", "");
      if (PipPackage.normalize(owner).equals(name) && Files.exists(folder.resolve("RECORD"))) {
        String start = prefix.relativize(Folders.parent(folder)) + "/";
        for (String row : Files.readAllLines(folder.resolve("RECORD"))) {
          files.add(start + row.replaceFirst("(,[^,]*){2}$", ""));
        }
      }
    }
    return files;
  }
}
