package envspark.compat;

import java.io.IOException;
import java.security.GeneralSecurityException;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.security.authentication.client.ConnectionConfigurator;
import org.apache.hadoop.security.ssl.SSLFactory;

/** HTTPS as Hadoop's own clients speak it, by the site's ssl-client.xml. */
public final class SiteTrustStore implements AutoCloseable {
  private final SSLFactory factory;

  public SiteTrustStore(Configuration hadoop) throws IOException, GeneralSecurityException {
    factory = new SSLFactory(SSLFactory.Mode.CLIENT, hadoop);
    factory.init();
  }

  /** Gives a connection the site's certificates and its rule for host names. */
  public ConnectionConfigurator configurator() {
    return factory;
  }

  /** Ends the thread that watches the store's file. */
  @Override
  public void close() {
    factory.destroy();
  }
}
