package envspark.packer.contents;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toList;

import envspark.packer.prefix.InstalledPackage;
import envspark.packer.prefix.PackageFiles;
import envspark.packer.support.EnvsparkException;
import envspark.packer.support.Folders;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Tells a damaged conda package from one that pip replaced or removed, which is no fault. */
final class MissingFiles {
  private static final int SHOWN = 3;

  private final Path prefix;
  private final List<Filter> filters;
  private final List<String> report = new ArrayList<>();

  MissingFiles(Path prefix, List<Filter> filters) {
    this.prefix = prefix;
    this.filters = filters;
  }

  /** Considers the files that {@code record} lists and the walk did not find. */
  void note(InstalledPackage record, List<String> absent) {
    List<String> lost =
        absent.stream()
            .filter(name -> !name.endsWith(".pyc") && Filter.keeps(filters, name))
            .filter(name -> !exists(name))
            .collect(toList());
    if (!lost.isEmpty() && record.files.stream().noneMatch(this::showsPipsHand)) {
      String more = lost.size() > SHOWN ? " and " + (lost.size() - SHOWN) + " more" : "";
      report.add(
          "  " + record.name + ": " + lost.stream().limit(SHOWN).collect(joining(", ")) + more);
    }
  }

  void refuse() {
    if (!report.isEmpty()) {
      throw new EnvsparkException(
          "Files of these conda packages are missing from "
              + prefix
              + ":\n"
              + String.join("\n", report)
              + "\nInstall the packages again, or pack without the files with --ignore-missing-files.");
    }
  }

  /** The walk skips dangling links, and does not see a name that leads through a linked folder. */
  private boolean exists(String name) {
    return Files.exists(prefix.resolve(name), LinkOption.NOFOLLOW_LINKS);
  }

  /** pip deletes a distribution's metadata when it removes it, and signs the metadata it writes. */
  private boolean showsPipsHand(String name) {
    if (name.endsWith(".dist-info/METADATA")) {
      return !exists(name) || PackageFiles.isPips(Folders.parent(prefix.resolve(name)));
    }
    return (name.endsWith(".egg-info/PKG-INFO") || name.endsWith(".egg-info")) && !exists(name);
  }
}
