package envspark.e2e;

import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;
import java.util.stream.Stream;

/** Chromium, driven by a script through Playwright. */
final class Browser {
  private static Path modules;

  private Browser() {}

  /** Runs a script of the tests' resources. Its first argument is the browser. */
  static Run run(String script, Object... arguments) throws Exception {
    String chromium = World.systemPart("command -v chromium || command -v chromium-browser");
    Map<String, String> variables = World.variables();
    variables.put("NODE_PATH", modules().toString());
    return Run.of(
            variables,
            Stream.concat(
                    Stream.of("env", "node", World.resource(script), chromium),
                    Arrays.stream(arguments))
                .toArray())
        .succeeds();
  }

  /** With the libraries that Altair's charts would fetch from a CDN. */
  private static synchronized Path modules() throws Exception {
    if (modules == null) {
      Path folder = World.folder();
      Run.of(
              World.variables(),
              World.systemPart("command -v npm"),
              "install",
              "--prefix",
              folder,
              "--no-audit",
              "--no-fund",
              "--legacy-peer-deps",
              "playwright-core@1.64.1",
              "vega@6.3.0",
              "vega-lite@6.5.0",
              "vega-embed@7.4.0")
          .succeeds();
      modules = folder.resolve("node_modules");
    }
    return modules;
  }
}
