package envspark.packer.prefix;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import envspark.packer.support.Command;
import envspark.packer.support.Digests;
import envspark.packer.support.EnvsparkException;
import envspark.packer.support.EnvsparkVariables;
import envspark.packer.support.Folders;
import envspark.packer.support.Locales;
import envspark.packer.support.Resources;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** What {@code conda activate} does, without conda. */
public final class Activation {

  /**
   * A script with none of these cannot change a variable. It is skipped, because such scripts tend
   * to be slow and to write into the prefix.
   */
  private static final Pattern SETS_VARIABLES =
      Pattern.compile(
          "\\b(export|source|declare|typeset|eval|allexport|set\\s+-a|unset\\s+[A-Z]\\w*)\\b"
              + "|(^|[;&|({]|then|else|do)\\s*(\\.\\s|[A-Z][A-Z0-9_]*\\+?=)",
          Pattern.MULTILINE);

  private static final SortedMap<String, String> SCRIPTS =
      new TreeMap<>(
          Stream.of(
                  "activation.py",
                  "change.sh",
                  "children.py",
                  "container.sh",
                  "neutral.py",
                  "program.sh",
                  "sitecustomize.py",
                  "activate.sh",
                  "bin-activate.sh",
                  "bin-deactivate.sh",
                  "conda-unpack.sh",
                  "functions.sh",
                  "rscript.sh",
                  "script.sh")
              .collect(toMap(name -> name, Activation::read)));

  private Activation() {}

  private static String read(String script) {
    return NeutralPrefix.fillInto(Resources.text(Activation.class, script));
  }

  /** The {@code variables} of a process, as activating the local {@code prefix} leaves them. */
  public static Map<String, String> variables(Path prefix, Map<String, String> variables)
      throws IOException, InterruptedException {
    Map<String, String> input = new HashMap<>(variables);
    input.remove(EnvsparkVariables.Internal.ACTIVE);
    DeclaredVariables.read(prefix).forEach(Locales::checkVariable);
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
              + " ended the activation. Fix or remove it.\n"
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

  /** This environment's own steps, in conda's order: declared variables, then scripts. */
  public static String steps(Path prefix, Quoter quoter) throws IOException {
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

  /** One of the scripts that go into archives. */
  public static String resource(String name) {
    return requireNonNull(SCRIPTS.get(name), name);
  }

  /** Part of a cached archive's key, so that no edit of a script leaves such an archive stale. */
  public static String digestOfScripts() {
    return Digests.key(SCRIPTS.values());
  }

  /** Makes one shell word of a declared value. */
  public interface Quoter {
    String quote(String value) throws IOException;
  }
}
