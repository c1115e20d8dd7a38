package envspark.launch.driver;

import static org.assertj.core.api.Assertions.assertThat;

import envspark.launch.process.Payload;
import envspark.packer.support.Command;
import envspark.packer.support.Zips;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SharedClassesTest {
  @TempDir Path root;

  @Test
  void aFolderKeepsItsPlaceAndItsFilesStayFiles() throws Exception {
    Path first = Files.createDirectory(root.resolve("first #1"));
    Path last = Files.createDirectory(root.resolve("last"));
    Path jar = root.resolve("a.jar");
    Zips.write(
        new TreeMap<>(Map.of("site.xml", Files.writeString(last.resolve("site.xml"), ""))),
        "",
        jar);
    String path = SharedClasses.withoutFolders(first + ":" + jar + ":" + last, root).orElseThrow();
    Files.writeString(first.resolve("site.xml"), "");

    List<URL> urls = new ArrayList<>();
    for (String entry : path.split(":", -1)) {
      assertThat(Path.of(entry)).isRegularFile();
      urls.add(Path.of(entry).toUri().toURL());
    }
    try (URLClassLoader loader = new URLClassLoader(urls.toArray(URL[]::new), null)) {
      assertThat(Collections.list(loader.getResources("site.xml")))
          .map(URL::toString)
          .containsExactly(
              first.resolve("site.xml").toUri().toURL().toString(),
              "jar:" + jar.toUri().toURL() + "!/site.xml",
              last.resolve("site.xml").toUri().toURL().toString());
    }
  }

  @Test
  void nothingIsSharedWhereAFolderHasClasses() throws Exception {
    Files.writeString(root.resolve("Patched.class"), "");
    assertThat(SharedClasses.withoutFolders(root + ":/jars/*", root)).isEmpty();
  }

  @Test
  void aDriverWithAnAgentSharesNoClasses(@TempDir Path scratch) throws Exception {
    Path java = Path.of(System.getProperty("java.home"), "bin/java");
    for (String agent : List.of("-Dnone=", "-javaagent:a.jar", "-agentlib:jdwp")) {
      String options =
          new Command(
                  List.of(
                      "bash",
                      "-c",
                      ". \"$0\"; CMD=(\"$@\"); envspark_share_classes; echo \"${CMD[*]}\"",
                      Payload.copy("share_classes.sh", scratch).toString(),
                      java.toString(),
                      agent,
                      "-cp",
                      "spark.jar"),
                  Map.of("PATH", System.getenv("PATH"), "ENVSPARK_CLASS_LIST", scratch + "/list"))
              .run()
              .out;
      assertThat(options.contains("-XX:DumpLoadedClassList")).isEqualTo(agent.contains("none"));
    }
  }
}
