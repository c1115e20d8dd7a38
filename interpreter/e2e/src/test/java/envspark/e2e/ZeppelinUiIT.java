package envspark.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/**
 * What Zeppelin 0.12's default UI can show: the messages that it handles, and results as it draws
 * them.
 */
class ZeppelinUiIT {
  private static String fetch(URI uri) throws Exception {
    HttpResponse<String> response =
        HttpClient.newHttpClient()
            .send(HttpRequest.newBuilder(uri).build(), HttpResponse.BodyHandlers.ofString());
    assertThat(response.statusCode()).as(uri.toString()).isEqualTo(200);
    return response.body();
  }

  @Test
  void aNewNoteShowsItsStagesLinksToItsJobAndGivesUpItsApplicationInTheTrash() throws Exception {
    try (Note note = new Note(Zeppelin.shared());
        Page page = new Page(note)) {
      // A variable makes it an environment that no other test has built.
      String env = note.start("%envspark.env\n" + World.PYTHON_ONLY + "\nvariables: {NEW: note}");
      note.result(env).succeeds();
      // Otherwise Spark might be up before the next paragraph waits for it.
      note.ok("%envspark.session\nstop");
      String job = note.start("%envspark\nsc.range(1).count(), sc.applicationId");
      Note.Result result = note.result(job).succeeds();

      assertThat(page.all("PARAS_INFO", env, "/infos/jobUrl/label"))
          .extracting(JsonNode::asText)
          .anyMatch(label -> label.startsWith("Installing"))
          .contains("Packing");
      assertThat(note.result(env).paragraph().path("runtimeInfos")).isEmpty();
      assertThat(page.all("PARAS_INFO", job, "/infos/jobUrl/tooltip"))
          .extracting(JsonNode::asText)
          .anyMatch(text -> text.matches("Waiting for YARN: application_.* in queue .*"));
      assertThat(page.all("PROGRESS", job, "/progress").stream().map(JsonNode::asInt).distinct())
          .hasSizeGreaterThan(3);

      String id = World.find("application_\\w+", result.text());
      URI link = URI.create(result.paragraph().at("/runtimeInfos/jobUrl/values/0/jobUrl").asText());
      assertThat(link.toString())
          .isEqualTo(page.awaitJob(job))
          .startsWith(Cluster.shared().report(id).getTrackingUrl());
      String html = fetch(link);
      assertThat(html).contains("Details for Job 0");
      assertThat(fetch(link.resolve(World.find("href=\"([^\"]*/webui\\.css)", html))))
          .contains("font-size");
      assertThat(fetch(link.resolve(World.find("href=\"([^\"]*/environment/)\"", html))))
          .contains("Runtime Information");

      String manager = Cluster.shared().hadoop.get("yarn.resourcemanager.webapp.address");
      assertThat(fetch(URI.create("http://" + manager + "/cluster/apps"))).contains(id);

      String stream =
          note.start(
              "%envspark\nz.show(spark.readStream.format('rate').load().select('value'), 1)");
      await()
          .atMost(Duration.ofMinutes(2))
          .until(
              () ->
                  page.all("PARAS_INFO", stream, "/infos/jobUrl/label").stream()
                      .anyMatch(label -> label.asText().matches("Streaming: .* in all\\. \\d+")));
      note.cancel(stream);
      Note.Result rows = note.result(stream);
      assertThat(rows.of("TABLE")).singleElement().asString().matches("value\n\\d+\n");
      assertThat(rows.text())
          .contains("The stream was stopped after", "cancelled")
          .doesNotContain("socket.py");

      page.send("MOVE_NOTE_TO_TRASH", Map.of("id", note.id));
      Cluster.shared().awaitEnd(id);
    }
  }

  @Test
  void pythonsChartsAndRsWidgetsDraw() throws Exception {
    try (Note note = new Note(Zeppelin.shared())) {
      note.ok("%envspark.session\nspark.master local[1]");
      note.ok(
          "%envspark.env\nchannels: [conda-forge]\ndependencies: [python=3.13, plotly, altair, bokeh, pandas, r-base=4.5, r-dygraphs, r-knitr]");
      String plotly =
          "%envspark\nimport plotly.express as px\nfor title in 'one', '</script>':\n    px.bar(y=[1, 2], title=title).show()";
      // The second run of a paragraph is all that a saved note has.
      note.ok(plotly);
      List<String> results = new ArrayList<>(note.run(plotly).succeeds().of("HTML"));
      results.addAll(
          note.run(
                  "%envspark\nimport altair, pandas\naltair.Chart(pandas.DataFrame({'y': [1, 2]})).mark_bar().encode(y='y')")
              .succeeds()
              .of("HTML"));
      results.addAll(
          note.run(
                  "%envspark\nfrom bokeh.plotting import figure, output_notebook, show\noutput_notebook()\np = figure()\np.line([1, 2], [1, 2])\nshow(p)")
              .succeeds()
              .of("HTML"));
      results.addAll(
          note.run(
                  "%envspark\nfrom IPython.display import JSON, Markdown\ndisplay(Markdown('# Heading'), JSON({'a': float('nan')}))")
              .succeeds()
              .of("HTML"));
      Note.Result fromR =
          note.run(
                  """
                  %envspark.r
                  for (title in c('caf\\u00e9', 'second')) print(dygraphs::dygraph(nhtemp, main = title))
                  htmltools::tags$em('a <tag>')
                  knitr::kable(data.frame(piped = 1))
                  knitr::kable(data.frame(tagged = 1), 'html')
                  View(data.frame(id = c(1234567890123456, 1e15), items = I(list(1:3, '1, 2, 3'))))
                  """)
              .succeeds();
      results.addAll(fromR.of("HTML"));
      assertThat(fromR.of("TABLE"))
          .containsExactly(
              "id\titems\n1234567890123456\t[1, 2, 3]\n1000000000000000\t\"1, 2, 3\"\n");
      String bokeh = note.ok("%envspark\nimport bokeh\nprint(bokeh.__path__[0])").strip();

      Browser.run(
          "charts.js",
          World.write(
              World.folder().resolve("results.json"), World.JSON.writeValueAsString(results)),
          bokeh);

      assertThat(
              note.run(
                      "%envspark\nz.show(pandas.Series({2021: 5, 2022: 9}))\nz.show(pandas.Series([1, 9]).nlargest(1))\nz.show(pandas.Series([4]))")
                  .of("TABLE"))
          .containsExactly("\t0\n2021\t5\n2022\t9\n", "\t0\n1\t9\n", "0\n4\n");
    }
  }
}
