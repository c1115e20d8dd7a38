package envspark.zeppelin;

import envspark.packer.support.EnvsparkVariables;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import org.apache.zeppelin.interpreter.InterpreterContext;

/** Has Hadoop take the application for the work of the user who is logged in to Zeppelin. */
final class Login {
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
    // With impersonation this process is the user's already.
    return user.filter(name -> !name.equals(System.getProperty("user.name")))
        .map(name -> Map.of("HADOOP_USER_NAME", name, EnvsparkVariables.Internal.LOGIN, name))
        .orElse(Map.of());
  }
}
