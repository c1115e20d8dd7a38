package envspark.driver.sql;

import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class VariableCheckTest {
  @ParameterizedTest
  @ValueSource(
      strings = {
        "select ${x}",
        "select '${x}'",
        "select ${hivevar:x}",
        "select '--', ${x}",
        "select /*+ ${x} */ 1"
      })
  void aVariableWithNoValueIsRefusedByName(String sql) {
    assertThatThrownBy(() -> VariableCheck.check(sql, "known"::equals))
        .hasMessageContaining("SET x=");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "select ${known}",
        "select ${spark:known}",
        "select 1 -- ${x}",
        "select /* ${x} */ 1",
        "select '${env:X}'"
      })
  void othersPass(String sql) {
    assertThatCode(() -> VariableCheck.check(sql, "known"::equals)).doesNotThrowAnyException();
  }
}
