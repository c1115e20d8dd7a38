package envspark.packer.format;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.stream.Collectors.toList;

import envspark.packer.model.RPackage;
import envspark.packer.support.Inputs;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.zip.GZIPInputStream;
import java.util.zip.ZipException;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveInputStream;

/** What an R package says of itself, in its DESCRIPTION or in a repository's PACKAGES. */
public final class RDescription {
  private static final Pattern NEED =
      Pattern.compile(
          "(" + RPackage.NAME + ")\\s*(?:\\(\\s*([<>=]=?)\\s*(\\d[\\d.-]*)\\s*\\)|\\([^)]*\\))?");

  /** They come with R. */
  public static final Set<String> BASE =
      Set.of(
          "base",
          "compiler",
          "datasets",
          "graphics",
          "grDevices",
          "grid",
          "methods",
          "parallel",
          "splines",
          "stats",
          "stats4",
          "tcltk",
          "tools",
          "translations",
          "utils");

  private final Map<String, String> fields = new HashMap<>();

  private RDescription(String record) {
    record
        .replaceAll("\r?\n[ \t]+", " ")
        .lines()
        .map(line -> line.split(":", 2))
        .filter(pair -> pair.length == 2)
        .forEach(pair -> fields.put(pair[0], pair[1].strip()));
  }

  /** A repository's list. */
  public static List<RDescription> all(String packages) {
    return Arrays.stream(packages.split("\r?\n\r?\n"))
        .map(RDescription::new)
        .filter(entry -> !entry.fields.containsKey("Path"))
        .collect(toList());
  }

  /** That of a source package. Empty if the file is none. */
  public static Optional<RDescription> in(Path tarball) throws IOException {
    try (InputStream file = Files.newInputStream(Inputs.content(tarball));
        TarArchiveInputStream tar = new TarArchiveInputStream(new GZIPInputStream(file))) {
      for (TarArchiveEntry entry = tar.getNextEntry(); entry != null; entry = tar.getNextEntry()) {
        if (entry.getName().matches("(\\./)?[^/]+/DESCRIPTION")) {
          return Optional.of(
                  new RDescription(new String(tar.readNBytes(Definition.MOST_BYTES), ISO_8859_1)))
              .filter(
                  found ->
                      found.name().matches(RPackage.NAME)
                          && found.version().matches("\\d[\\d.-]*"));
        }
      }
      return Optional.empty();
    } catch (ZipException | EOFException other) {
      return Optional.empty();
    }
  }

  public String name() {
    return fields.getOrDefault("Package", "");
  }

  public String version() {
    return fields.getOrDefault("Version", "");
  }

  /**
   * What it needs to be built and loaded, R itself among them, each with a bound such as {@code
   * >=1.2} or none.
   */
  public Map<String, String> needs() {
    Map<String, String> needs = new LinkedHashMap<>();
    for (String field : List.of("Depends", "Imports", "LinkingTo")) {
      for (Matcher need = NEED.matcher(fields.getOrDefault(field, "")); need.find(); ) {
        needs.merge(
            need.group(1),
            need.group(2) == null ? "" : need.group(2) + need.group(3),
            (one, other) -> one.isEmpty() ? other : one);
      }
    }
    needs.keySet().removeAll(BASE);
    return needs;
  }
}
