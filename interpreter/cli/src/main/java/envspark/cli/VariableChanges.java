package envspark.cli;

import static envspark.packer.support.Command.quote;

import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * The step from a caller's process variables to those of its command, as three pieces of bash. It
 * is worked out once, and then serves every caller for whom it would come out the same.
 */
final class VariableChanges {
  /** Bash sets these for itself, or cannot set them at all. */
  private static final String SHELLS_OWN =
      "_|SHLVL|PWD|OLDPWD|SHELLOPTS|BASHOPTS|PS1|\\d.*|.*\\W.*";

  private static final String LISTS = ".*PATH|R_LIBS";

  private static final String REMOVE =
      "_envspark_remove() {\n"
          + "  local list=:${!1-}:\n"
          + "  list=${list/:\"$2\":/:}\n"
          + "  list=${list#:}\n"
          + "  if [ -n \"${list%:}\" ]; then export \"$1=${list%:}\"; else unset \"$1\"; fi\n"
          + "}\n";

  /** Returns with a failure for a caller whom this does not serve. */
  final StringBuilder check = new StringBuilder();

  /** Makes the changes. */
  final StringBuilder enter = new StringBuilder();

  /** Takes them back, and keeps what the command has set itself. */
  final StringBuilder leave = new StringBuilder(REMOVE);

  /**
   * The {@code deciding} variables are checked even if they are the same in both, since they would
   * have been changed for another caller.
   */
  VariableChanges(Map<String, String> caller, Map<String, String> command, Set<String> deciding) {
    Set<String> names = new TreeSet<>(deciding);
    names.addAll(caller.keySet());
    names.addAll(command.keySet());
    names.removeIf(name -> name.isEmpty() || name.matches(SHELLS_OWN));
    for (String name : names) {
      String before = caller.get(name);
      String after = command.get(name);
      if (name.equals("PYTHONPATH") && after != null) {
        // Activation never sees the caller's, so any value will do.
        surround(name, after, "");
      } else if (Objects.equals(before, after)) {
        if (deciding.contains(name)) {
          require(name, before);
        }
      } else if (after == null || !name.matches(LISTS) || !extend(name, before, after)) {
        require(name, before);
        enter.append(set(name, after)).append('\n');
        leave.append("if " + is(name, after) + "; then " + set(name, before) + "; fi\n");
      }
    }
  }

  /** Tells whether the list has only been added to. If so, other callers' lists get the same. */
  private boolean extend(String name, @Nullable String before, String after) {
    if (before == null || before.isEmpty()) {
      if (after.isEmpty()) {
        return false;
      }
      check.append("[[ -z ${" + name + "-} ]] || return\n");
      surround(name, after, "");
      return true;
    }
    int start = (":" + after + ":").lastIndexOf(":" + before + ":");
    if (start < 0) {
      return false;
    }
    check.append("[[ -n ${" + name + "-} ]] || return\n");
    surround(
        name,
        after.substring(0, Math.max(0, start - 1)),
        after.substring(Math.min(after.length(), start + before.length() + 1)));
    return true;
  }

  private void surround(String name, String first, String last) {
    if (!first.isEmpty()) {
      enter.append("export " + name + "=" + quote(first) + "\"${" + name + ":+:$" + name + "}\"\n");
      leave.append("_envspark_remove " + name + " " + quote(first) + "\n");
    }
    if (!last.isEmpty()) {
      enter.append("export " + name + "=\"$" + name + "\":" + quote(last) + "\n");
      leave.append("_envspark_remove " + name + " " + quote(last) + "\n");
    }
  }

  private void require(String name, @Nullable String value) {
    check.append(is(name, value)).append(" || return\n");
  }

  private static String is(String name, @Nullable String value) {
    return "[[ ${"
        + name
        + "+=$"
        + name
        + "} == "
        + quote(value == null ? "" : "=" + value)
        + " ]]";
  }

  private static String set(String name, @Nullable String value) {
    return value == null ? "unset " + name : "export " + name + "=" + quote(value);
  }
}
