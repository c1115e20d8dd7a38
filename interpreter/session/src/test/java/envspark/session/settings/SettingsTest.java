package envspark.session.settings;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

class SettingsTest {
  @Test
  void defaults() {
    Settings settings = new Settings(Map.of());

    assertThat(settings.rows()).isEqualTo(1000);
    assertThat(settings.uiUrl()).isEmpty();
    assertThat(settings.interpolates()).isFalse();
  }

  @Test
  void linesAreReadAsInSparkDefaults() {
    assertThat(
            Settings.parse(
                "# remark\r\n  spark.a  1 2\r\n\r\nspark.b=x=y\nspark.c = \nenvspark.rows 5"))
        .isEqualTo(Map.of("spark.a", "1 2", "spark.b", "x=y", "spark.c", "", "envspark.rows", "5"));
  }

  @Test
  void allMistakesAreNamedAtOnce() {
    assertThatThrownBy(
            () ->
                Settings.parse(
                    "envspark.row 5\nenvspark.rows many\nexecutor.memory 1g\nspark.a\nrestrat\nspark.envspark.stor /a"))
        .hasMessageContainingAll(
            "Line 1",
            "Did you mean 'envspark.rows'?",
            "Line 2",
            "'many'",
            "Line 3",
            "Line 4",
            "no value",
            "Did you mean 'restart'?",
            "Did you mean 'spark.envspark.store'?");
  }

  @Test
  void everySettingInTheReferenceWorksInACell() throws IOException {
    String page =
        Files.readString(Path.of(System.getProperty("envspark.checkout"), "docs/reference.md"));
    String table = page.replaceFirst("(?s).*\n## Settings\n(.*?)\n## .*", "$1");
    List<String> keys =
        Pattern.compile("(?m)^\\| `(\\S+)`")
            .matcher(table)
            .results()
            .map(row -> row.group(1))
            .toList();

    assertThat(keys).contains("envspark.rows", "spark.envspark.shareClasses");
    for (String key : keys) {
      assertThat(List.of("false", "20", "https://example.org"))
          .as(key)
          .anySatisfy(
              value ->
                  assertThatCode(() -> Settings.parse(key + " " + value))
                      .doesNotThrowAnyException());
    }
  }

  @Test
  void aMistypedCommandGetsTheNearOneAndAllOthers() {
    assertThatThrownBy(() -> Settings.parse("stauts"))
        .hasMessageContainingAll("Did you mean 'status'?", "doctor, logs, restart, status, stop");
  }
}
