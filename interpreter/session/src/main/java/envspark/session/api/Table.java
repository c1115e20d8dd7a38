package envspark.session.api;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toList;

import com.fasterxml.jackson.databind.JsonNode;
import envspark.packer.support.Json;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.commons.text.StringEscapeUtils;

/**
 * A table in a MIME bundle: {@code columns}, {@code rows} of text or null, and whether there are
 * {@code more} rows.
 */
public final class Table {
  public static final String MIME = "application/vnd.envspark.table+json";

  private static final int WIDEST_PADDING = 60;

  public final List<String> columns;

  /**
   * Each cell on one line: tabs, line ends and other control characters are spelt out. A missing
   * value is {@code null}, so that word as text is in quotes.
   */
  public final List<List<String>> rows = new ArrayList<>();

  /** Says that rows were left out; otherwise empty. */
  public final String notice;

  public Table(JsonNode table) {
    columns = Json.strings(table.path("columns")).stream().map(Table::spellOut).collect(toList());
    table.path("rows").forEach(row -> rows.add(cells(row)));
    notice =
        table.path("more").asBoolean()
            ? "Only the first " + rows.size() + " rows are shown. Pass limit= for more."
            : "";
  }

  private static List<String> cells(JsonNode row) {
    List<String> cells = new ArrayList<>();
    row.forEach(
        cell ->
            cells.add(
                cell.isNull()
                    ? "null"
                    : cell.asText().equals("null") ? "'null'" : spellOut(cell.asText())));
    return cells;
  }

  private static String spellOut(String cell) {
    StringBuilder line = new StringBuilder();
    for (int i = 0; i < cell.length(); i++) {
      char c = cell.charAt(i);
      int named = "\t\n\r".indexOf(c);
      line.append(
          named >= 0
              ? "\\" + "tnr".charAt(named)
              : Character.isISOControl(c) ? String.format("\\x%02x", (int) c) : c);
    }
    return line.toString();
  }

  public String toText() {
    int[] widths = new int[columns.size()];
    List<List<String>> all = new ArrayList<>(List.of(columns));
    all.addAll(rows);
    all.forEach(
        row ->
            Arrays.setAll(
                widths, i -> Math.max(widths[i], Math.min(WIDEST_PADDING, row.get(i).length()))));
    Stream<String> lines =
        all.stream()
            .map(
                row ->
                    IntStream.range(0, widths.length)
                        .mapToObj(
                            i ->
                                row.get(i)
                                    + " ".repeat(Math.max(0, widths[i] - row.get(i).length())))
                        .collect(joining("  "))
                        .stripTrailing());
    return lines.collect(joining("\n")) + (notice.isEmpty() ? "" : "\n" + notice);
  }

  public String toHtml() {
    return "<table><thead>"
        + htmlRow("th", columns)
        + "</thead><tbody>"
        + rows.stream().map(row -> htmlRow("td", row)).collect(joining())
        + "</tbody></table>"
        + (notice.isEmpty() ? "" : "<p><small>" + notice + "</small></p>");
  }

  private static String htmlRow(String tag, List<String> cells) {
    // The class keeps Jupyter from typesetting what lies between two $ signs.
    return cells.stream()
        .map(cell -> "<" + tag + " class=\"tex2jax_ignore\">" + escapeHtml(cell) + "</" + tag + ">")
        .collect(joining("", "<tr>", "</tr>\n"));
  }

  public static String escapeHtml(String text) {
    return StringEscapeUtils.escapeHtml4(text);
  }
}
