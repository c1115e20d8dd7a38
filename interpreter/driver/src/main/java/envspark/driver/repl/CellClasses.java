package envspark.driver.repl;

import envspark.compat.Checkpoints;
import envspark.compat.DriverClassPath;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.Set;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.apache.spark.SparkContext;

/**
 * Publishes the classes of each cell, between its compilation and its run. The interpreter has no
 * hook there, but it asks its parent class loader for the cell's main class.
 *
 * <p>The driver's own loader gets them with checkpoints added, so that Spark's threads, Python and
 * SQL can use them too. Executors get them as compiled, in a jar. spark-shell serves them through a
 * setting instead, which would have to be there from the start and would slow every notebook.
 */
final class CellClasses extends ClassLoader {
  final Path compiled;
  private final Path loaded;
  private final Path jars;
  private final String prefix;
  private final SparkContext context;
  private final Set<String> published = new HashSet<>();

  CellClasses(String prefix, SparkContext context) throws IOException {
    super(Thread.currentThread().getContextClassLoader());
    this.prefix = prefix;
    this.context = context;
    // The session removes this JVM's temporary folder, and only this user can read it.
    jars = Files.createTempDirectory("scala");
    compiled = Files.createDirectory(jars.resolve("compiled"));
    loaded = Files.createDirectory(jars.resolve("loaded"));
    DriverClassPath.add(loaded.toUri().toURL());
  }

  @Override
  protected synchronized Class<?> loadClass(String name, boolean resolve)
      throws ClassNotFoundException {
    String cell = name.replaceFirst("\\..*", "");
    if (name.startsWith(prefix) && name.contains(".$eval") && published.add(cell)) {
      try {
        publish(cell);
      } catch (IOException e) {
        throw new UncheckedIOException("The cell's classes could not be written: " + e, e);
      }
    }
    return super.loadClass(name, resolve);
  }

  private void publish(String cell) throws IOException {
    Path jar = jars.resolve("envspark-scala-" + cell.substring(1) + ".jar");
    Path folder = Files.createDirectories(loaded.resolve(cell));
    try (DirectoryStream<Path> files = Files.newDirectoryStream(compiled.resolve(cell));
        ZipOutputStream zip = new ZipOutputStream(Files.newOutputStream(jar))) {
      for (Path file : files) {
        byte[] bytes = Files.readAllBytes(file);
        Files.write(
            folder.resolve(file.getFileName()), Checkpoints.addTo(bytes, RunningCell.class));
        zip.putNextEntry(new ZipEntry(cell + "/" + file.getFileName()));
        zip.write(bytes);
      }
    }
    if (!context.isStopped()) {
      context.addJar(jar.toString());
    }
  }
}
