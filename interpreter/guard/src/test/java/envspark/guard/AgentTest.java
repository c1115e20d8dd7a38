package envspark.guard;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Knocks at {@link Servers}, as their user and as another. */
class AgentTest {
  @TempDir static Path folder;

  @BeforeAll
  static void packAgent() throws Exception {
    if (System.getenv("CI") == null) {
      String check = "[ $(id -u) = 0 ] && command -v setpriv";
      assumeTrue(new ProcessBuilder("sh", "-c", check).start().waitFor() == 0, check);
    }
    // The classes are on the class path already, and the real jar is made only after the tests.
    try (InputStream in =
        Files.newInputStream(Path.of("src/main/resources/META-INF/MANIFEST.MF"))) {
      new JarOutputStream(Files.newOutputStream(folder.resolve("agent.jar")), new Manifest(in))
          .close();
    }
  }

  /** This Java, and each other on the machine that can run the tests' classes. */
  static Set<Path> javas() throws IOException {
    Set<Path> javas = new TreeSet<>(Set.of(Path.of(System.getProperty("java.home")).toRealPath()));
    Path usual = Path.of("/usr/lib/jvm");
    try (Stream<Path> all = Files.isDirectory(usual) ? Files.list(usual) : Stream.empty()) {
      for (Path home : all.toList()) {
        Path release = home.resolve("release");
        if (Files.exists(release)
            && Files.readString(release).matches("(?s).*JAVA_VERSION=\"(1[7-9]|[2-9]\\d).*")) {
          javas.add(home.toRealPath());
        }
      }
    }
    return javas;
  }

  @ParameterizedTest
  @MethodSource("javas")
  void everyKindOfServerRefusesAnotherUserAndGoesOn(Path java) throws Exception {
    assertThat(openToOthers(java, "")).isEmpty();
  }

  @Test
  void forSparklyrOnlyTheServerOnNettysDefaultThreadsIsClosed() throws Exception {
    assertThat(openToOthers(Path.of(System.getProperty("java.home")), "=sparklyr"))
        .containsExactly("socket", "channel", "timed");
  }

  /** The servers that greet another user. All must greet their own user after that. */
  private static List<String> openToOthers(Path java, String option) throws Exception {
    Path log = folder.resolve("log");
    Process servers =
        new ProcessBuilder(
                java.resolve("bin/java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-Xverify:all",
                "-javaagent:" + folder.resolve("agent.jar") + option,
                "-cp",
                System.getProperty("java.class.path"),
                Servers.class.getName())
            .redirectError(log.toFile())
            .start();
    try {
      List<String> lines = servers.inputReader().lines().limit(4).toList();
      assertThat(lines)
          .as(Files.readString(log))
          .hasSize(4)
          .allMatch(line -> line.matches("\\S+ \\d+"));
      List<String> open = new ArrayList<>();
      for (String line : lines) {
        String[] server = line.split(" ", 2);
        if (isGreeted("65534", server[1])) {
          open.add(server[0]);
        }
        assertThat(isGreeted("0", server[1])).as(line + Files.readString(log)).isTrue();
      }
      return open;
    } finally {
      servers.destroyForcibly();
    }
  }

  private static boolean isGreeted(String user, String port) throws Exception {
    String knock = "exec 3<>/dev/tcp/127.0.0.1/$0 && timeout 20 cat <&3";
    Process client =
        new ProcessBuilder("setpriv", "--reuid=" + user, "bash", "-c", knock, port).start();
    String answer = new String(client.getInputStream().readAllBytes(), UTF_8);
    assertThat(client.waitFor()).as("it connects, and is not kept waiting").isZero();
    return answer.equals("!");
  }
}
