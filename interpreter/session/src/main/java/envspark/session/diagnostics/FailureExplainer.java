package envspark.session.diagnostics;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toList;

import envspark.launch.Remedies;
import envspark.packer.model.RPackage;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** Finds the cause in a failed job's report, which Spark buries among the traces of two JVMs. */
public final class FailureExplainer {
  private static final Pattern JVM_FRAME =
      Pattern.compile(
          // R cuts a long message short, anywhere.
          "\\s+(at \\S+\\(.*\\)|\\.\\.\\. \\d+ more)\\s*|\\t+(a|at|at .*|\\..*)?|\\s*Suppressed: .*OriginalTryStackTrace.*|Driver stacktrace:|JVM stacktrace:");
  private static final Pattern MISSING =
      Pattern.compile("ModuleNotFoundError: No module named '([\\w.]+)'");
  private static final Pattern MISSING_IN_R =
      Pattern.compile("there is no package called \\W+([\\w.]+)");

  private static final Pattern R_FAILURE =
      Pattern.compile(
          "R unexpectedly exited|R worker produced errors|R computation failed|sparklyr worker rscript failure");

  private static final Pattern R_DEATH =
      Pattern.compile("R unexpectedly exited|sparklyr worker rscript failure");

  private static final Pattern SPARKS_FRAME =
      Pattern.compile("  File \"[^\"]*/(pyspark(\\.zip)?/|envspark_compat\\.py).*");

  /** Where the name to import is not the name to install. */
  private static final Map<String, String> PACKAGES =
      Map.ofEntries(
          Map.entry("sklearn", "scikit-learn"),
          Map.entry("skimage", "scikit-image"),
          Map.entry("cv2", "opencv"),
          Map.entry("distutils", "setuptools"),
          Map.entry("PIL", "pillow"),
          Map.entry("yaml", "pyyaml"),
          Map.entry("bs4", "beautifulsoup4"),
          Map.entry("dateutil", "python-dateutil"),
          Map.entry("torch", "pytorch"),
          Map.entry("osgeo", "gdal"),
          Map.entry("grpc", "grpcio"),
          Map.entry("matplotlib", "matplotlib-base"));

  /** Many packages put their modules under each of these. */
  private static final Set<String> SHARED_NAMES =
      Set.of(
          "google",
          "azure",
          "databricks",
          "snowflake",
          "opentelemetry",
          "zope",
          "ruamel",
          "jaraco",
          "backports",
          "sphinxcontrib",
          "mpl_toolkits",
          "nvidia");

  private FailureExplainer() {}

  /**
   * The report with the executor's own error first, no JVM frames, and a remedy if one is known.
   * What the cluster lacks may be in the notebook's {@code folder}.
   */
  public static String of(String report, String rError, Path folder) {
    if (!rError.isEmpty() && R_FAILURE.matcher(report).find()) {
      return ("On an executor:\n" + rError.strip() + "\n" + remedy(rError)).strip();
    }
    List<String> lines = report.lines().collect(toList());
    int start =
        IntStream.range(0, lines.size())
            .filter(i -> lines.get(i).endsWith("Traceback (most recent call last):"))
            .findFirst()
            .orElse(-1);
    String cause =
        start < 0
            ? ColumnTypes.explain(report).orElseGet(() -> withoutFrames(lines))
            : pythons(lines.subList(start + 1, lines.size()));
    if (R_DEATH.matcher(report).find() && !report.contains("Execution halted")) {
      return "R crashed or was killed on an executor, and left no error or call stack. There is no sign that memory ran out. Native code may have aborted, or the function may have called quit().\n"
          // What follows these words is the output of all earlier tasks on that executor too.
          + cause.replaceFirst("(?s)\\s*R worker produced errors:.*", "");
    }
    LocalFiles local = new LocalFiles(folder);
    Matcher module = MISSING.matcher(cause);
    Optional<String> ofLocalFile =
        module.find() ? local.remedyForModule(module.group(1)) : local.remedyForData(cause);
    return (cause + "\n" + ofLocalFile.orElseGet(() -> remedy(cause))).strip();
  }

  /** Above all what to add to the environment. Nothing where no remedy is known. */
  public static String remedy(String error) {
    Matcher module = MISSING.matcher(error);
    Matcher library = MISSING_IN_R.matcher(error);
    if (library.find()) {
      return "To install it now, run: install.packages(\""
          + library.group(1)
          + "\")\nTo keep it, add "
          + RPackage.condaName(library.group(1))
          + " to the environment's dependencies.";
    }
    if (!module.find()) {
      return Remedies.of(error);
    }
    if (module.group(1).contains(".") || SHARED_NAMES.contains(module.group(1))) {
      return "If a package has this module, install it with %conda install or %pip install. If it is your own, ship it with code=.";
    }
    String name = PACKAGES.getOrDefault(module.group(1), module.group(1));
    return "To install it now, run: %conda install "
        + name
        + "\nTo keep it, add "
        + name
        + " to the environment's dependencies. If the module is your own, ship it with code=.";
  }

  private static String pythons(List<String> lines) {
    List<String> kept =
        new ArrayList<>(List.of("On an executor:", "Traceback (most recent call last):"));
    boolean sparks = false;
    for (String line : lines) {
      if (JVM_FRAME.matcher(line).matches()) {
        break;
      }
      sparks = line.startsWith("    ") ? sparks : SPARKS_FRAME.matcher(line).matches();
      if (!sparks) {
        kept.add(line);
      }
    }
    return String.join("\n", kept).strip();
  }

  private static String withoutFrames(List<String> lines) {
    return lines.stream()
        .filter(
            line ->
                !line.isBlank()
                    && !JVM_FRAME.matcher(line).matches()
                    && !line.startsWith("An error occurred while calling "))
        .map(
            line ->
                line.replaceFirst(
                    "^org\\.apache\\.spark\\.[\\w.]*\\.(?=(Analysis|Parse)Exception: )|^(: |Error in \\w+ : (analysis|parse|illegal argument) error - )",
                    ""))
        .distinct()
        .collect(joining("\n"));
  }
}
