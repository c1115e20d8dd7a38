package envspark.zeppelin;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.regex.Pattern;
import org.apache.zeppelin.interpreter.InterpreterContext;

/** Has Hadoop take the application for the work of the user who is logged in to Zeppelin. */
final class Login {
  private static final Pattern KERBEROS =
      Pattern.compile(
          "hadoop\\.security\\.authentication\\s*</name>\\s*<value>\\s*kerberos",
          Pattern.CASE_INSENSITIVE);

  private Login() {}

  /** Empty without a login, or if the admin has turned this off as for Zeppelin's own Spark. */
  static Optional<String> user(InterpreterContext context, Properties properties) {
    return Optional.ofNullable(context.getAuthenticationInfo())
        .map(login -> login.getUser())
        .filter(
            user ->
                !user.equals("anonymous")
                    && Boolean.parseBoolean(
                        properties.getProperty("zeppelin.spark.run.asLoginUser", "true")));
  }

  static Map<String, String> variables(Optional<String> user) {
    Map<String, String> variables = new HashMap<>(System.getenv());
    // With impersonation this process is the user's already.
    user.filter(name -> !name.equals(System.getProperty("user.name")))
        .ifPresent(
            name ->
                variables.put(
                    isKerberized(variables) ? "HADOOP_PROXY_USER" : "HADOOP_USER_NAME", name));
    return variables;
  }

  /** Kerberos ignores a plain name, and would run everybody's jobs as the server. */
  private static boolean isKerberized(Map<String, String> variables) {
    Path file =
        Path.of(
            variables.getOrDefault("HADOOP_CONF_DIR", variables.getOrDefault("YARN_CONF_DIR", "")),
            "core-site.xml");
    try {
      return Files.exists(file) && KERBEROS.matcher(Files.readString(file, ISO_8859_1)).find();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
