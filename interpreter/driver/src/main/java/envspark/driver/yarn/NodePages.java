package envspark.driver.yarn;

import envspark.compat.Capability;
import envspark.compat.SiteTrustStore;
import envspark.driver.support.Failures;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.URI;
import java.net.URL;
import java.net.URLEncoder;
import java.security.GeneralSecurityException;
import java.security.PrivilegedExceptionAction;
import javax.net.ssl.SSLException;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.security.authentication.client.AuthenticatedURL;
import org.apache.hadoop.security.authentication.client.AuthenticationException;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.jspecify.annotations.Nullable;

/** Reads logs from the web servers of YARN's nodes, with the site's trust store and as the user. */
final class NodePages implements Closeable {
  private static final int TIMEOUT_MILLIS = 20_000;

  /**
   * Hadoop's client logs in by an OPTIONS request. Under /ws a node that runs on Java 11 or later
   * may answer that with an error, so it goes to this page, which every Hadoop server has.
   */
  private static final String LOGIN_PAGE = "/conf";

  private final UserGroupInformation user;
  private final boolean https;
  private final @Nullable SiteTrustStore trust;

  NodePages(Configuration hadoop, UserGroupInformation user) throws IOException {
    this.user = user;
    https = YarnConfiguration.useHttps(hadoop);
    try {
      trust =
          https && Capability.SITE_TRUST_STORE.isAvailable() ? new SiteTrustStore(hadoop) : null;
    } catch (IOException | GeneralSecurityException e) {
      throw new IOException("The stores that ssl-client.xml names cannot be read: " + e, e);
    }
  }

  /** Opens the last {@code bytes} of a log. A node that lacks it throws FileNotFoundException. */
  InputStream log(String container, String node, String file, long bytes) throws IOException {
    // A proxy user has no ticket. The one who acts for it logs in, and names it.
    UserGroupInformation holder = user.getRealUser() == null ? user : user.getRealUser();
    boolean kerberos = holder.hasKerberosCredentials();
    String name = URLEncoder.encode(user.getShortUserName(), "UTF-8");
    // A server without Kerberos believes this name, and one with Kerberos ignores it.
    String who = "?user.name=" + name + (kerberos && !holder.equals(user) ? "&doAs=" + name : "");
    String server = (https ? "https://" : "http://") + node;
    String path = "/ws/v1/node/containers/" + container + "/logs/" + file;
    URL log =
        URI.create(server + path + who + (bytes == Long.MAX_VALUE ? "" : "&size=-" + bytes))
            .toURL();
    try {
      if (!kerberos) {
        return configure((HttpURLConnection) log.openConnection()).getInputStream();
      }
      URL login = URI.create(server + LOGIN_PAGE + who).toURL();
      return holder.doAs((PrivilegedExceptionAction<InputStream>) () -> openAfter(login, log));
    } catch (SSLException e) {
      throw new IOException(
          "HTTPS to "
              + node
              + " failed: "
              + e.getMessage()
              + ". Check the trust store that ssl-client.xml in HADOOP_CONF_DIR names.",
          e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IOException(e);
    }
  }

  private InputStream openAfter(URL login, URL page) throws IOException {
    AuthenticatedURL client = new AuthenticatedURL(null, this::configure);
    AuthenticatedURL.Token cookie = new AuthenticatedURL.Token();
    try {
      client.openConnection(login, cookie).disconnect();
      return client.openConnection(page, cookie).getInputStream();
    } catch (AuthenticationException e) {
      throw new IOException(
          page.getAuthority() + " did not let this user in: " + Failures.describe(e).message, e);
    }
  }

  private HttpURLConnection configure(HttpURLConnection connection) throws IOException {
    connection.setConnectTimeout(TIMEOUT_MILLIS);
    connection.setReadTimeout(TIMEOUT_MILLIS);
    return trust == null ? connection : trust.configurator().configure(connection);
  }

  @Override
  public void close() {
    if (trust != null) {
      trust.close();
    }
  }
}
