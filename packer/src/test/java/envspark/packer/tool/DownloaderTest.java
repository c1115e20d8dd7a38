package envspark.packer.tool;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.mockito.ArgumentMatchers.any;
import static org.mockito.ArgumentMatchers.eq;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.when;

import envspark.packer.cache.Cache;
import envspark.packer.model.Lock;
import envspark.packer.model.PipPackage;
import envspark.packer.prefix.OpenPrefix;
import envspark.packer.solve.MissingDigests;
import envspark.packer.support.Command;
import envspark.packer.support.Credentials;
import envspark.packer.support.EnvsparkVariables;
import envspark.packer.support.Progress;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import org.apache.commons.codec.digest.DigestUtils;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Fetches a wheel for its digest. The proxy has another wheel, so the digest tells who was asked.
 */
class DownloaderTest {
  @TempDir Path folder;
  private final Map<String, String> variables = new HashMap<>();
  private final Tools.Helpers helpers = mock(Tools.Helpers.class);
  private LoopbackServer origin;
  private LoopbackServer proxy;

  @BeforeEach
  void start() throws Exception {
    origin = new LoopbackServer();
    origin.files.put("/tool.whl", "direct".getBytes(UTF_8));
    proxy = new LoopbackServer();
    proxy.files.put("/tool.whl", "proxied".getBytes(UTF_8));
    variables.put("PATH", System.getenv("PATH"));
    variables.put("HOME", folder.toString());
    variables.put(EnvsparkVariables.CACHE_DIR, folder.resolve("cache").toString());
  }

  @AfterEach
  void stop() {
    origin.close();
    proxy.close();
  }

  private String digestFrom(String server) throws Exception {
    PipPackage row = PipPackage.of("tool", server + "/tool.whl", "");
    return MissingDigests.complete(
            Lock.of("linux-64", List.of(), List.of(row), Map.of()),
            new Credentials(List.of(), variables),
            new Tools(variables, Cache.open(variables), helpers),
            Progress.NONE)
        .pip()
        .get(0)
        .sha256();
  }

  @ParameterizedTest
  @ValueSource(strings = {"http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"})
  void aProxyIsUsedWithItsLogin(String name) throws Exception {
    variables.put(name, proxy.url.replace("://", "://ann:p%40ss@"));

    assertThat(digestFrom(origin.url)).isEqualTo(DigestUtils.sha256Hex("proxied"));
    assertThat(proxy.proxyLogins).containsExactly("ann:p@ss");
  }

  @ParameterizedTest
  @ValueSource(strings = {"no_proxy", "NO_PROXY"})
  void aListedHostIsAskedDirectly(String name) throws Exception {
    variables.put("http_proxy", proxy.url);
    variables.put(name, ".example.org,127.0.0.1");

    assertThat(digestFrom(origin.url)).isEqualTo(DigestUtils.sha256Hex("direct"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"https_proxy", "HTTPS_PROXY"})
  void httpsAsksTheProxyForATunnel(String name) throws Exception {
    try (ServerSocket refusing = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      FutureTask<List<String>> request = new FutureTask<>(() -> refuseOne(refusing));
      new Thread(request).start();
      variables.put(name, "http://ann:secret@127.0.0.1:" + refusing.getLocalPort());

      assertThatThrownBy(() -> digestFrom(origin.url.replace("http:", "https:")))
          .hasMessageContainingAll("no SHA-256 for the pip package tool", "403");
      assertThat(request.get(1, TimeUnit.MINUTES))
          .contains(
              origin.url.replace("http://", "CONNECT ") + " HTTP/1.1",
              "Proxy-Authorization: Basic YW5uOnNlY3JldA==");
    }
  }

  private static List<String> refuseOne(ServerSocket server) throws Exception {
    try (Socket client = server.accept()) {
      List<String> request =
          new BufferedReader(new InputStreamReader(client.getInputStream(), UTF_8))
              .lines()
              .takeWhile(line -> !line.isEmpty())
              .toList();
      client.getOutputStream().write("HTTP/1.1 403 Forbidden\r\n\r\n".getBytes(UTF_8));
      return request;
    }
  }

  @Test
  void aMistypedProxysPasswordIsNotShown() {
    variables.put("http_proxy", "ann:secret@127.0.0.1:port");

    assertThatThrownBy(() -> digestFrom(origin.url))
        .hasMessageContaining("proxy")
        .hasMessageNotContaining("secret");
  }

  @Test
  void aMachineWithoutCurlGetsOneFromTheToolChannel() throws Exception {
    Path prefix = folder.resolve("helper");
    Files.createSymbolicLink(
        Files.createDirectories(prefix.resolve("bin")).resolve("curl"),
        Command.find("curl", variables).orElseThrow());
    OpenPrefix helper = mock(OpenPrefix.class);
    when(helper.prefix()).thenReturn(prefix);
    when(helpers.open(any(), eq(List.of("curl")), any())).thenReturn(helper);
    variables.put("PATH", folder.toString());

    assertThat(digestFrom(origin.url)).isEqualTo(DigestUtils.sha256Hex("direct"));
  }
}
