package envspark.jupyter;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import envspark.session.api.Cell;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CellMagicsTest {
  @ParameterizedTest
  @ValueSource(
      strings = {
        "(file=\"my env.yml\", slim)",
        " file=\"my env.yml\" slim",
        " file = \"my env.yml\", slim "
      })
  void jupytersOptionsComeWithOrWithoutBrackets(String options) {
    assertThat(CellMagics.parse("%%envspark.env" + options + "\r\n# body"))
        .isEqualTo(Cell.of(Cell.Kind.ENV, Map.of("file", "my env.yml", "slim", "slim"), "# body"));
  }

  @Test
  void otherCellMagicsAreIpythons() {
    assertThat(CellMagics.parse("%%ruby\n1").kind()).isEqualTo(Cell.Kind.PYSPARK);
    assertThat(CellMagics.parse("%%envspark.session status").body()).isEqualTo("status");
    assertThatThrownBy(() -> CellMagics.parse("%%envspark.evn\n"))
        .hasMessageContaining("Did you mean 'envspark.env'?");
  }

  @Test
  void zeppelinsSpellingAndCommentsAboveWork() {
    assertThat(CellMagics.parse("# my packages\n\n%envspark.env\na: b"))
        .isEqualTo(Cell.of(Cell.Kind.ENV, Map.of(), "a: b"));
    assertThat(CellMagics.parse("%envspark\nx = 1"))
        .isEqualTo(Cell.of(Cell.Kind.PYSPARK, Map.of(), "x = 1"));
    assertThat(CellMagics.parse("%%sql?").kind()).isEqualTo(Cell.Kind.PYSPARK);
    assertThat(CellMagics.parse("%sql select 1").kind()).isEqualTo(Cell.Kind.PYSPARK);
    assertThat(CellMagics.parse("%%envspark.session stauts").body()).isEqualTo("stauts");
    assertThatThrownBy(() -> CellMagics.parse("%envspark.env\na: b\n\n%envspark\nx = 1"))
        .hasMessageContaining("%envspark starts a new cell");
    assertThat(CellMagics.completing("%%s")).containsExactly("%%scala", "%%sparklyr", "%%sql");
  }
}
