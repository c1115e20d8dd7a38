package envspark.packer;

import static java.util.stream.Collectors.toList;

import envspark.packer.support.Digests;
import envspark.packer.support.EnvsparkException;
import envspark.packer.support.Folders;
import envspark.packer.support.SourceTree;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.LocalDateTime;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;

/** Turns the user's own code into a zip that Python imports from. */
final class CodeZip {
  private CodeZip() {}

  /** Takes a package folder, a folder of modules, a module, a wheel, an egg or a zip. */
  static Path write(Path code, Path folder) throws IOException {
    String name = String.valueOf(code.getFileName());
    Path draft = Folders.aside(folder.resolve("code"));
    if (!Files.exists(code)) {
      throw new NoSuchFileException(code.toString());
    } else if (Files.isDirectory(code)) {
      zip(
          SourceTree.files(code),
          Files.exists(code.resolve("__init__.py")) ? name + "/" : "",
          draft);
    } else if (name.endsWith(".py")) {
      zip(new TreeMap<>(Map.of(name, code)), "", draft);
    } else {
      Files.copy(code, draft);
    }
    check(code, draft);
    Path zip =
        folder.resolve(
            name.replaceFirst("[^\\w].*", "")
                + "-"
                + Digests.ofFile(draft).substring(0, 16)
                + ".zip");
    if (Files.exists(zip)) {
      // Spark remembers a file by its time, and Python by its offsets.
      Files.delete(draft);
    } else {
      Folders.replace(draft, zip);
    }
    return zip;
  }

  private static void zip(SortedMap<String, Path> files, String root, Path zip) throws IOException {
    Set<String> folders = new HashSet<>();
    try (ZipOutputStream out =
        new ZipOutputStream(new BufferedOutputStream(Files.newOutputStream(zip)))) {
      for (Map.Entry<String, Path> file : files.entrySet()) {
        String name = root + file.getKey();
        // Python finds a package without __init__.py only by its folder's entry.
        for (int slash = name.indexOf('/'); slash >= 0; slash = name.indexOf('/', slash + 1)) {
          if (folders.add(name.substring(0, slash))) {
            out.putNextEntry(entry(name.substring(0, slash + 1)));
          }
        }
        out.putNextEntry(entry(name));
        Files.copy(file.getValue(), out);
      }
    }
  }

  private static ZipEntry entry(String name) {
    ZipEntry entry = new ZipEntry(name);
    entry.setTimeLocal(LocalDateTime.of(2000, 1, 1, 0, 0));
    return entry;
  }

  private static void check(Path code, Path zip) throws IOException {
    List<String> names;
    try (java.util.zip.ZipFile file = new java.util.zip.ZipFile(zip.toFile())) {
      names = file.stream().map(ZipEntry::getName).collect(toList());
    } catch (java.util.zip.ZipException e) {
      throw new EnvsparkException(
          code
              + " is not Python code. Give a package's folder, a project, a .py file, a wheel, an egg or a zip.",
          e);
    }
    Optional<String> compiled = names.stream().filter(name -> name.endsWith(".so")).findFirst();
    if (compiled.isPresent()) {
      throw new EnvsparkException(
          code
              + " has compiled code ("
              + compiled.get()
              + "), which Python cannot import from a zip. List it under 'pip:' in the environment, without -e.");
    } else if (names.stream().noneMatch(name -> name.endsWith(".py") || name.endsWith(".pyc"))) {
      throw new EnvsparkException(code + " has no Python files. Check the path.");
    }
  }
}
