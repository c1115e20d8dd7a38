package envspark.launch.workspace;

import static java.util.stream.Collectors.toList;
import static java.util.stream.Collectors.toSet;

import envspark.launch.PythonSupport;
import envspark.launch.SparkHome;
import envspark.packer.Environment;
import envspark.packer.archive.TarGz;
import envspark.packer.cache.Cache;
import envspark.packer.support.Digests;
import envspark.packer.support.EnvsparkException;
import envspark.packer.support.Folders;
import envspark.packer.support.Inputs;
import envspark.packer.support.Progress;
import envspark.packer.support.SourceTree;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;

/** The project's own code as it was at one moment, with any module that Spark lacks. */
public final class Code implements Closeable {
  /** The folder for Python's path. Its name changes when its content does. */
  public final Path folder;

  /** The names of the zips that it was made of. They change when the content does. */
  final List<String> names;

  private final Environment environment;
  private final Cache.Scratch scratch;
  private final List<String> stamp;
  private final SortedMap<String, Path> files = new TreeMap<>();

  private Code(Environment environment, Cache.Scratch scratch, SparkHome spark, Progress progress)
      throws IOException, InterruptedException {
    this.environment = environment;
    this.scratch = scratch;
    stamp = stamp();
    List<Path> parts = new ArrayList<>(environment.code(scratch.folder, progress));
    parts.addAll(PythonSupport.modules(environment.prefix(), spark, scratch.folder));
    names = parts.stream().map(part -> part.getFileName().toString()).collect(toList());
    folder = Files.createDirectory(scratch.folder.resolve("code-" + Digests.key(names)));
    for (Path part : parts) {
      unzip(part);
    }
  }

  static Code of(Environment environment, SparkHome spark, Cache cache, Progress progress)
      throws IOException, InterruptedException {
    Cache.Scratch scratch = cache.scratch();
    // What is read here goes only into this copy, so it is no input of the caller's work.
    try (Inputs unused = Inputs.watch()) {
      return new Code(environment, scratch, spark, progress);
    } catch (IOException | InterruptedException | RuntimeException e) {
      scratch.close();
      throw e;
    }
  }

  /** Where two zips have a file of the same name the first wins, as on Python's path. */
  private void unzip(Path part) throws IOException {
    try (ZipFile archive = new ZipFile(part.toFile())) {
      for (ZipEntry entry : Collections.list(archive.entries())) {
        Path file = folder.resolve(entry.getName()).normalize();
        if (!file.startsWith(folder)) {
          throw new EnvsparkException(
              "A zip in code= has the entry "
                  + entry.getName()
                  + ", which leads out of it. Make the zip again.");
        } else if (!entry.isDirectory()
            && files.putIfAbsent(folder.relativize(file).toString(), file) == null) {
          Files.createDirectories(Folders.parent(file));
          Files.copy(archive.getInputStream(entry), file);
        }
      }
    }
  }

  public boolean isEmpty() {
    return files.isEmpty();
  }

  /**
   * Writes it as a .tar.gz, for other machines. They unpack that with tar, which takes names as
   * bytes. A zip is unpacked by Java, which cannot make a name beyond ASCII in the POSIX locale.
   */
  public Path pack(Path archive) throws IOException {
    TarGz.write(files, archive);
    return archive;
  }

  /** The same, into a folder that lasts as long as this does. */
  public Path pack() throws IOException {
    return pack(Files.createTempFile(scratch.folder, "envspark-code", ".tar.gz"));
  }

  /** Whether the user's files look different now. This is quick enough for every cell. */
  public boolean isEdited() throws IOException {
    return !stamp().equals(stamp);
  }

  /**
   * The size and times of each module, and of the data in packages. Other files do not count as
   * code, since a notebook may write its results there.
   */
  private List<String> stamp() throws IOException {
    List<String> rows = new ArrayList<>();
    for (Path source : environment.codeSources()) {
      Collection<Path> files =
          Files.isDirectory(source) ? SourceTree.files(source).values() : List.of(source);
      Set<Path> packages =
          files.stream()
              .filter(file -> file.endsWith("__init__.py"))
              .map(Folders::parent)
              .collect(toSet());
      for (Path file : files) {
        if (file.equals(source)
            || file.toString().endsWith(".py")
            || packages.stream().anyMatch(file::startsWith)) {
          // A copy or an unpacked archive may keep the size and the time, but not the ctime.
          rows.add(file + " " + Files.readAttributes(file, "unix:size,lastModifiedTime,ctime"));
        }
      }
    }
    return rows;
  }

  @Override
  public void close() throws IOException {
    scratch.close();
  }
}
