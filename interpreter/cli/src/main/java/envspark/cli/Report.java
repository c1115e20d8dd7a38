package envspark.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toList;

import com.fasterxml.jackson.databind.JsonNode;
import envspark.packer.support.Folders;
import envspark.packer.support.Surrogates;
import envspark.packer.support.UserFiles;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.Set;
import java.util.regex.Pattern;
import org.apache.commons.io.IOUtils;

/**
 * A notebook's run as one HTML page. It is made of the cells' text and of what this run has shown,
 * so nothing else that the notebook has saved, such as locks and forms' values, can get into it.
 */
final class Report {
  private static final Pattern PROSE = Pattern.compile("\\A\\s*%[\\w.]+(?:\\([^)]*\\))?[ \\t]*");

  private final Notebook notebook;

  /** By the cell's own node, since two cells can be equal. */
  private final IdentityHashMap<JsonNode, Transcript> transcripts = new IdentityHashMap<>();

  /** The cells that hold something to run. */
  private final Set<JsonNode> steps = Collections.newSetFromMap(new IdentityHashMap<>());

  private boolean succeeded;

  Report(Notebook notebook) throws IOException {
    this.notebook = notebook;
    notebook.steps().forEach(step -> steps.add(step.json));
  }

  void record(Notebook.Step step, Transcript transcript) {
    transcripts.put(step.json, transcript);
  }

  /** Until this is called, the page says that the run did not finish. */
  void markSucceeded() {
    succeeded = true;
  }

  void write(Path output) throws IOException {
    ReportHtml html =
        new ReportHtml(
            Folders.parent(notebook.file),
            transcripts.values().stream()
                .flatMap(transcript -> transcript.passwords().stream())
                .collect(toList()));
    String name = notebook.root.path("name").asText(notebook.file.getFileName().toString());
    StringBuilder page =
        new StringBuilder("<!DOCTYPE html>\n<html><head><meta charset=\"utf-8\">")
            .append("<meta name=\"viewport\" content=\"width=device-width\">")
            // Without an icon, a browser asks the page's server for one.
            .append("<link rel=\"icon\" href=\"data:,\">")
            .append(html.element("title", name))
            .append("<style>\n")
            .append(IOUtils.resourceToString("/envspark/cli/report.css", UTF_8))
            .append("</style></head><body>\n")
            .append(html.element("header", name))
            .append(succeeded ? "" : "<p class=\"error\">This run failed or was stopped.</p>\n");
    notebook.root.path("cells").forEach(cell -> page.append(section(cell(cell, html))));
    notebook.root.path("paragraphs").forEach(one -> page.append(section(paragraph(one, html))));
    UserFiles.write(output, Surrogates.replace(page.append("</body></html>\n").toString()));
  }

  private static String section(String content) {
    return content.isEmpty() ? "" : "<section>\n" + content + "</section>\n";
  }

  private String cell(JsonNode cell, ReportHtml html) {
    String source = ReportHtml.text(cell.path("source"));
    if (source.isBlank()) {
      return "";
    }
    switch (cell.path("cell_type").asText()) {
      case "code":
        return html.code(source) + results(cell, html);
      case "markdown":
        return html.markdown(source, cell.path("attachments"));
      default:
        return html.element("pre", source);
    }
  }

  private String paragraph(JsonNode paragraph, ReportHtml html) {
    String text = paragraph.path("text").asText("");
    if (text.isBlank() || !paragraph.at("/config/enabled").asBoolean(true)) {
      return "";
    }
    String title = paragraph.path("title").asText("");
    boolean titled = !title.isBlank() && paragraph.at("/config/title").asBoolean(true);
    return (titled ? html.element("h3", title) : "")
        + (steps.contains(paragraph)
            ? html.code(text) + results(paragraph, html)
            : html.markdown(PROSE.matcher(text).replaceFirst(""), paragraph.path("attachments")));
  }

  private String results(JsonNode cell, ReportHtml html) {
    Transcript transcript = transcripts.get(cell);
    if (transcript == null) {
      return "<p class=\"skipped\">Not run.</p>\n";
    }
    StringBuilder results = new StringBuilder();
    transcript.outputs().forEach(output -> results.append(html.output(output)));
    return results.toString();
  }
}
