package envspark.e2e;

import static envspark.e2e.World.ENV;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;

/** Kerberos, Zeppelin's logins, sockets, secrets and odd paths. */
@Order(9)
class SecurityIT {
  private static final String WHO =
      "%envspark\nprint(sc.range(1).count(), sc.sparkUser(), sc.getConf().get('spark.yarn.dist.archives'))";
  private static final String SHIRO =
      """
      [users]
      bob = password
      [main]
      sessionManager = org.apache.shiro.web.session.mgt.DefaultWebSessionManager
      securityManager.sessionManager = $sessionManager
      shiro.loginUrl = /api/login
      [urls]
      /api/version = anon
      /** = authc
      """;

  private final Path folder = World.folder();

  SecurityIT() throws IOException {}

  private static String asBob(Map<String, String> variables) throws Exception {
    try (Zeppelin zeppelin = new Zeppelin(variables, Map.of("shiro.ini", SHIRO))) {
      zeppelin.call("POST", "/login", "userName=bob&password=password");
      try (Note note = new Note(zeppelin)) {
        note.ok(ENV);
        return note.ok(WHO);
      }
    }
  }

  @Test
  void kerberosWorksByTicketByKeytabAndForALogin() throws Exception {
    try (Kdc kdc = new Kdc()) {
      kdc.variables.put("SPARK_HOME", World.sparkHome().toString());
      try (Cluster secured = new Cluster(kdc.variables, "--site", kdc.site().toString())) {
        Map<String, String> variables = secured.variables();
        variables.putAll(kdc.variables);
        Path site = World.folder();
        variables.put("SPARK_CONF_DIR", site.toString());
        String defaults = Files.readString(World.sparkHome().resolve("conf/spark-defaults.conf"));
        // Real nodes have an /etc/krb5.conf.
        String realm = "-Djava.security.krb5.conf=" + kdc.variables.get("KRB5_CONFIG");
        World.write(
            site.resolve("spark-defaults.conf"),
            defaults.replaceAll("(executor|am)\\.extraJavaOptions", "$0 " + realm)
                + "spark.authenticate true\nspark.network.crypto.enabled true\nspark.io.encryption.enabled true\n");
        Path note = World.note(folder, ENV, WHO);

        kdc.kinit("1s");
        World.envspark(variables, "run", note).failsWith("Run kinit");
        Path spec = World.write(folder.resolve("environment.yml"), World.PYTHON_ONLY);
        World.envspark(
                variables, "submit", "--env", spec, World.write(folder.resolve("job.py"), ""))
            .failsWith("Run kinit");

        Path beside = World.folder();
        Files.copy(kdc.keytab, beside.resolve("my.keytab"));
        String keytab = "%envspark.session\nspark.yarn.principal alice\nspark.yarn.keytab ";
        World.envspark(
                variables,
                "run",
                World.note(
                    folder, keytab + kdc.keytab, "%envspark.env(archive=hdfs:///tmp/absent.zip)"))
            .failsWith("File does not exist");
        Path byKeytab =
            World.note(beside, keytab.replace(".yarn.", ".kerberos.") + "my.keytab", ENV, WHO);
        assertThat(World.envspark(variables, "run", byKeytab).succeeds().out())
            .containsPattern("^1 alice hdfs:\\S+/user/alice/.envspark/");

        kdc.kinit("1h");
        // As on sites that name their cluster only in Spark's own settings.

        World.write(
            site.resolve("spark-env.sh"),
            "export HADOOP_CONF_DIR=" + variables.remove("HADOOP_CONF_DIR"));
        variables.remove("YARN_CONF_DIR");
        Files.writeString(
            site.resolve("spark-defaults.conf"), "spark.master yarn\n", StandardOpenOption.APPEND);

        assertThat(asBob(variables))
            .as("by alice's ticket, for bob")
            .containsPattern("1 bob hdfs:\\S+/user/bob/.envspark/");
      }
    }
  }

  @Test
  void aLoginIsTheApplicationsUser() throws Exception {
    assertThat(asBob(Cluster.shared().variables()))
        .containsPattern("1 bob hdfs:\\S+/user/bob/.envspark/");
  }

  @Test
  void oddPathsWorkSecretsStayHiddenAndSocketsAreOnLoopback() throws Exception {
    // Other tests, which run meanwhile, put the plain one on command lines.
    String secret = Registry.SECRET + UUID.randomUUID();
    Path odd = folder.resolve("a b 'c' \"d\" #e,f $g");
    Map<String, String> variables = Cluster.shared().variables();
    variables.put("ENVSPARK_CACHE_DIR", folder.resolve("a b #e,f $g").toString());
    World.write(odd.resolve("my lib,#/mylib.py"), "VALUE = 1");
    World.write(
        odd.resolve("env $1,#.yml"), World.PYTHON_ONLY + "\nvariables: {KEY: " + secret + "}");
    String checks =
        """
        %envspark
        import os, socket, subprocess, urllib.request  # s3cret
        print(sc.range(1).map(lambda _: __import__('mylib').VALUE).first(), sc.getConf().get('spark.odd'))
        assert sc._jvm.org.apache.spark.SparkEnv.get().securityManager().isAuthenticationEnabled()
        secret = os.environ['KEY']
        print(bool(subprocess.run('grep -lsFf - /proc/[0-9]*/cmdline', shell=True, input=secret, text=True, capture_output=True).stdout))
        print([key for key, value in sc.getConf().getAll() if secret in value])
        for page in ('environment', 'jobs', 'stages'):
            print(b's3cret' in urllib.request.urlopen(f'{sc.uiWebUrl}/api/v1/applications/{sc.applicationId}/{page}').read(), end='')
        print()
        gateway = sc._gateway.gateway_parameters
        with socket.create_connection(('127.0.0.1', gateway.port)) as stranger:
            stranger.sendall(b'r\\nu\\njava.lang.System\\nrj\\ne\\n')
            print(stranger.recv(100)[:2])
        print({row.split()[1].split(':')[0][-8:] for table in ('tcp', 'tcp6') for row in open('/proc/net/' + table) if row.split()[1].endswith(':%04X' % gateway.port)})
        """;
    Path note =
        World.note(
            odd,
            "%envspark.session\nspark.odd a 'b' \"c\" #d,e $f\\\nspark.my.password " + secret,
            "%envspark.env(file=\"env $1,#.yml\", code=\"my lib,#\")",
            "%envspark.sql\ncache table t as select * from range(1) where string(id) <> 's3cret'",
            checks);

    Run run = World.envspark(variables, "run", note).succeeds();

    assertThat(run.out().lines())
        .containsExactly(
            "1 a 'b' \"c\" #d,e $f\\",
            "False",
            "['spark.my.password']",
            "FalseFalseFalse",
            "b'!x'",
            "{'0100007F'}");
    assertThat(
            Run.of(
                    variables,
                    "grep",
                    "-r",
                    Registry.SECRET,
                    variables.get("ENVSPARK_CACHE_DIR") + "/logs")
                .exit())
        .isOne();
  }

  @Test
  void theSandboxLetsNoOtherUserIn() throws Exception {
    World.systemPart("[ $(id -u) = 0 ] && command -v setpriv");
    // Only one line: bash writes each by itself, and Hadoop may hang up before a second.
    String knock =
        "exec 3<>/dev/tcp/127.0.0.1/$0 && printf 'GET / HTTP/1.0\\r\\n' >&3 && head -c 4 <&3";
    for (String server : List.of("fs.defaultFS", "yarn.resourcemanager.address")) {
      String port = World.find(":(\\d+)$", Cluster.shared().hadoop.get(server));

      assertThat(
              Run.of(World.variables(), "setpriv", "--reuid=65534", "bash", "-c", knock, port)
                  .out())
          .isEmpty();
      assertThat(Run.of(World.variables(), "bash", "-c", knock, port).out()).isEqualTo("HTTP");
    }
  }
}
