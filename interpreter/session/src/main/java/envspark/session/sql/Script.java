package envspark.session.sql;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import envspark.packer.support.EnvsparkException;
import envspark.session.process.Json;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Splits a paragraph into statements, and fills in its forms so that their values stay values. */
public final class Script {
  private static final Pattern FORM = Pattern.compile("(\\$?)\\$\\{([^}]*)}");
  private static final Pattern VARIABLE = Pattern.compile("\\{([A-Za-z_]\\w*)}");
  private static final Pattern PLAIN =
      Pattern.compile("[+-]?\\d+(\\.\\d+)?([eE][+-]?\\d+)?|[A-Za-z_]\\w*(\\.[A-Za-z_]\\w*)*");
  private static final Pattern BLOCK = Pattern.compile("(?is)(\\w+\\s*:\\s*)?begin\\b.*");

  private final String text;
  private final Function<JsonNode, JsonNode> forms;
  private final Function<String, Optional<String>> variables;
  private final List<String> statements = new ArrayList<>();
  private final StringBuilder statement = new StringBuilder();
  private int at;

  private Script(
      String text,
      Function<JsonNode, JsonNode> forms,
      Function<String, Optional<String>> variables) {
    this.text = text;
    this.forms = forms;
    this.variables = variables;
  }

  /**
   * The {@code forms} give the value of each {@code ${name}}, and {@code variables} of {@code
   * {name}}.
   */
  public static List<String> statements(
      String text,
      Function<JsonNode, JsonNode> forms,
      Function<String, Optional<String>> variables) {
    Script script = new Script(text, forms, variables);
    while (script.at < text.length()) {
      script.step();
    }
    script.end();
    return script.statements;
  }

  /** Spark's {@code report} on a statement, without the {@code secrets} that were filled in. */
  public static String hide(List<String> secrets, String report) {
    String hidden = report;
    for (String secret : secrets) {
      if (!secret.isEmpty()) {
        // Where Spark quotes the statement, it may cut a value in two.
        hidden =
            hidden
                .replaceAll("(?s)\n== SQL.*?(?=\n\tat |\\z)", "")
                .replace(asValue(secret, '\'', false), "***")
                .replace(secret, "***");
      }
    }
    return hidden;
  }

  private void step() {
    char c = text.charAt(at);
    if (text.startsWith("--", at)) {
      int end = text.indexOf('\n', at);
      at = end < 0 ? text.length() : end;
    } else if (text.startsWith("/*", at)) {
      comment();
    } else if (c == '\'' || c == '"' || c == '`') {
      quoted(c);
    } else if (c == ';' && !BLOCK.matcher(statement.toString().stripLeading()).matches()) {
      // A BEGIN block has semicolons of its own, and runs to the paragraph's end.
      at++;
      end();
    } else if (!placeholder(' ', false)) {
      statement.append(text.charAt(at++));
    }
  }

  private void end() {
    if (!statement.toString().isBlank()) {
      statements.add(statement.toString().strip());
    }
    statement.setLength(0);
  }

  /** Comments nest, and one that starts with + is a hint. */
  private void comment() {
    int start = at;
    int depth = 0;
    do {
      if (at >= text.length()) {
        throw unclosed("comment", start);
      }
      int change = text.startsWith("/*", at) ? 1 : text.startsWith("*/", at) ? -1 : 0;
      depth += change;
      at += change == 0 ? 1 : 2;
    } while (depth > 0);
    String comment = text.substring(start, at);
    statement.append(comment.startsWith("/*+") ? comment : comment.replaceAll("[^\n]", " "));
  }

  private void quoted(char quote) {
    int start = at;
    boolean raw = quote == '`' || text.substring(Math.max(0, at - 2), at).matches("\\W?[rR]");
    statement.append(text.charAt(at++));
    while (at < text.length() && text.charAt(at) != quote) {
      if (!placeholder(quote, raw)) {
        int length = !raw && text.charAt(at) == '\\' && at + 1 < text.length() ? 2 : 1;
        statement.append(text, at, at + length);
        at += length;
      }
    }
    if (at >= text.length()) {
      throw unclosed("quote", start);
    }
    statement.append(text.charAt(at++));
  }

  private boolean placeholder(char quote, boolean raw) {
    Matcher form = FORM.matcher(text).region(at, text.length());
    if (form.lookingAt()) {
      Optional<Form> parsed = Form.parse(form.group(2), !form.group(1).isEmpty());
      statement.append(parsed.isEmpty() ? form.group() : fill(parsed.get(), quote, raw));
      at = form.end();
      return true;
    }
    Matcher variable = VARIABLE.matcher(text).region(at, text.length());
    Optional<String> value =
        variable.lookingAt() ? variables.apply(variable.group(1)) : Optional.empty();
    if (value.isPresent()) {
      statement.append(asValue(value.get(), quote, raw));
      at = variable.end();
    }
    return value.isPresent();
  }

  /** What the paragraph's author wrote is SQL. What a reader typed is not. */
  private String fill(Form form, char quote, boolean raw) {
    JsonNode answer = forms.apply(form.toJson());
    List<String> values = answer.isArray() ? Json.strings(answer) : List.of(answer.asText(""));
    return values.stream()
        .map(value -> form.isAuthors(value) ? value : asValue(value, quote, raw))
        .collect(joining(form.delimiter));
  }

  private static String asValue(String value, char quote, boolean raw) {
    if (quote == ' ') {
      return PLAIN.matcher(value).matches() ? value : "'" + asValue(value, '\'', false) + "'";
    } else if (!raw) {
      // Spark expands ${env:NAME} even within quotes, but not once the $ is an escape.
      return value
          .replace("\\", "\\\\")
          .replace("'", "\\'")
          .replace("\"", "\\\"")
          .replace("$", "\\u0024")
          .replace("\n", "\\n");
    } else if (value.contains("${") || (quote != '`' && value.indexOf(quote) >= 0)) {
      throw new EnvsparkException(
          "The value "
              + value
              + " cannot stand in a raw string or a quoted name. Change the value, or use plain quotes.");
    }
    return quote == '`' ? value.replace("`", "``") : value;
  }

  private EnvsparkException unclosed(String what, int start) {
    long line = 1 + text.substring(0, start).chars().filter(c -> c == '\n').count();
    return new EnvsparkException(
        "The " + what + " that opens on line " + line + " is never closed. Close it.");
  }
}
