package envspark.driver.yarn;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.security.UserGroupInformation;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Against a node with a certificate of the site's own, which answers with the address asked for.
 */
class NodePagesTest {
  private static final String PASSWORD = "password";
  private static final UserGroupInformation BOB = UserGroupInformation.createRemoteUser("bob");

  @TempDir static Path folder;
  private static HttpsServer node;

  @BeforeAll
  static void startNode() throws Exception {
    String keytool =
        "\"$0/bin/keytool\" -genkeypair -keyalg EC -dname CN=localhost -storetype JKS -keystore site.jks -storepass $1 -keypass $1";
    Process making =
        new ProcessBuilder("sh", "-c", keytool, System.getProperty("java.home"), PASSWORD)
            .directory(folder.toFile())
            .start();
    assertThat(making.waitFor()).isZero();
    KeyManagerFactory keys = KeyManagerFactory.getInstance("SunX509");
    keys.init(
        KeyStore.getInstance(folder.resolve("site.jks").toFile(), PASSWORD.toCharArray()),
        PASSWORD.toCharArray());
    SSLContext tls = SSLContext.getInstance("TLS");
    tls.init(keys.getKeyManagers(), null, null);
    node = HttpsServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    node.setHttpsConfigurator(new HttpsConfigurator(tls));
    node.createContext(
        "/",
        exchange -> {
          exchange.sendResponseHeaders(200, 0);
          exchange.getResponseBody().write(exchange.getRequestURI().toString().getBytes(UTF_8));
          exchange.close();
        });
    node.start();
  }

  @AfterAll
  static void stopNode() {
    node.stop(0);
  }

  /** Reads a log on a site whose ssl-client.xml names this trust store, or none. */
  private static String read(String store, UserGroupInformation user) throws IOException {
    Path conf = Files.createTempDirectory(folder, "conf");
    Files.writeString(
        conf.resolve("ssl-client.xml"),
        """
        <configuration>
          <property><name>ssl.client.truststore.location</name><value>%s</value></property>
          <property><name>ssl.client.truststore.password</name><value>%s</value></property>
        </configuration>
        """
            .formatted(store.isEmpty() ? "" : folder.resolve(store), PASSWORD));
    Configuration hadoop = new Configuration();
    hadoop.set("yarn.http.policy", "HTTPS_ONLY");
    // Hadoop looks for the file on the class path, where Spark puts HADOOP_CONF_DIR.
    ClassLoader usual = Thread.currentThread().getContextClassLoader();
    try (URLClassLoader site = new URLClassLoader(new URL[] {conf.toUri().toURL()}, usual)) {
      Thread.currentThread().setContextClassLoader(site);
      try (NodePages pages = new NodePages(hadoop, user);
          InputStream log =
              pages.log("c1", "localhost:" + node.getAddress().getPort(), "stderr", 9)) {
        return new String(log.readAllBytes(), UTF_8);
      }
    } finally {
      Thread.currentThread().setContextClassLoader(usual);
    }
  }

  @Test
  void theSitesTrustStoreIsUsed() throws IOException {
    assertThat(read("site.jks", BOB))
        .isEqualTo("/ws/v1/node/containers/c1/logs/stderr?user.name=bob&size=-9");
  }

  @Test
  void anUnknownCertificateOrAMissingStoreLeadsToTheSitesFile() {
    assertThatThrownBy(() -> read("", BOB)).hasMessageContainingAll("HTTPS to", "ssl-client.xml");
    assertThatThrownBy(() -> read("absent.jks", BOB))
        .hasMessageContainingAll("absent.jks", "ssl-client.xml");
  }

  @Test
  void aServerWithATicketNamesTheUserItActsFor() throws IOException {
    UserGroupInformation server = UserGroupInformation.createRemoteUser("zeppelin");
    UserGroupInformation proxy = UserGroupInformation.createProxyUser("bob", server);
    assertThat(read("site.jks", proxy)).endsWith("?user.name=bob&size=-9");

    server.setAuthenticationMethod(UserGroupInformation.AuthenticationMethod.KERBEROS);
    assertThat(read("site.jks", proxy)).endsWith("?user.name=bob&doAs=bob&size=-9");
  }
}
