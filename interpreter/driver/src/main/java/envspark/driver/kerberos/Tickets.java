package envspark.driver.kerberos;

import envspark.driver.support.Threads;
import java.io.IOException;
import java.util.concurrent.TimeUnit;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.security.UserGroupInformation;

/** Reads the ticket's file again. Java holds a copy of the ticket, and never sees a later kinit. */
public final class Tickets {
  private Tickets() {}

  /**
   * Keeps the ticket of a {@code server} that acts for another user fresh. Hadoop reads it again by
   * itself only for the login user, and that is then the other.
   */
  public static void follow(UserGroupInformation server, Configuration hadoop) {
    // Hadoop would refuse to do it more often.
    long seconds = Math.max(1, hadoop.getLong("hadoop.kerberos.min.seconds.before.relogin", 60));
    Threads.daemon(
        () -> {
          try {
            while (true) {
              TimeUnit.SECONDS.sleep(seconds);
              readAgain(server);
            }
          } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
          }
        });
  }

  private static void readAgain(UserGroupInformation server) {
    try {
      // First, because Hadoop drops the ticket that it has before it looks for another.
      loginAnew(server);
      server.reloginFromTicketCache();
    } catch (IOException e) {
      System.err.println("The server's Kerberos ticket was not read again: " + e.getMessage());
    }
  }

  /** Returns the same user with the ticket that is in the file now. Throws if there is none. */
  static UserGroupInformation loginAnew(UserGroupInformation user) throws IOException {
    UserGroupInformation server = user.getRealUser();
    return server == null
        ? UserGroupInformation.getUGIFromTicketCache(
            System.getenv("KRB5CCNAME"), user.getUserName())
        : UserGroupInformation.createProxyUser(user.getUserName(), loginAnew(server));
  }
}
