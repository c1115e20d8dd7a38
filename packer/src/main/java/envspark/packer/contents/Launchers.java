package envspark.packer.contents;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.stream.Collectors.toSet;

import envspark.packer.prefix.Activation;
import envspark.packer.support.Command;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Puts a script that activates the environment in place of each compiled program on its PATH, so
 * that a program works whoever starts it. The program moves to a hidden name in the same folder,
 * where its libraries and its neighbours still are.
 */
final class Launchers {
  /** Python activates itself, and tools expect sys.executable to be a compiled program. */
  private static final Pattern SELF_ACTIVATING = Pattern.compile("bin/(python|pypy)[\\d.t]*");

  private static final Pattern OTHER_SCRIPT =
      Pattern.compile(
          "#! *(?:/usr/bin/env +|(?!/usr/bin/|/bin/)\\S*/bin/)(?!python|pypy|perl|Rscript|(?:ba)?sh\\s)(\\S+)");
  private static final String RSCRIPT = "lib/R/bin/Rscript";

  private Launchers() {}

  /** The entries to add to {@code entries}, some in place of those of the same name. */
  static List<Entry> of(NavigableMap<String, Entry> entries, PackOptions options)
      throws IOException {
    List<Entry> added = new ArrayList<>();
    Entry rscript = entries.get(RSCRIPT);
    if (rscript != null
        && rscript.kind == Entry.Kind.FILE
        && !entries.containsKey(hidden(RSCRIPT))) {
      added.add(rscript.renamed(hidden(RSCRIPT)));
      added.add(Entry.generated(RSCRIPT, 0755, Activation.rscript()));
      added.add(Entry.generated("bin/Rscript", 0755, Activation.rscript()));
    }
    if (options.destPrefix().isPresent()) {
      return added;
    }
    for (String name : onPath(entries)) {
      Entry program = entries.get(name);
      if (program != null
          && program.isExecutable()
          && !entries.containsKey(hidden(name))
          && needsLauncher(program, entries)) {
        added.add(program.renamed(hidden(name)));
        added.add(
            Entry.generated(
                name,
                0755,
                Activation.resource("program.sh")
                    .replace("@NAME@", Command.quote(name))
                    .replace("@HIDDEN@", Command.quote(hidden(name)))));
      }
    }
    return added;
  }

  /** Links stay links, since scripts follow them to find a program's home. */
  private static Set<String> onPath(NavigableMap<String, Entry> entries) {
    return Stream.of("bin", "sbin")
        .flatMap(folder -> Links.below(entries, folder).keySet().stream())
        .filter(name -> name.matches("s?bin/[^./][^/]*"))
        .flatMap(name -> Links.resolve(entries, name).stream())
        .filter(
            name ->
                !name.endsWith("bin/Rscript")
                    && !name.matches(".*\\.so(\\.[\\d.]+)?")
                    && !SELF_ACTIVATING.matcher(name).matches())
        .collect(toSet());
  }

  private static String hidden(String name) {
    int file = name.lastIndexOf('/') + 1;
    return name.substring(0, file) + "." + name.substring(file);
  }

  /** Python, R, Perl and shell scripts get a header that does the same, and keep their names. */
  private static boolean needsLauncher(Entry entry, Map<String, Entry> entries) throws IOException {
    if (entry.source == null) {
      return false;
    }
    try (InputStream in = Files.newInputStream(entry.source)) {
      byte[] start = Arrays.copyOf(in.readNBytes(512), 512);
      Matcher script = OTHER_SCRIPT.matcher(new String(start, ISO_8859_1));
      return Entry.isElf(start)
          || (script.lookingAt() && entries.containsKey("bin/" + script.group(1)));
    }
  }
}
