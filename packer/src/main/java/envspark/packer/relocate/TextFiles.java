package envspark.packer.relocate;

import envspark.packer.contents.Entry;
import envspark.packer.contents.Inventory;
import envspark.packer.support.Command;
import envspark.packer.support.Credentials;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The text files that need more than a replaced prefix: above all, scripts. */
final class TextFiles {
  private static final Pattern SHEBANG =
      Pattern.compile("#![ \\t]*(/usr/bin/env[ \\t]+)?(\\S+)[ \\t]*([^\\r\\n]*)\\r?\\n");

  /** What pip and conda write when the interpreter's path is long or has spaces. */
  private static final Pattern SH_HEADER =
      Pattern.compile(
          "#!/bin/sh\\n'''exec' (?:\"([^\"\\n]+)\"|'([^'\\n]+)'|(\\S+)) ?([^\\n]*?) ?\"\\$0\" \"\\$@\"(?: #'''|\\n' ''')\\n");

  private static final Pattern CODING =
      Pattern.compile("[ \\t\\f]*#.*?(coding[:=][ \\t]*[-\\w.]+)");
  private static final Pattern SYSTEM = Pattern.compile("(/usr(/local)?)?/s?bin/[^/]+");

  private final Entry entry;
  private final Inventory inventory;
  private final String prefix;

  /** The text given to {@link #adapt} has the prefix replaced by {@code prefix} already. */
  TextFiles(Entry entry, Inventory inventory, String prefix) {
    this.entry = entry;
    this.inventory = inventory;
    this.prefix = prefix;
  }

  /** Whether a file may change although it does not mention the prefix. */
  static boolean mayChange(Entry entry, byte[] bytes, int length) {
    return (entry.name.startsWith("bin/") && isScript(entry, bytes, length))
        || entry.name.endsWith(".dist-info/direct_url.json");
  }

  static boolean isScript(Entry entry, byte[] bytes, int length) {
    return entry.isExecutable() && length > 2 && bytes[0] == '#' && bytes[1] == '!';
  }

  String adapt(String text, boolean mentionsPrefix) {
    if (entry.name.endsWith(".dist-info/direct_url.json")) {
      return Credentials.strip(text).replaceAll("(://[^\"?]*)\\?[^\"]*", "$1");
    }

    // Activation scripts are sourced, whatever their first line says.
    boolean runs = entry.isExecutable() && !entry.name.startsWith("etc/conda/");
    return runs ? script(text, mentionsPrefix) : text;
  }

  private String script(String text, boolean mentionsPrefix) {
    Matcher header = SH_HEADER.matcher(text);
    if (header.lookingAt()) {
      String path =
          Stream.of(1, 2, 3).map(header::group).filter(Objects::nonNull).findFirst().orElseThrow();
      return ownInterpreter(path)
          .map(own -> selfLocating(own, header.group(4), text.substring(header.end())))
          .orElse(text);
    }
    Matcher shebang = SHEBANG.matcher(text);
    if (!shebang.lookingAt()) {
      return text;
    }
    String path = shebang.group(2);
    String arguments = shebang.group(3).strip();
    String body = text.substring(shebang.end());
    String program = path.substring(path.lastIndexOf('/') + 1);
    if (program.equals("sh") || program.equals("bash")) {
      // One on the PATH may call its neighbours by name. An unpacked archive's have been dealt
      // with.
      boolean unactivated = entry.name.startsWith("bin/") && !body.contains("_envspark_");
      return mentionsPrefix || unactivated ? shellScript(arguments, body) : text;
    }
    return ownInterpreter(shebang.group(1) == null ? path : prefix + "/bin/" + path)
        .map(own -> selfLocating(own, arguments, body))
        .orElse(text);
  }

  /** The environment's own interpreter that a path means, also under an older prefix's name. */
  private Optional<String> ownInterpreter(String path) {
    String name;
    if (path.startsWith(prefix + "/")) {
      name = path.substring(prefix.length() + 1);
    } else if (path.matches("/.*/bin/[^/]+") && !SYSTEM.matcher(path).matches()) {
      name = path.substring(path.lastIndexOf("/bin/") + 1);
    } else {
      return Optional.empty();
    }
    return inventory.entry(name) == null ? Optional.empty() : Optional.of(name);
  }

  /** A header that starts the interpreter by a path relative to the script. */
  private String selfLocating(String interpreter, String arguments, String body) {
    String program = interpreter.substring(interpreter.lastIndexOf('/') + 1);
    String start =
        "_s=$(command -p readlink -f -- \"$0\"); exec \"${_s%/*}"
            + entry.upToRoot()
            + "/\""
            + Command.quote(interpreter)
            + (arguments.isEmpty() ? "" : " " + Command.quote(arguments));
    if (program.startsWith("perl")) {
      return "#!/bin/sh\n" + start + " -x \"$0\" \"$@\"\n#!perl\n#line 2\n" + body;
    }
    if (!program.matches("(python|pypy|Rscript).*")) {
      return "#!/usr/bin/env "
          + (arguments.isEmpty() ? program : "-S " + program + " " + arguments)
          + "\n"
          + body;
    }
    // To Python and R a form feed is blank, so the line is a comment, and a docstring or a
    // __future__ import may still come first. To the shell it is a command that is not found.
    Matcher coding = CODING.matcher(body);
    return "#!/bin/sh\n\f# 2>/dev/null; "
        + start
        + " \"$0\" \"$@\""
        + (coding.lookingAt() ? " # " + coding.group(1) : "")
        + "\n"
        + body;
  }

  /** Hands the body to script.sh, which runs it activated and with the real prefix filled in. */
  private String shellScript(String arguments, String body) {
    return "#!/bin/bash"
        + (arguments.isEmpty() ? "" : " " + arguments)
        + "\n"
        // A comment to Tcl and its like, which some scripts go on to have themselves read by.
        + "\f# 2>/dev/null || true; _envspark_script=$(command -p readlink -f -- \"${BASH_SOURCE[0]}\"); . \"${_envspark_script%/*}"
        + entry.upToRoot()
        + "/etc/envspark/script.sh\"; eval \"$_envspark_body\"; _envspark_status=$?;"
        + " return $_envspark_status 2>/dev/null || exit $_envspark_status\n"
        + body;
  }
}
