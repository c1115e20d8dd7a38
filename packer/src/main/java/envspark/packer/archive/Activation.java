package envspark.packer.archive;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import envspark.packer.conda.DeclaredVariables;
import envspark.packer.support.Command;
import envspark.packer.support.EnvsparkException;
import envspark.packer.support.Folders;
import envspark.packer.support.Resources;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What {@code conda activate} does, without conda: for an archive, and for a local prefix. */
public final class Activation {
  private static final Pattern SITE = Pattern.compile("(lib/(?:python|pypy)[^/]+)/site\\.py");

  /**
   * A script with none of these cannot change a variable. It is skipped, because such scripts tend
   * to be slow and to write into the prefix.
   */
  private static final Pattern SETS_VARIABLES =
      Pattern.compile(
          "\\b(export|source|declare|typeset|eval|allexport|set\\s+-a|unset\\s+[A-Z]\\w*)\\b"
              + "|(^|[;&|({]|then|else|do)\\s*(\\.\\s|[A-Z][A-Z0-9_]*\\+?=)",
          Pattern.MULTILINE);

  private Activation() {}

  /** The {@code variables} of a process, as activating the local {@code prefix} leaves them. */
  public static Map<String, String> variables(Path prefix, Map<String, String> variables)
      throws IOException, InterruptedException {
    Map<String, String> input = new HashMap<>(variables);
    input.remove("ENVSPARK_ACTIVE");
    // In a variable, because a command line is public and declared values may be secret.
    input.put(
        "_envspark_code",
        resource("functions.sh") + "_envspark_start\n" + steps(prefix, Command::quote));
    String run =
        "export -n _envspark_code; _envspark_prefix=$1; shift; eval \"$_envspark_code\" >&2; exec /usr/bin/env -0";
    Command.Result result =
        new Command(List.of("/bin/bash", "-p", "-c", run, "bash", prefix.toString()), input).run();
    if (result.exit != 0 || result.out.isEmpty()) {
      throw new EnvsparkException(
          "A script in "
              + prefix.resolve("etc/conda/activate.d")
              + " ended the activation. Mend or remove it.\n"
              + result.tail());
    }
    Map<String, String> activated = new HashMap<>();
    for (String pair : result.out.split("\0", -1)) {
      int equals = pair.indexOf('=');
      if (equals > 0) {
        activated.put(pair.substring(0, equals), pair.substring(equals + 1));
      }
    }
    return activated;
  }

  /** The files that make an archive activate itself, given the {@code names} it holds. */
  static List<Entry> entries(Path prefix, PrefixText prefixText, Set<String> names)
      throws IOException {
    Quoter relocated =
        value ->
            Command.quote(prefixText.replaceText(value))
                .replace(PrefixText.NEUTRAL, "'\"$CONDA_PREFIX\"'");
    List<Entry> entries = new ArrayList<>();
    for (String script : List.of("functions.sh", "activate.sh", "script.sh")) {
      entries.add(Entry.generated("etc/envspark/" + script, 0644, resource(script)));
    }
    entries.add(Entry.generated("etc/envspark/steps.sh", 0644, steps(prefix, relocated)));
    entries.add(Entry.generated("bin/activate", 0644, resource("bin-activate.sh")));
    entries.add(Entry.generated("bin/deactivate", 0644, resource("bin-deactivate.sh")));
    entries.add(Entry.generated("bin/conda-unpack", 0755, resource("conda-unpack.sh")));
    entries.add(Entry.generated("conda-meta/history", 0644, ""));
    for (String name : names) {
      Matcher site = name.endsWith("/site.py") ? SITE.matcher(name) : null;
      if (site != null && site.matches()) {
        String folder = site.group(1) + "/site-packages/";
        // Python reads .pth files in order of name, and the others may need the variables.
        entries.add(
            Entry.generated(folder + "00-envspark.pth", 0644, "import _envspark_activate\n"));
        entries.add(
            Entry.generated(folder + "_envspark_activate.py", 0644, resource("activate.py")));
      }
    }
    return entries;
  }

  /** This environment's own steps, in conda's order: declared variables, then scripts. */
  private static String steps(Path prefix, Quoter quoter) throws IOException {
    StringBuilder steps = new StringBuilder();
    if (Files.isDirectory(prefix.resolve("lib/R/library"))) {
      steps.append("_envspark_prefer_own_r_packages\n");
    }
    for (Map.Entry<String, String> variable : DeclaredVariables.read(prefix).entrySet()) {
      steps.append(
          "_envspark_set " + variable.getKey() + " " + quoter.quote(variable.getValue()) + "\n");
    }
    for (Path script : Folders.list(prefix.resolve("etc/conda/activate.d"))) {
      String name = script.getFileName().toString();
      if (name.endsWith(".sh") && Files.isRegularFile(script) && setsVariables(script)) {
        steps.append(
            "_envspark_source \"$CONDA_PREFIX\"/etc/conda/activate.d/"
                + Command.quote(name)
                + "\n");
      }
    }
    Path inherited = prefix.resolve("etc/envspark/steps.sh");
    if (Files.exists(inherited) && !Files.exists(prefix.resolve("conda-meta/state"))) {
      // The prefix is an unpacked archive, whose declared variables stand only there.
      return Files.readString(inherited);
    }
    return steps.toString();
  }

  private static boolean setsVariables(Path script) throws IOException {
    String code = Files.readString(script, ISO_8859_1).replaceAll("(?m)^\\s*#.*", "");
    return SETS_VARIABLES.matcher(code).find();
  }

  /**
   * The script that takes the place of Rscript, once that has moved to {@code lib/R/bin/.Rscript}.
   */
  public static String rscript() {
    return resource("rscript.sh");
  }

  static String resource(String name) {
    return Resources.text(Activation.class, name);
  }

  private interface Quoter {
    String quote(String value) throws IOException;
  }
}
