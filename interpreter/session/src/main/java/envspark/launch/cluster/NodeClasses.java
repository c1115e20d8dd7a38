package envspark.launch.cluster;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.stream.Collectors.toList;

import envspark.launch.SparkSettings;
import envspark.launch.driver.SharedClasses;
import envspark.launch.process.Background;
import envspark.launch.process.Payload;
import envspark.packer.cache.Cache;
import envspark.packer.cache.CacheLayout;
import envspark.packer.support.Digests;
import envspark.packer.support.Folders;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.regex.Pattern;

/**
 * Class-data sharing for the executors and the application master, which load much the same classes
 * as the driver. Their archive is made here, from the driver's list, and goes to the nodes through
 * the store. There node_classes.sh uses it if the node has the same Java and the same jars.
 */
final class NodeClasses {
  /** The archive's folder in each container. */
  static final String LINK = "envspark-classes";

  private static final String SCRIPT = "node_classes.sh";

  /** A container's links to its own folders and to Spark's jars. */
  private static final String FOLDERS = "envspark-folders.jar";

  private static final String JARS = "envspark-jars";

  private static final List<String> HOOKS =
      List.of("spark.executorEnv.BASH_ENV", "spark.yarn.appMasterEnv.BASH_ENV");

  /**
   * Mostly the driver uses these. They would take a third of the archive, and so of the memory that
   * it is mapped into.
   */
  private static final Pattern DRIVER_ONLY =
      Pattern.compile(
          "org/apache/spark/(sql|status|streaming|ui)/|scala/reflect/(api|internal|runtime)/|org/sparkproject/jetty/|org/apache/ivy/");

  /** YARN refuses more than ten. An application has seven of ours at most, without this archive. */
  private static final int MOST_OTHER_TAGS = 2;

  private static final String DUMP =
      "ln -s \"$1\" "
          + JARS
          + " && \"$0\" -Xshare:dump -XX:SharedClassListFile=classes.txt -XX:SharedArchiveFile=classes.jsa -cp \"$(cat classpath)\""
          + " && tar -cf draft classes.jsa classpath expected "
          + FOLDERS
          + " "
          + SCRIPT
          + " && gzip -1 draft && mv draft.gz \"$2\"; rm -f draft classes.jsa "
          + JARS;

  private final Path java;
  private final Path jars;
  private final List<Path> jarFiles;
  private final Cache cache;
  private final Path folder;
  private final Path archive;

  NodeClasses(Path java, Path jars, Cache cache) throws IOException {
    this.java = java;
    this.jars = jars;
    this.cache = cache;
    jarFiles =
        Folders.list(jars).stream()
            .filter(file -> file.toString().endsWith(".jar") && Files.isRegularFile(file))
            .sorted()
            .collect(toList());
    List<String> identity = new ArrayList<>(List.of(Payload.text(SCRIPT), java.toString()));
    identity.addAll(classPath());
    identity.addAll(sizesOfJava());
    identity.addAll(sizesAndTimes(jarFiles));
    folder = cache.folder(CacheLayout.CLASSES).resolve(Digests.key(identity));
    archive = folder.resolve(folder.getFileName() + ".tar.gz");
  }

  /** False where the settings show that no node could use it, or that the user wants none. */
  static boolean isWanted(SparkSettings settings) {
    return !settings.get(SharedClasses.SETTING).equals("false")
        && settings.get("spark.executor.extraClassPath").isEmpty()
        && settings.get("spark.yarn.archive").isEmpty()
        && settings.get("spark.yarn.jars").matches("(local:.*)?")
        && settings.get("spark.yarn.tags").split(",", -1).length <= MOST_OTHER_TAGS
        && HOOKS.stream().allMatch(key -> settings.get(key).isEmpty());
  }

  static void use(SparkSettings settings) {
    HOOKS.forEach(key -> settings.put(key, "./" + LINK + "/" + SCRIPT));
  }

  /** The archive if it has been made. Its lease goes to the {@code holder}. */
  Optional<Path> find(Consumer<Closeable> holder) throws IOException, InterruptedException {
    holder.accept(cache.use(folder));
    if (!Files.exists(archive)) {
      return Optional.empty();
    }
    Files.setLastModifiedTime(folder, FileTime.from(Instant.now()));
    return Optional.of(archive);
  }

  /** Has the archive of the classes in this {@code list} made in the background. */
  void make(Path list) throws IOException {
    if (Files.exists(archive) || !Background.claim(folder, "Spark's classes, for the nodes")) {
      return;
    }
    List<String> classes = Files.readAllLines(list, ISO_8859_1);
    classes.removeIf(DRIVER_ONLY.asPredicate());
    Files.write(folder.resolve("classes.txt"), classes, ISO_8859_1);
    Payload.copy(SCRIPT, folder);
    SharedClasses.writePointer(folder.resolve(FOLDERS), "file:./ file:./__spark_conf__/");
    Files.writeString(folder.resolve("classpath"), String.join(":", classPath()));
    List<String> expected = sizesOfJava();
    expected.addAll(sizesAndTimes(List.of(folder.resolve(FOLDERS))));
    expected.addAll(sizesAndTimes(jarFiles));
    Files.write(folder.resolve("expected"), expected);
    Background.start(folder, DUMP, java.resolve("bin/java"), jars, archive);
  }

  private List<String> classPath() {
    List<String> entries = new ArrayList<>(List.of(FOLDERS));
    jarFiles.forEach(jar -> entries.add(JARS + "/" + jar.getFileName()));
    return entries;
  }

  private List<String> sizesOfJava() {
    List<String> sizes = new ArrayList<>();
    for (String file : List.of("lib/modules", "lib/server/libjvm.so")) {
      sizes.add(Long.toString(java.resolve(file).toFile().length()));
    }
    return sizes;
  }

  private static List<String> sizesAndTimes(List<Path> files) throws IOException {
    List<String> lines = new ArrayList<>();
    for (Path file : files) {
      lines.add(Files.size(file) + " " + Files.getLastModifiedTime(file).to(TimeUnit.SECONDS));
    }
    return lines;
  }
}
