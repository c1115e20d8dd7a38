package envspark.jupyter;

import com.fasterxml.jackson.databind.JsonNode;
import envspark.packer.support.EnvsparkException;
import envspark.session.api.Cell;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Reads one notebook's cells, in the order in which they run. This is where the syntax of other
 * tools becomes envspark's own cells, so a session knows nothing of it.
 */
public final class CellReader {
  private static final Pattern LOADS_SPARKLYR =
      Pattern.compile(
          "(?m)^[^#\\n]*?(\\b(library|require|p_load)\\([^)#]*\\bsparklyr\\b|\\bspark_connect\\()");

  private static final Pattern STARTS_SPARKR =
      Pattern.compile("(?m)^[^#\\n]*?\\bsparkR\\.(session|init)\\(");

  private final Cell.Kind plain;
  private final Databricks databricks;
  private final Sparkmagic sparkmagic;

  /** Whether a cell has used the application since it was last stopped. */
  private boolean sparkIsUsed;

  private CellReader(Cell.Kind plain, Databricks databricks) {
    this.plain = plain;
    this.databricks = databricks;
    sparkmagic = new Sparkmagic(plain);
  }

  /** For a kernel, which is sent cells without their notebook. */
  static CellReader of(PlainLanguage language) {
    return new CellReader(language.kind, Databricks.UNKNOWN_ORIGIN);
  }

  /** For a notebook's file, whose metadata names the language of its plain cells. */
  public static CellReader of(JsonNode notebook) {
    JsonNode metadata = notebook.path("metadata");
    Optional<PlainLanguage> own = PlainLanguage.ofOwnKernel(metadata);
    if (own.isPresent()) {
      return of(own.get());
    }
    List<String> code = Ipynb.codeOf(notebook);
    boolean sparklyr = code.stream().anyMatch(text -> LOADS_SPARKLYR.matcher(text).find());
    Cell.Kind r = sparklyr ? Cell.Kind.SPARKLYR : Cell.Kind.R;
    Map<String, Cell.Kind> kinds =
        Map.of("r", r, "sparkr", r, "scala", Cell.Kind.SCALA, "sql", Cell.Kind.SQL);
    // sparkmagic's kernels leave the kernelspec's language empty, and some call it Python.
    String language =
        Stream.of(
                metadata.path(Databricks.METADATA).path("language"),
                metadata.at("/language_info/name"),
                metadata.at("/kernelspec/language"),
                metadata.at("/kernelspec/name"))
            .map(name -> name.asText("").toLowerCase(Locale.ROOT))
            .filter(name -> !name.isEmpty())
            .findFirst()
            .orElse("")
            .replaceFirst("^(ir|sparkrkernel)$", "r")
            .replaceFirst("^sparkkernel$", "scala");
    return new CellReader(
        kinds.getOrDefault(language, Cell.Kind.PYSPARK),
        metadata.has(Databricks.METADATA) ? Databricks.export(r, code) : Databricks.UNKNOWN_ORIGIN);
  }

  /** The kind of a cell that has no magic. */
  public Cell.Kind plain() {
    return plain;
  }

  Databricks databricks() {
    return databricks;
  }

  /** A cell that is in envspark's own syntax, or plain. */
  public Cell readOwn(String text) {
    return CellMagics.parse(text, plain);
  }

  /** The cells that a {@code text} stands for. What is left out of it goes to {@code notices}. */
  List<Cell> read(String text, Consumer<String> notices) {
    List<Cell> cells =
        sparkmagic
            .translate(text, sparkIsUsed, notices)
            .or(() -> databricks.translate(text))
            .orElseGet(() -> List.of(Sparkmagic.withoutLivyMagics(readOwn(text))));
    for (Cell cell : cells) {
      databricks.refuseUtilities(cell);
      if (!text.stripLeading().startsWith("%%")) {
        refuseOtherRLibrary(cell);
      }
      if (cell.isCommand()) {
        sparkIsUsed &= !cell.body().strip().equals("stop");
      } else if (cell.kind() != Cell.Kind.ENV && cell.kind() != Cell.Kind.SESSION) {
        sparkIsUsed |= !Sparkmagic.isLocal(cell);
      }
    }
    return cells;
  }

  /** Each library has an R process of its own, in which the other would start a second Spark. */
  private static void refuseOtherRLibrary(Cell cell) {
    if (cell.kind() == Cell.Kind.R && LOADS_SPARKLYR.matcher(cell.body()).find()) {
      throw new EnvsparkException(
          "This cell loads sparklyr, and would run with SparkR. Start it and its like with %%sparklyr, or choose the kernel 'envspark (sparklyr)'.");
    } else if (cell.kind() == Cell.Kind.SPARKLYR && STARTS_SPARKR.matcher(cell.body()).find()) {
      throw new EnvsparkException(
          "This cell starts SparkR, in a notebook that uses sparklyr. Start each of SparkR's cells with %%r.");
    }
  }
}
