package envspark.packer.contents;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toList;

import envspark.packer.prefix.PackageFiles;
import envspark.packer.support.EnvsparkException;
import envspark.packer.support.Folders;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;

/** What pip or uv put into a prefix: whose files are whose, and what only points elsewhere. */
final class PipInstalls {
  private static final String SITE = "/site-packages/";

  private final Path prefix;
  private final Map<String, String> owners = new HashMap<>();
  private final Set<String> editable = new TreeSet<>();

  private PipInstalls(Path prefix) {
    this.prefix = prefix;
  }

  static PipInstalls read(Path prefix, Collection<Entry> entries) throws IOException {
    PipInstalls installs = new PipInstalls(prefix);
    for (Entry entry : entries) {
      int site = entry.name.indexOf(SITE);
      if (entry.source == null || site < 0) {
        continue;
      }
      int start = site + SITE.length();
      int slash = entry.name.indexOf('/', start);
      if (slash < 0) {
        installs.topFile(entry.name.substring(start), entry.source);
      } else if (entry.name.endsWith(".dist-info/RECORD")
          && slash == entry.name.lastIndexOf('/')
          && PackageFiles.isPips(Folders.parent(entry.source))) {
        installs.record(entry.name.substring(0, start), entry.name, entry.source);
      }
    }
    return installs;
  }

  /** For each path that pip wrote, the name of its layer. */
  Map<String, String> owners() {
    return owners;
  }

  void refuseEditable() {
    if (!editable.isEmpty()) {
      throw new EnvsparkException(
          "These packages are installed as editable, so their code is not in the environment: "
              + String.join(", ", editable)
              + ". Install them without -e, ship their code with code=, or pack without it with --ignore-editable-packages.");
    }
  }

  private void record(String site, String layer, Path record) throws IOException {
    for (String row : text(record).lines().collect(toList())) {
      // Only the grouping rests on this: a quoted name lands in the layer of loose files.
      String name = site + row.substring(0, Math.max(0, row.indexOf(',')));
      owners.merge(
          name.contains("../") ? Links.normalize(name) : name,
          layer,
          (one, other) -> one.compareTo(other) < 0 ? one : other);
    }
  }

  private void topFile(String name, Path file) throws IOException {
    if (name.startsWith("__editable__.") && name.endsWith(".pth")) {
      editable.add(name.substring("__editable__.".length(), name.length() - ".pth".length()));
    } else if (name.endsWith(".pth") || name.endsWith(".egg-link")) {
      for (String line : text(file).lines().map(String::strip).collect(toList())) {
        if (!line.isEmpty() && !line.startsWith("#") && !line.matches("import\\s.*")) {
          File folder =
              line.startsWith("/") ? new File(line) : new File(file.toFile().getParent(), line);
          if (folder.exists() && !folder.toPath().toRealPath().startsWith(prefix)) {
            editable.add(name + " (" + line + ")");
          }
        }
      }
    }
  }

  private static String text(Path file) throws IOException {
    return new String(Files.readAllBytes(file), UTF_8);
  }
}
