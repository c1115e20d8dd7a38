package envspark.jupyter;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import envspark.packer.support.Json;
import envspark.session.api.Cell;
import java.util.Arrays;
import java.util.Optional;

/** The language of the cells that have no magic. Each has a kernel of its own. */
public enum PlainLanguage {
  PYTHON(Cell.Kind.PYSPARK, "envspark", "envspark", "python"),
  R(Cell.Kind.R, "envspark-r", "envspark (SparkR)", "R"),
  SPARKLYR(Cell.Kind.SPARKLYR, "envspark-sparklyr", "envspark (sparklyr)", "R"),
  SCALA(Cell.Kind.SCALA, "envspark-scala", "envspark (Scala)", "scala");

  final Cell.Kind kind;
  public final String kernelName;
  private final String displayName;
  private final String language;

  PlainLanguage(Cell.Kind kind, String kernelName, String displayName, String language) {
    this.kind = kind;
    this.kernelName = kernelName;
    this.displayName = displayName;
    this.language = language;
  }

  /** Empty unless a notebook with this {@code metadata} has one of envspark's kernels. */
  static Optional<PlainLanguage> ofOwnKernel(JsonNode metadata) {
    String name = metadata.at("/kernelspec/name").asText();
    return Arrays.stream(values()).filter(one -> one.kernelName.equals(name)).findAny();
  }

  /** SQL has no kernel, so its cells get a magic in Python's. */
  static PlainLanguage nearest(Cell.Kind kind) {
    return Arrays.stream(values()).filter(one -> one.kind == kind).findAny().orElse(PYTHON);
  }

  /** What a kernel.json and a notebook's kernelspec have in common. */
  public ObjectNode kernelSpec() {
    return Json.object().put("display_name", displayName).put("language", language);
  }

  /** Tells clients how to highlight and export the cells. */
  ObjectNode languageInfo() {
    ObjectNode info = Json.object().put("name", language);
    if (this == PYTHON) {
      info.putObject("codemirror_mode").put("name", "ipython").put("version", 3);
      return info.put("version", "3")
          .put("mimetype", "text/x-python")
          .put("file_extension", ".py")
          .put("pygments_lexer", "ipython3")
          .put("nbconvert_exporter", "python");
    }
    boolean scala = this == SCALA;
    return info.put("version", "")
        .put("mimetype", scala ? "text/x-scala" : "text/x-r-source")
        .put("file_extension", scala ? ".scala" : ".r")
        .put("pygments_lexer", scala ? "scala" : "r")
        .put("codemirror_mode", scala ? "text/x-scala" : "r");
  }
}
