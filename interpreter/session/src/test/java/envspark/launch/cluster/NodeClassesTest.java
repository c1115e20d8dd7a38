package envspark.launch.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import envspark.launch.SparkSettings;
import envspark.packer.cache.Cache;
import envspark.packer.support.Command;
import envspark.packer.support.Folders;
import java.io.Closeable;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.FileTime;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.jar.JarEntry;
import java.util.jar.JarOutputStream;
import org.apache.commons.io.IOUtils;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Starts a real Java as YARN would, with one small jar in the place of Spark's. */
class NodeClassesTest {
  private static final Path JAVA = Path.of(System.getProperty("java.home"));
  private static final String MAIN = Main.class.getName().replace('.', '/');
  private static final String SHARED = Main.class.getName() + " source: shared";
  private static final String USUAL = "$PWD:$PWD/__spark_conf__:$PWD/__spark_libs__/*:";

  @TempDir static Path root;
  @TempDir Path container;

  @BeforeAll
  @Timeout(300)
  static void makeArchive() throws Exception {
    Path jars = Files.createDirectory(root.resolve("jars"));
    try (JarOutputStream jar = new JarOutputStream(Files.newOutputStream(jars.resolve("a.jar")))) {
      jar.putNextEntry(new JarEntry(MAIN + ".class"));
      jar.write(IOUtils.resourceToByteArray("/" + MAIN + ".class"));
      jar.putNextEntry(new JarEntry("site.xml"));
    }
    NodeClasses classes =
        new NodeClasses(JAVA, jars, Cache.open(Map.of("ENVSPARK_CACHE_DIR", root + "/cache")));
    classes.make(Files.write(root.resolve("list"), List.of("java/lang/Object", MAIN)));
    List<Closeable> leases = new ArrayList<>();
    while (classes.find(leases::add).isEmpty()) {
      Thread.sleep(200);
    }
    Path archive = classes.find(leases::add).orElseThrow();
    IOUtils.close(leases.toArray(Closeable[]::new));
    shell(Files.createDirectory(root.resolve("unpacked")), "tar -xzf " + archive);
  }

  @Test
  void aContainerSharesClassesAndFindsItsOwnFilesFirst() throws Exception {
    Files.createSymbolicLink(container.resolve("__spark_libs__"), copyOfJars());
    Path settings = Files.createDirectory(container.resolve("__spark_conf__")).resolve("site.xml");
    Files.createFile(settings);
    assertThat(launch(USUAL + "/hadoop", ""))
        .contains(SHARED, "found file:" + settings + "\n", "variable " + container + ":");
  }

  @Test
  void jarsThatAreInstalledOnTheNodeServeToo() throws Exception {
    assertThat(launch(USUAL + copyOfJars() + "/*:/hadoop", "")).contains(SHARED);
  }

  @Test
  void otherJarsLeaveJavaItsOwnArchive() throws Exception {
    Path jars = copyOfJars();
    Files.setLastModifiedTime(jars.resolve("a.jar"), FileTime.fromMillis(0));
    assertThat(launch(USUAL + jars + "/*:/hadoop", ""))
        .contains("found jar:", "java.lang.Runnable source: shared")
        .doesNotContain(SHARED);
  }

  @Test
  void whatASitePutsFirstStaysFirst() throws Exception {
    Path site = Files.createDirectory(container.resolve("site"));
    Files.createFile(site.resolve("site.xml"));
    assertThat(launch(site + ":" + USUAL + copyOfJars() + "/*:/hadoop", ""))
        .contains("found file:" + site)
        .doesNotContain(SHARED);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "-Xshare:auto",
        "-agentlib:jdwp=transport=dt_socket,server=y,suspend=n,address=127.0.0.1:0"
      })
  void optionsOfTheUsersOwnRuleItOut(String option) throws Exception {
    assertThat(launch(USUAL + copyOfJars() + "/*:/hadoop", option))
        .contains("found jar:")
        .doesNotContain(SHARED);
  }

  @ParameterizedTest
  @CsvSource({
    "spark.yarn.jars, local:/spark/jars/*, true",
    "spark.yarn.jars, hdfs:///jars/*, false",
    "spark.yarn.archive, hdfs:///spark.zip, false",
    "spark.executor.extraClassPath, /lzo.jar, false",
    "spark.executorEnv.BASH_ENV, /mine.sh, false",
    "spark.yarn.appMasterEnv.BASH_ENV, /mine.sh, false",
    "spark.yarn.tags, 'a,b', true",
    "spark.yarn.tags, 'a,b,c', false",
    "spark.envspark.shareClasses, false, false"
  })
  void itIsShippedOnlyWhereItCanServe(String key, String value, boolean wanted) {
    assertThat(NodeClasses.isWanted(new SparkSettings(Map.of(key, value), Map.of(), Map.of())))
        .isEqualTo(wanted);
  }

  private Path copyOfJars() throws Exception {
    Path jars = Files.createDirectory(container.resolve("installed"));
    for (Path jar : Folders.list(root.resolve("jars"))) {
      Files.copy(jar, jars.resolve(jar.getFileName()), StandardCopyOption.COPY_ATTRIBUTES);
    }
    return jars;
  }

  private String launch(String classPath, String option) throws Exception {
    Files.createSymbolicLink(container.resolve(NodeClasses.LINK), root.resolve("unpacked"));
    SparkSettings settings = new SparkSettings(Map.of(), Map.of(), Map.of());
    NodeClasses.use(settings);
    return shell(
        container,
        String.format(
            "export CLASSPATH=\"%s\" BASH_ENV=%s; exec bash -c \"A=b $JAVA_HOME/bin/java -Xlog:class+load %s '%s' 2>&1\"",
            classPath,
            settings.get("spark.executorEnv.BASH_ENV"),
            option,
            Main.class.getName().replace("$", "\\$")));
  }

  private static String shell(Path folder, String script) throws Exception {
    Map<String, String> variables = new HashMap<>(Map.of("PATH", System.getenv("PATH")));
    variables.put("JAVA_HOME", JAVA.toString());
    Command.Result result = new Command(List.of("bash", "-c", script), variables).in(folder).run();
    assertThat(result.exit).as(result.tail()).isZero();
    return result.out;
  }

  public static final class Main {
    public static void main(String[] arguments) {
      // One call for each line, so that Java's log cannot come between its parts.
      System.out.print("found " + ClassLoader.getSystemResource("site.xml") + "\n");
      System.out.print("variable " + System.getenv("CLASSPATH") + "\n");
    }

    private Main() {}
  }
}
