package envspark.compat;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.verifyNoInteractions;
import static org.mockito.Mockito.when;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.sql.catalyst.parser.ParserInterface;
import org.apache.spark.sql.types.DataTypes;
import org.junit.jupiter.api.Test;

class ParserHookTest {
  private final ParserInterface spark = mock(ParserInterface.class);

  @Test
  void theListenerHearsFirstAndSparkAnswers() throws Exception {
    when(spark.parseDataType("int")).thenReturn(DataTypes.IntegerType);
    List<String> heard = new ArrayList<>();
    ParserInterface hooked =
        ParserHook.before(spark, (method, text) -> heard.add(method + " " + text));
    assertThat(hooked.parseDataType("int")).isSameAs(DataTypes.IntegerType);
    assertThat(heard).containsExactly("parseDataType int");
  }

  @Test
  void theListenerCanRefuse() {
    ParserInterface hooked =
        ParserHook.before(
            spark,
            (method, text) -> {
              throw new IllegalArgumentException("no");
            });
    assertThatThrownBy(() -> hooked.parsePlan("select 1")).hasMessage("no");
    verifyNoInteractions(spark);
  }

  @Test
  void anErrorThatSparkDoesNotDeclareIsNotWrapped() throws Exception {
    IOException undeclared = new IOException("x is not bound");
    when(spark.parsePlan("select :x")).thenAnswer(call -> Reflection.rethrow(undeclared));
    assertThatThrownBy(() -> ParserHook.before(spark, (method, text) -> {}).parsePlan("select :x"))
        .isSameAs(undeclared);
  }
}
