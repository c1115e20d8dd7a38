package envspark.cli;

import static org.assertj.core.api.Assertions.assertThat;

import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class JupyterNotebookTest {
  @ParameterizedTest
  @CsvSource({
    "3, 3, 3",
    "-1.5e3, -1.5e3, -1.5e3",
    "TRUE, True, TRUE",
    "None, None, NULL",
    "007, \"007\", \"007\"",
    "1+1, \"1+1\", \"1+1\"",
    "2027-01-01, \"2027-01-01\", \"2027-01-01\""
  })
  void aValueHasTheTypeThatItLooksLike(String value, String python, String r) {
    assertThat(JupyterNotebook.literal(value, false, false)).isEqualTo(python);
    assertThat(JupyterNotebook.literal(value, false, true)).isEqualTo(r);
  }

  @Property(seed = "18", tries = 200)
  void anyTextIsOneStringOnOneLine(@ForAll String value) {
    assertThat(JupyterNotebook.literal(value, true, false))
        .matches("\"([ !#-\\[\\]-~]|\\\\u\\p{XDigit}{4}|\\\\U\\p{XDigit}{8})*\"");
  }
}
