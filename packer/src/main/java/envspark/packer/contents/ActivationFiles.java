package envspark.packer.contents;

import envspark.packer.prefix.Activation;
import envspark.packer.prefix.NeutralPrefix;
import envspark.packer.support.Command;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The files that make an archive activate itself. */
final class ActivationFiles {
  private static final Pattern SITE = Pattern.compile("(lib/(?:python|pypy)[^/]+)/site\\.py");

  private ActivationFiles() {}

  /** For an archive that holds these {@code names}. */
  static List<Entry> of(Path prefix, PrefixText prefixText, Set<String> names) throws IOException {
    Activation.Quoter relocated =
        value ->
            Command.quote(prefixText.replaceText(value))
                .replace(NeutralPrefix.PATH, "'\"$CONDA_PREFIX\"'");
    List<Entry> entries = new ArrayList<>();
    for (String script : List.of("functions.sh", "activate.sh", "script.sh", "container.sh")) {
      entries.add(Entry.generated("etc/envspark/" + script, 0644, Activation.resource(script)));
    }
    entries.add(
        Entry.generated("etc/envspark/steps.sh", 0644, Activation.steps(prefix, relocated)));
    entries.add(Entry.generated("etc/envspark/change.sh", 0755, Activation.resource("change.sh")));
    entries.add(Entry.generated("bin/activate", 0644, Activation.resource("bin-activate.sh")));
    entries.add(Entry.generated("bin/deactivate", 0644, Activation.resource("bin-deactivate.sh")));
    entries.add(Entry.generated("bin/conda-unpack", 0755, Activation.resource("conda-unpack.sh")));
    entries.add(Entry.generated("conda-meta/history", 0644, ""));
    for (String name : names) {
      Matcher site = name.endsWith("/site.py") ? SITE.matcher(name) : null;
      if (site != null && site.matches()) {
        entries.addAll(forPython(site.group(1) + "/", prefix));
      }
    }
    return entries;
  }

  private static List<Entry> forPython(String library, Path prefix) {
    List<Entry> entries = new ArrayList<>();
    // Python reads .pth files in order of name, and the others may need the variables.
    entries.add(
        Entry.generated(
            library + "site-packages/00-envspark.pth", 0644, "import _envspark_activation\n"));
    for (String module : List.of("activation.py", "children.py", "neutral.py")) {
      entries.add(
          Entry.generated(library + "_envspark_" + module, 0644, Activation.resource(module)));
    }
    boolean repacked = Files.exists(prefix.resolve(library + "_envspark_neutral.py"));
    if (repacked || !Files.exists(prefix.resolve(library + "sitecustomize.py"))) {
      entries.add(
          Entry.generated(
              library + "sitecustomize.py", 0644, Activation.resource("sitecustomize.py")));
    }
    return entries;
  }
}
