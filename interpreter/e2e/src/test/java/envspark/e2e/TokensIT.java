package envspark.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;

/**
 * A notebook without a keytab that outlives its Kerberos tokens, which last a minute here. It runs
 * by alice's ticket for bob, as a Zeppelin server runs it for a login.
 */
@Order(2)
class TokensIT {
  /** A server checks a token only when a client connects, so connections are short-lived too. */
  private static final String SITE =
      """
      <property><name>dfs.namenode.delegation.token.max-lifetime</name><value>60000</value></property>
      <property><name>dfs.namenode.delegation.token.renew-interval</name><value>60000</value></property>
      <property><name>hadoop.kerberos.min.seconds.before.relogin</name><value>5</value></property>
      <property><name>ipc.client.connection.maxidletime</name><value>3000</value></property>
      </configuration>
      """;

  private static final String START =
      """
      %envspark
      import os, subprocess, time
      user = sc._jvm.org.apache.hadoop.security.UserGroupInformation.getCurrentUser()
      tickets = os.environ['KRB5CCNAME'].removeprefix('FILE:')
      def token_end():
          return user.getTokens().iterator().next().decodeIdentifier().getMaxDate() / 1000
      def ticket_end():
          array, server = sc._gateway.new_array, user.getRealUser()
          get = server.getClass().getDeclaredMethod('getTGT', array(sc._jvm.Class, 0))
          get.setAccessible(True)
          return get.invoke(server, array(sc._jvm.Object, 0)).getEndTime().getTime() / 1000
      def let_expire():
          os.remove(tickets)
          while time.time() < token_end() + 1:
              time.sleep(2)
      def write():
          spark.table('kept').write.mode('overwrite').text('rows')
          return spark.read.text('rows').count()
      spark.sql("select 'a'").createTempView('kept')
      print('at first', write(), sc.sparkUser())
      let_expire()
      """;

  private static final String EXPIRED =
      """
      %%envspark
      try:
          write()
      except Exception:
          get_ipython().showtraceback()
      subprocess.run(['%s', '-l', '3h', '-kt', '%s', 'alice'], check=True)
      """;

  private static final String RENEWED =
      """
      %envspark
      print('after kinit', write())
      end = token_end()
      for _ in range(30):
          if token_end() == end or ticket_end() < time.time() + 7200:
              time.sleep(1)
      print('renewed within a cell', token_end() > end)
      print('the new ticket is held', ticket_end() > time.time() + 7200)
      """;

  @Test
  void kinitRevivesTheApplicationAndARestartReplacesAnExpiredOne() throws Exception {
    try (Kdc kdc = new Kdc()) {
      Path site = kdc.site();
      Files.writeString(site, Files.readString(site).replace("</configuration>", SITE));
      kdc.variables.put("SPARK_HOME", World.sparkHome().toString());
      try (Cluster secured = new Cluster(kdc.variables, "--site", site.toString())) {
        Map<String, String> variables = secured.variables();
        variables.putAll(kdc.variables);
        variables.putAll(Map.of("HADOOP_USER_NAME", "bob", "ENVSPARK_LOGIN", "bob"));
        // Real nodes have an /etc/krb5.conf.
        String realm =
            ".JAVA_TOOL_OPTIONS -Djava.security.krb5.conf=" + variables.get("KRB5_CONFIG");
        Path note =
            World.note(
                World.folder(),
                "%envspark.session\nspark.executorEnv"
                    + realm
                    + "\nspark.yarn.appMasterEnv"
                    + realm,
                World.ENV,
                START,
                EXPIRED.formatted(World.tools("krb5").resolve("bin/kinit"), kdc.keytab),
                RENEWED,
                "%envspark\nlet_expire()",
                "%envspark.session\nrestart");
        kdc.kinit("1h");

        Run run = World.envspark(variables, "run", note).succeeds();

        assertThat(run.out())
            .as(run.err())
            .containsSubsequence(
                "at first 1 bob",
                "after kinit 1",
                "renewed within a cell True",
                "the new ticket is held True");
        assertThat(run.err())
            .containsSubsequence(
                "expired at",
                "run kinit, and the application goes on",
                "spark.kerberos.keytab",
                "The application's Kerberos tokens have expired. Run kinit",
                "the application is replaced, since its Kerberos tokens have expired");
      }
    }
  }
}
