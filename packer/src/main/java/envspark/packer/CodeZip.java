package envspark.packer;

import static java.util.stream.Collectors.toList;

import envspark.packer.support.Digests;
import envspark.packer.support.EnvsparkException;
import envspark.packer.support.Folders;
import envspark.packer.support.SourceTree;
import envspark.packer.support.Zips;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.zip.ZipEntry;
import java.util.zip.ZipException;
import java.util.zip.ZipFile;

/** Turns the user's own code into a zip of what goes on Python's path. */
final class CodeZip {
  private CodeZip() {}

  /** Takes a package folder, a folder of modules, a module, a wheel, an egg or a zip. */
  static Path write(Path code, Path folder) throws IOException {
    String name = String.valueOf(code.getFileName());
    Path draft = Folders.aside(folder.resolve("code"));
    if (!Files.exists(code)) {
      throw new NoSuchFileException(code.toString());
    } else if (Files.isDirectory(code)) {
      Zips.write(
          SourceTree.files(code),
          Files.exists(code.resolve("__init__.py")) ? name + "/" : "",
          draft);
    } else if (name.endsWith(".py")) {
      Zips.write(new TreeMap<>(Map.of(name, code)), "", draft);
    } else {
      Files.copy(code, draft);
    }
    check(code, draft);
    return named(draft, folder);
  }

  /** Takes the {@code texts} of files, by their names. */
  static Path write(SortedMap<String, String> texts, Path folder) throws IOException {
    Path draft = Folders.aside(folder.resolve("code"));
    SortedMap<String, Path> files = new TreeMap<>();
    for (Map.Entry<String, String> text : texts.entrySet()) {
      files.put(
          text.getKey(),
          Files.writeString(Files.createTempFile(folder, "text", ""), text.getValue()));
    }
    Zips.write(files, "", draft);
    return named(draft, folder);
  }

  private static Path named(Path draft, Path folder) throws IOException {
    Path zip = folder.resolve(Digests.ofFile(draft) + ".zip");
    Folders.replace(draft, zip);
    return zip;
  }

  private static void check(Path code, Path zip) throws IOException {
    List<String> names;
    try (ZipFile file = new ZipFile(zip.toFile())) {
      names = file.stream().map(ZipEntry::getName).collect(toList());
    } catch (ZipException e) {
      throw new EnvsparkException(
          code
              + " is not Python code. Give a package's folder, a project, a .py file, a wheel, an egg or a zip.",
          e);
    }
    if (names.stream().noneMatch(name -> name.endsWith(".py") || name.endsWith(".pyc"))) {
      throw new EnvsparkException(code + " has no Python files. Check the path.");
    }
  }
}
