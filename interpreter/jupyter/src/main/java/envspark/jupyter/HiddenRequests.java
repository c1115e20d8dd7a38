package envspark.jupyter;

import com.fasterxml.jackson.databind.JsonNode;
import envspark.session.api.Hidden;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * Tells a user's cell from the code that a client runs for itself, and what that code is for. The
 * protocol only says that it is hidden, so VS Code's and Quarto's is known by the names in it. Code
 * that is not known still never chooses an environment or starts Spark.
 */
final class HiddenRequests {
  /** The request of VS Code's variable view that expects JSON as its first output. */
  private static final Pattern LISTS_VARIABLES =
      Pattern.compile("(?m)^_VSCODE_getVariable\\(\"types\"");

  /** VS Code's variable view, data viewer, completion and help, and its probes of the packages. */
  private static final Pattern LOOKS =
      Pattern.compile(
          String.join(
              "|",
              "_VSCODE_get(Variable|DataFrame)",
              "__jupyter_exec_background__",
              "_VSCODE_ipywidgets",
              "_VSCODE_sys\\.executable",
              "__vsc_print_nbextension_widgets",
              "\\Aimport builtins\nimport ipykernel\n"));

  /** VS Code's start-up code, and the file that its interactive window names at any time. */
  private static final Pattern SETS_UP =
      Pattern.compile("(?m)^__vsc_ipynb_file__ = |\\A__file__ = .*\\z");

  /** Quarto's first and last cell. It gives up at an error, but does not need them run at once. */
  private static final Pattern QUARTO = Pattern.compile("(?m)^kernel_deps = ");

  private HiddenRequests() {}

  /** Empty if this content of an {@code execute_request} is a user's cell. */
  static Optional<Hidden> purposeOf(JsonNode request) {
    boolean silent = request.path("silent").asBoolean();
    String code = request.path("code").asText();
    if (!silent && request.path("store_history").asBoolean(true)) {
      return Optional.empty();
    } else if (LISTS_VARIABLES.matcher(code).find()) {
      return Optional.of(Hidden.LIST_VARIABLES);
    } else if (LOOKS.matcher(code).find()) {
      return Optional.of(Hidden.LOOK);
    } else if (SETS_UP.matcher(code).find()) {
      return Optional.of(Hidden.SETUP);
    }
    boolean stops = !silent && request.path("stop_on_error").asBoolean(true);
    boolean awaited =
        !request.path("user_expressions").isEmpty() || (stops && !QUARTO.matcher(code).find());
    return Optional.of(awaited ? Hidden.AWAITED : Hidden.UNATTENDED);
  }
}
