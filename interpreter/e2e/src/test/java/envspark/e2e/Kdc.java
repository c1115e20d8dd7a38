package envspark.e2e;

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.awaitility.Awaitility;

/** A real MIT KDC on loopback, with a principal for Hadoop and one for a user, alice. */
final class Kdc implements AutoCloseable {
  private static final String SERVICE = "hadoop/localhost@EXAMPLE.ORG";

  final Path folder = Files.createTempDirectory(World.ROOT, "kdc");
  final Path keytab = folder.resolve("all.keytab");
  final Map<String, String> variables = new HashMap<>();
  private final Path tools = World.tools("krb5");
  private final Process server;

  Kdc() throws Exception {
    Path settings =
        World.write(
            folder.resolve("krb5.conf"),
            """
            [libdefaults]
            default_realm = EXAMPLE.ORG
            dns_lookup_kdc = false
            udp_preference_limit = 1
            [realms]
            EXAMPLE.ORG = {
              kdc = 127.0.0.1:%1$d
              kdc_listen = 127.0.0.1:%1$d
              kdc_tcp_listen = 127.0.0.1:%1$d
              database_name = %2$s/principals
              key_stash_file = %2$s/stash
            }
            """
                .formatted(Zeppelin.freePort(), folder));
    variables.putAll(
        Map.of(
            "KRB5_CONFIG",
            settings.toString(),
            "KRB5_KDC_PROFILE",
            settings.toString(),
            "KRB5CCNAME",
            "FILE:" + folder.resolve("tickets")));
    Run.of(variables, tools.resolve("sbin/kdb5_util"), "create", "-s", "-P", "master").succeeds();
    for (String principal : List.of(SERVICE, "HTTP/localhost", "alice")) {
      for (String query : List.of("addprinc -randkey ", "ktadd -k " + keytab + " ")) {
        Run.of(
                variables,
                tools.resolve("sbin/kadmin.local"),
                "-p",
                "admin",
                "-q",
                query + principal)
            .succeeds();
      }
    }
    server = Run.builder(variables, tools.resolve("sbin/krb5kdc"), "-n").start();
  }

  void kinit(String lifetime) {
    Awaitility.await()
        .until(
            () ->
                Run.of(
                            variables,
                            tools.resolve("bin/kinit"),
                            "-l",
                            lifetime,
                            "-kt",
                            keytab,
                            "alice")
                        .exit()
                    == 0);
  }

  /** The settings that secure the sandbox. */
  Path site() throws IOException {
    Map<String, Object> settings = new TreeMap<>();
    for (String role : List.of("dfs.namenode", "dfs.datanode")) {
      settings.putAll(Map.of(role + ".kerberos.principal", SERVICE, role + ".keytab.file", keytab));
    }
    for (String role : List.of("yarn.resourcemanager", "yarn.nodemanager")) {
      settings.putAll(Map.of(role + ".principal", SERVICE, role + ".keytab", keytab));
    }
    settings.putAll(
        Map.of(
            "hadoop.security.authentication", "kerberos",
            "dfs.web.authentication.kerberos.principal", "HTTP/localhost@EXAMPLE.ORG",
            "dfs.block.access.token.enable", true,
            "ignore.secure.ports.for.testing", true,
            "hadoop.proxyuser.alice.hosts", "127.0.0.1",
            "hadoop.proxyuser.alice.users", "bob"));
    return World.write(
        folder.resolve("site.xml"),
        settings.entrySet().stream()
            .map(
                setting ->
                    "<property><name>"
                        + setting.getKey()
                        + "</name><value>"
                        + setting.getValue()
                        + "</value></property>")
            .collect(joining("\n", "<configuration>", "</configuration>")));
  }

  @Override
  public void close() {
    server.destroyForcibly();
  }
}
