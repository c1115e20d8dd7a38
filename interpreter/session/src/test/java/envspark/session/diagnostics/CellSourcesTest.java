package envspark.session.diagnostics;

import static org.assertj.core.api.Assertions.assertThat;

import envspark.packer.support.Json;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class CellSourcesTest {
  @Test
  void onlyAKnownFrameWithNoLineGetsOne() {
    String bare = "  File \"<cell>\", line 2, in f\n";
    String rest = bare + "    given\n  File \"<other>\", line 1, in g\nError";

    assertThat(
            CellSources.addTo(
                bare + rest, Json.of(Map.of("<cell>", List.of("def f():\n", "  g('$1')\n")))))
        .isEqualTo(bare + "    g('$1')\n" + rest);
  }
}
