package envspark.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.net.CookieManager;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** A real Zeppelin server with envspark installed by its own command. */
final class Zeppelin implements AutoCloseable {
  private static final Path JARS = World.CHECKOUT.resolve("interpreter/e2e/zeppelin-server/target");
  private static Zeppelin shared;

  final HttpClient http =
      HttpClient.newBuilder()
          .version(HttpClient.Version.HTTP_1_1)
          .cookieHandler(new CookieManager())
          .build();
  final int port;
  final Path home;
  final Process server;

  /** The server on the shared cluster. */
  static synchronized Zeppelin shared() throws Exception {
    if (shared == null) {
      shared = new Zeppelin(Cluster.shared().variables(), Map.of());
      World.closeAtEnd(shared);
    }
    return shared;
  }

  Zeppelin(Map<String, String> user, Map<String, String> confFiles) throws Exception {
    home = World.folder();
    for (String folder : List.of("conf", "notebook", "logs", "web")) {
      Files.createDirectory(home.resolve(folder));
    }
    for (Map.Entry<String, String> file : confFiles.entrySet()) {
      World.write(home.resolve("conf").resolve(file.getKey()), file.getValue());
    }
    World.envspark(user, "install", "zeppelin", "--zeppelin-home", home).succeeds();
    Path runner = Files.copy(World.resource("interpreter.sh"), home.resolve("interpreter.sh"));
    assertThat(runner.toFile().setExecutable(true)).isTrue();
    port = freePort();
    List<Object> command =
        new ArrayList<>(List.of(user.get("JAVA_HOME") + "/bin/java", "-Xmx512m"));
    command.addAll(List.of(World.QUICK_JVM.split(" ", -1)));
    // Jetty leaves folders there.
    command.add("-Djava.io.tmpdir=" + Files.createDirectory(home.resolve("tmp")));
    Stream.of(
            "server.addr=127.0.0.1",
            "server.port=" + port,
            "war=" + home.resolve("web"),
            "angular.war=" + home.resolve("web"),
            "run.mode=local",
            "search.enable=false",
            "helium.registry=helium",
            "interpreter.dep.mvnRepo=" + home.resolve("repository").toUri(),
            "notebook.storage=org.apache.zeppelin.notebook.repo.VFSNotebookRepo",
            "interpreter.group.default=envspark",
            "interpreter.remoterunner=" + runner)
        .forEach(setting -> command.add("-Dzeppelin." + setting));
    command.addAll(
        List.of(
            "-cp",
            home.resolve("conf") + ":" + JARS.resolve("server/*"),
            "org.apache.zeppelin.server.ZeppelinServer"));
    Map<String, String> variables = new HashMap<>(user);
    variables.putAll(
        Map.of(
            "ZEPPELIN_HOME",
            home.toString(),
            "ZEPPELIN_LOCAL_IP",
            "127.0.0.1",
            "ZEPPELIN_IDENT_STRING",
            "test",
            "ZEPPELIN_SHADED",
            JARS.resolve("interpreter").toString()));
    server =
        Run.builder(variables, command.toArray())
            .directory(home.toFile())
            .redirectErrorStream(true)
            .redirectOutput(home.resolve("logs/server.log").toFile())
            .start();
    await()
        .atMost(Duration.ofSeconds(90))
        .pollInterval(Duration.ofMillis(300))
        .ignoreExceptions()
        .until(() -> call("GET", "/version", "").has("version"));
  }

  static int freePort() throws IOException {
    try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      return socket.getLocalPort();
    }
  }

  /** Calls the REST API, and returns the body of its answer. */
  JsonNode call(String method, String path, Object body) throws Exception {
    String text = body instanceof String plain ? plain : World.JSON.writeValueAsString(body);
    HttpRequest request =
        HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + "/api" + path))
            .header(
                "Content-Type",
                path.equals("/login") ? "application/x-www-form-urlencoded" : "application/json")
            .method(method, HttpRequest.BodyPublishers.ofString(text))
            .build();
    HttpResponse<String> response = http.send(request, HttpResponse.BodyHandlers.ofString());
    assertThat(response.statusCode()).as(response.body()).isEqualTo(200);
    return World.JSON.readTree(response.body()).path("body");
  }

  @Override
  public void close() throws InterruptedException {
    // Its notes are closed by now, and an orderly stop takes long.
    Run.kill(server.toHandle());
    server.waitFor();
  }
}
