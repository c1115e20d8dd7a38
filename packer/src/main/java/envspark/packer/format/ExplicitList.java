package envspark.packer.format;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.json.JsonWriteFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import envspark.packer.model.CondaPackage;
import envspark.packer.model.Lock;
import envspark.packer.model.PipPackage;
import envspark.packer.model.Platforms;
import envspark.packer.model.RPackage;
import envspark.packer.support.Digests;
import envspark.packer.support.Inputs;
import envspark.packer.support.LocalPaths;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Reads and writes conda's {@code @EXPLICIT} lists (CEP 23), which are also envspark's own lock
 * format. What conda has no line for goes into comments: {@code # pip NAME @ URL}, as conda-lock
 * writes them, {@code # variable NAME="JSON string"} and {@code # spec KEY}. Version 2 adds {@code
 * # r NAME VERSION @ URL}, and says {@code # format: 2}. A lock without such rows is written as
 * version 1, which says nothing.
 */
public final class ExplicitList {
  private static final String MARK = "@EXPLICIT";
  private static final Pattern CONDA =
      Pattern.compile(
          "([^#]+?)(?:#(?:sha256:|md5:)?(\\p{XDigit}{64}|\\p{XDigit}{32}))?(?:\\s+#.*)?");
  private static final Pattern PIP =
      Pattern.compile("#\\s*pip\\s+([\\w.-]+)\\s*@\\s*(\\S+?)(?:[#&]sha256=(\\p{XDigit}{64}))?");
  private static final Pattern VARIABLE = Pattern.compile("# variable ([A-Za-z_]\\w*)=(\".*\")");
  private static final Pattern SPEC = Pattern.compile("# spec (\\p{XDigit}{32})");

  private static final Pattern R =
      Pattern.compile(
          "# r (" + RPackage.NAME + ") (\\d[\\d.-]*) @ (\\S+)#sha256=(\\p{XDigit}{64})");
  private static final Pattern FORMAT = Pattern.compile("# format: (\\d{1,9})");
  private static final int NEWEST_FORMAT = 2;

  private ExplicitList() {}

  static boolean matches(Text text) {
    return text.lines.stream().anyMatch(line -> line.strip().equalsIgnoreCase(MARK));
  }

  static Definition read(Text text, String platform) throws IOException {
    Map<String, CondaPackage> conda = new LinkedHashMap<>();
    List<PipPackage> pip = new ArrayList<>();
    Map<String, String> variables = new HashMap<>();
    String specKey = "";
    List<RPackage> r = new ArrayList<>();
    int version = 1;
    for (int number = 1; number <= text.lines.size(); number++) {
      String line = text.lines.get(number - 1).strip();
      Matcher row = PIP.matcher(line);
      Matcher variable = VARIABLE.matcher(line);
      Matcher spec = SPEC.matcher(line);
      Matcher format = FORMAT.matcher(line);
      if (format.matches()) {
        version = Integer.parseInt(format.group(1));
        if (version > NEWEST_FORMAT) {
          throw text.error(
              number,
              "this lock has format "
                  + version
                  + ", and this envspark reads up to "
                  + NEWEST_FORMAT
                  + ". Upgrade envspark.");
        }
      } else if (version > 1 && line.startsWith("# r ")) {
        r.add(rPackage(text, number, line));
      } else if (row.matches()) {
        pip.add(
            PipRows.pinned(
                text, number, row.group(1), row.group(2), Objects.toString(row.group(3), "")));
      } else if (variable.matches()) {
        variables.put(variable.group(1), unquote(text, number, variable.group(2)));
      } else if (spec.matches()) {
        specKey = spec.group(1);
      } else if (!line.isEmpty() && !line.startsWith("#") && !line.equalsIgnoreCase(MARK)) {
        CondaPackage next = condaPackage(text, number, line);
        CondaPackage earlier = conda.put(next.name(), next);
        if (earlier != null && !earlier.identity().equals(next.identity())) {
          throw text.error(number, next.name() + " is listed twice, as different files. Keep one.");
        }
      }
    }
    if (conda.isEmpty()) {
      throw text.error("the @EXPLICIT list has no packages. Write one with 'envspark lock'.");
    }
    for (CondaPackage p : conda.values()) {
      if (Platforms.isPlatform(p.subdir())) {
        text.checkPlatform(List.of(p.subdir()), platform);
      }
    }
    return Definition.of(
        Lock.of(platform, new ArrayList<>(conda.values()), pip, variables).withR(r),
        specKey,
        List.of());
  }

  static CondaPackage condaPackage(Text text, int number, String line) throws IOException {
    Matcher m = CONDA.matcher(line);
    CondaPackage listed =
        (m.matches()
                ? CondaPackage.of(m.group(1), Objects.toString(m.group(2), ""))
                : Optional.<CondaPackage>empty())
            .orElseThrow(
                () ->
                    text.error(
                        number,
                        "expected the URL of a .conda or .tar.bz2 file, then at most # and its MD5 or SHA-256."));
    String url = listed.url();
    if (url.startsWith("$")
        || (url.contains("://") && !(url.startsWith("file:") && listed.digest().isEmpty()))) {
      return listed;
    }
    // A local file can be rebuilt under the same name, so it counts by its content.
    Path file = LocalPaths.resolve(text.folder, url);
    if (!Inputs.isFile(file)) {
      throw text.error(number, file + " does not exist. Check the path.");
    }
    String digest = listed.digest().isEmpty() ? Digests.ofFile(file) : listed.digest();
    return CondaPackage.of(file.toUri().toString(), digest).orElseThrow();
  }

  private static RPackage rPackage(Text text, int number, String line) {
    Matcher row = R.matcher(line);
    if (!row.matches()) {
      throw text.error(number, "this R package's row is damaged. Lock the environment again.");
    }
    return RPackage.of(row.group(1), row.group(2), row.group(3), row.group(4));
  }

  private static String unquote(Text text, int number, String json) {
    try {
      return new ObjectMapper().readValue(json, String.class);
    } catch (JsonProcessingException e) {
      throw text.error(number, "the variable's value is not a JSON string. Escape its \" and \\.");
    }
  }

  /** The lock as a list that conda installs, with the key of its spec if it was solved from one. */
  public static String write(Lock lock, String specKey) {
    List<String> lines = new ArrayList<>();
    lines.add("# platform: " + lock.platform());
    if (!specKey.isEmpty()) {
      lines.add("# spec " + specKey);
    }
    if (!lock.r().isEmpty()) {
      lines.add("# format: " + NEWEST_FORMAT);
    }
    lock.variables().forEach((name, value) -> lines.add("# variable " + name + "=" + quote(value)));
    lines.add(MARK);
    lock.conda().forEach(p -> lines.add(p.line()));
    lock.pip().forEach(p -> lines.add("# pip " + p.line()));
    lock.r()
        .forEach(
            p ->
                lines.add(
                    "# r "
                        + p.name()
                        + " "
                        + p.version()
                        + " @ "
                        + p.url()
                        + "#sha256="
                        + p.sha256()));
    return String.join("\n", lines) + "\n";
  }

  /** In ASCII, because tools differ on which other characters end a line. */
  private static String quote(String value) {
    try {
      return new ObjectMapper()
          .writer()
          .with(JsonWriteFeature.ESCAPE_NON_ASCII)
          .writeValueAsString(value);
    } catch (JsonProcessingException e) {
      throw new IllegalStateException(e);
    }
  }
}
