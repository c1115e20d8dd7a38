package envspark.launch.driver;

import static org.assertj.core.api.Assertions.assertThat;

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
}
