package envspark.driver.yarn;

import envspark.compat.Capability;
import envspark.compat.SiteTrustStore;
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

  private final UserGroupInformation user;
  private final boolean https;
  private final @Nullable SiteTrustStore trust;

  NodePages(Configuration hadoop, UserGroupInformation user) throws IOException {
    this.user = user;
    https = YarnConfiguration.useHttps(hadoop);
    try {
      trust = https && Capability.SITE_TRUST_STORE.isAvailable() ? new SiteTrustStore(hadoop) : null;
    } catch (IOException | GeneralSecurityException e) {
      throw new IOException("The stores that ssl-client.xml names cannot be read: " + e, e);
    }
  }

  /** Opens the last {@code bytes} of a log. A node that lacks it throws FileNotFoundException. */
  InputStream log(String container, String node, String file, long bytes) throws IOException {
    // A proxy user has no ticket. The one who acts for it logs in, and names it.
    UserGroupInformation holder = hasProxy() ? user.getRealUser() : user;
    String name = URLEncoder.encode(user.getShortUserName(), "UTF-8");
    String address =
        (https ? "https://" : "http://")
            + node
            + "/ws/v1/node/containers/"
            + container
            + "/logs/"
            + file
            + (hasProxy() ? "?doAs=" : "?user.name=")
            + name
            + (bytes == Long.MAX_VALUE ? "" : "&size=-" + bytes);
    try {
      return holder.doAs(
          (PrivilegedExceptionAction<InputStream>) () -> open(URI.create(address).toURL()));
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

  /** Without Kerberos a server believes any name, and may know nothing of proxy users. */
  private boolean hasProxy() {
    return user.getRealUser() != null && user.getRealUser().hasKerberosCredentials();
  }

  private InputStream open(URL url) throws IOException {
    try {
      HttpURLConnection connection =
          hasProxy() || user.hasKerberosCredentials()
              ? new AuthenticatedURL(null, this::configure)
                  .openConnection(url, new AuthenticatedURL.Token())
              : configure((HttpURLConnection) url.openConnection());
      return connection.getInputStream();
    } catch (AuthenticationException e) {
      throw new IOException(url.getAuthority() + " did not let this user in: " + e.getMessage(), e);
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
