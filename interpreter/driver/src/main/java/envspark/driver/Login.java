package envspark.driver;

import envspark.driver.kerberos.Tickets;
import envspark.driver.support.HadoopSettings;
import java.io.IOException;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.security.UserGroupInformation;

/** Has Hadoop take this JVM for the user who is logged in to the notebook server. */
final class Login {
  private Login() {}

  /**
   * Kerberos ignores HADOOP_USER_NAME, and would run everybody's jobs as the server. Only here is
   * it known whether Kerberos is on: spark-env.sh, an included file or a setting may decide that.
   */
  static void assume() throws IOException {
    String user = System.getenv("ENVSPARK_LOGIN");
    if (user == null) {
      return;
    }
    Configuration hadoop = HadoopSettings.ofThisJvm();
    UserGroupInformation.setConfiguration(hadoop);
    UserGroupInformation server = UserGroupInformation.getLoginUser();
    // Spark renews a keytab's tokens as the keytab's own user, so it cannot act for another.
    if (UserGroupInformation.isSecurityEnabled()
        && !server.isFromKeytab()
        && !server.getShortUserName().equals(user)) {
      UserGroupInformation.setLoginUser(UserGroupInformation.createProxyUser(user, server));
      Tickets.follow(server, hadoop);
    }
  }
}
