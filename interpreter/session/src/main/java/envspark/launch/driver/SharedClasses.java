package envspark.launch.driver;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import envspark.launch.SparkSettings;
import envspark.launch.process.Background;
import envspark.launch.process.Payload;
import envspark.packer.cache.Cache;
import envspark.packer.cache.CacheLayout;
import envspark.packer.support.Digests;
import envspark.packer.support.EnvsparkVariables.Internal;
import envspark.packer.support.Folders;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.jar.JarOutputStream;
import java.util.stream.Stream;
import org.apache.commons.io.function.IOConsumer;

/**
 * Class-data sharing, which spares a driver the reading and checking of Spark's classes. The first
 * driver of each Spark and Java lists what it loads, and the archive is made of that in the
 * background. share_classes.sh chooses the archive, since only Spark's launcher knows the class
 * path.
 */
public final class SharedClasses implements Closeable {
  public static final String SETTING = "spark.envspark.shareClasses";

  /** A list without it is not that of a driver that has run a job. */
  private static final String SIGN_OF_A_JOB = "org/apache/spark/scheduler/TaskSetManager";

  private static final long LOOK_SECONDS = 60;

  private static final String DUMP =
      "\"$0\" -Xshare:dump -XX:SharedClassListFile=classes.txt -XX:SharedArchiveFile=draft.jsa -cp \"$1\" && mv draft.jsa classes.jsa";

  private final Cache cache;
  private final Path list;

  @GuardedBy("this")
  private boolean done;

  @GuardedBy("this")
  private IOConsumer<Path> onListed = classes -> {};

  /**
   * Adds what is needed to the driver's {@code variables}. Its {@code scratch} must outlast this.
   */
  SharedClasses(Cache cache, Path scratch, SparkSettings settings, Map<String, String> variables)
      throws IOException {
    this.cache = cache;
    list = scratch.resolve("envspark-classes");
    if (!settings.get(SETTING).equals("false")) {
      variables.put(
          Internal.HOOK,
          Payload.copy("share_classes.sh", Files.createDirectory(scratch.resolve("envspark-hook")))
              .toString());
      variables.put(Internal.BASH_ENV, variables.getOrDefault("BASH_ENV", ""));
      variables.put("BASH_ENV", "$" + Internal.HOOK);
      variables.put(Internal.CLASSES, cache.folder(CacheLayout.CLASSES).toString());
      variables.put(Internal.CLASS_LIST, list.toString());
      lookLater();
    }
  }

  private void lookLater() {
    CompletableFuture.delayedExecutor(LOOK_SECONDS, TimeUnit.SECONDS)
        .execute(
            () -> {
              if (!tryToDump()) {
                lookLater();
              }
            });
  }

  /** The {@code action} gets a file that lists the classes of such a driver, if there comes one. */
  synchronized void whenListed(IOConsumer<Path> action) {
    onListed = action;
  }

  /** Tells whether there is no more to do. */
  private synchronized boolean tryToDump() {
    if (done) {
      return true;
    }
    try {
      String[] command = Files.readString(Path.of(list + ".command")).split("\0", -1);
      Path folder = cache.folder(CacheLayout.CLASSES).resolve(command[0]);
      if (Files.exists(list)) {
        String classes = Files.readString(list, ISO_8859_1);
        if (!classes.contains(SIGN_OF_A_JOB)) {
          return false;
        }
        dump(folder, command[1], command[2], classes.substring(0, classes.lastIndexOf('\n') + 1));
      }
      if (Files.exists(folder.resolve("classes.txt"))) {
        onListed.accept(folder.resolve("classes.txt"));
      }
    } catch (IOException e) {
      // This Java shares nothing, or the cache is unwritable. The next driver tries again.
    }
    done = true;
    return true;
  }

  private void dump(Path folder, String java, String classPath, String classes) throws IOException {
    Optional<String> shareable = withoutFolders(classPath, cache.folder(CacheLayout.CLASSES));
    if (shareable.isEmpty()
        || Files.exists(folder.resolve("classes.jsa"))
        || !Background.claim(folder, "Spark's classes")) {
      return;
    }
    Files.writeString(folder.resolve("classes.txt"), classes, ISO_8859_1);
    Files.writeString(folder.resolve("classpath"), shareable.get());
    Background.start(folder, DUMP, java, shareable.get());
  }

  /**
   * Java shares nothing that comes after a folder, and Spark's settings come first. So each folder
   * gives its place to a jar whose manifest names it, which keeps the order. The jars are never
   * pruned. Empty where a folder has classes, since shared ones would take precedence.
   */
  static Optional<String> withoutFolders(String classPath, Path jars) throws IOException {
    List<String> entries = new ArrayList<>();
    for (String entry : classPath.split(":", -1)) {
      Path path = Path.of(entry);
      if (!path.isAbsolute() || hasClasses(path)) {
        return Optional.empty();
      }
      entries.add(
          entry.endsWith("*") || entry.endsWith(".jar") || Files.isRegularFile(path)
              ? entry
              : pointer(path, jars).toString());
    }
    return Optional.of(String.join(":", entries));
  }

  private static boolean hasClasses(Path folder) throws IOException {
    if (!Files.isDirectory(folder)) {
      return false;
    }
    try (Stream<Path> files = Files.walk(folder.toRealPath())) {
      return files.anyMatch(file -> file.toString().endsWith(".class"));
    } catch (UncheckedIOException e) {
      throw e.getCause();
    }
  }

  private static Path pointer(Path folder, Path jars) throws IOException {
    Path jar = jars.resolve(Digests.key(List.of(folder.toString())) + ".jar");
    if (!Files.exists(jar)) { // An archive is valid only while its jars keep their times.
      writePointer(jar, folder.toUri().toString().replaceFirst("/?$", "/"));
    }
    return jar;
  }

  /** Writes a jar that holds nothing, and puts these {@code urls} on the class path. */
  public static void writePointer(Path jar, String urls) throws IOException {
    java.util.jar.Manifest manifest = new java.util.jar.Manifest();
    manifest.getMainAttributes().putValue("Manifest-Version", "1.0");
    manifest.getMainAttributes().putValue("Class-Path", urls);
    Path draft = Folders.aside(jar);
    new JarOutputStream(Files.newOutputStream(draft), manifest).close();
    Folders.replace(draft, jar);
  }

  @Override
  public synchronized void close() {
    tryToDump();
    done = true;
  }
}
