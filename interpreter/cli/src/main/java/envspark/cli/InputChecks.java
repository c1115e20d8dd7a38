package envspark.cli;

import static envspark.packer.support.Command.quote;
import static java.util.stream.Collectors.joining;

import envspark.packer.support.Inputs;
import envspark.packer.support.Inputs.Aspect;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;

/** {@link Inputs#areUnchanged} for bash, which starts at most two programs for it. */
final class InputChecks {
  private static final Map<String, String> TESTS =
      Map.of("file", "-f", "folder", "-d", "other", "-e", "absent", "! -e");

  /** The order of a glob depends on the locale, so the names are counted and then looked for. */
  private static final String HAS_ONLY =
      "_envspark_has_only() {\n"
          + "  local folder=$1 name found=(\"$1\"/*) count\n"
          + "  shift\n"
          + "  count=${#found[@]}\n"
          + "  [[ -e ${found[0]} || -L ${found[0]} ]] || count=0\n"
          + "  [[ ! -e $folder/__pycache__ ]] || count=$((count - 1))\n"
          + "  [[ $count == \"$#\" ]] || return\n"
          + "  for name; do [[ -e $folder/$name || -L $folder/$name ]] || return; done\n"
          + "}\n";

  private InputChecks() {}

  /**
   * Returns a script that returns with a failure once an input has changed. It needs the file
   * {@code digests}, which is written here.
   */
  static String write(Inputs inputs, Path digests) throws IOException {
    StringBuilder script = new StringBuilder(HAS_ONLY);
    inputs
        .noted(Aspect.KIND)
        .forEach(
            (path, kind) ->
                script.append("[[ " + TESTS.get(kind) + " " + word(path) + " ]] || return\n"));
    inputs
        .noted(Aspect.NAMES)
        .forEach(
            (folder, names) -> {
              script.append("_envspark_has_only ").append(word(folder));
              Arrays.stream(names.split("/"))
                  .filter(name -> !name.isEmpty())
                  .forEach(name -> script.append(' ').append(quote(name)));
              script.append(" || return\n");
            });
    Map<Path, String> stamps = inputs.noted(Aspect.STAMP);
    if (!stamps.isEmpty()) {
      // Some locales have a decimal comma.
      script.append(
          "[[ $(LC_ALL=C command -p stat -L -c '%s %.3Y' "
              + stamps.keySet().stream().map(InputChecks::word).collect(joining(" "))
              + ") == "
              + quote(String.join("\n", stamps.values()))
              + " ]] || return\n");
    }
    StringBuilder rows = new StringBuilder();
    inputs
        .noted(Aspect.CONTENT)
        .forEach(
            (file, digest) -> {
              // The backslash before a row says that the name has escapes.
              String name = file.toString().replace("\\", "\\\\").replace("\n", "\\n");
              rows.append(digest.isEmpty() ? "" : "\\" + digest + "  " + name + "\n");
            });
    if (rows.length() > 0) {
      Files.writeString(digests, rows);
      script.append("command -p sha256sum --check --status " + word(digests) + " || return\n");
    }
    return script.toString();
  }

  static String word(Path path) {
    return quote(path.toString());
  }
}
