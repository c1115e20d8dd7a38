package envspark.session.sql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import envspark.session.process.Json;
import java.util.List;
import java.util.Optional;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

class ScriptTest {
  private static List<String> split(String text) {
    return Script.statements(text, form -> form.path("default"), name -> Optional.empty());
  }

  private static List<String> filled(String text, Object value) {
    return Script.statements(
        text,
        form -> Json.of(value),
        name -> Optional.of(value.toString()).filter(unused -> name.equals("known")));
  }

  @Test
  void semicolonsEndStatementsExceptInQuotesCommentsAndBlocks() {
    assertThat(
            split(
                "select ';', \"\\\";\", `;`, r'\\'; -- it's; a remark\n;select /*+ HINT */ 1 /* ; /* ; */ ; */;\n-- end"))
        .containsExactly("select ';', \"\\\";\", `;`, r'\\'", "select /*+ HINT */ 1");
    assertThat(split("select 1; BEGIN select 2; END"))
        .containsExactly("select 1", "BEGIN select 2; END");
    assertThatThrownBy(() -> split("select 1;\nselect 'a")).hasMessageContaining("line 2");
  }

  @Test
  void formsTakeTheirDefaultsAndSparksOwnVariablesStay() {
    assertThat(
            split(
                "select ${checkbox:c=a|b,a|b|c} from t where ${w=x > 1} and m = '${m=s,s(Single)|d}' and h = '${env:HOME}' -- ${no}"))
        .containsExactly("select a,b from t where x > 1 and m = 's' and h = '${env:HOME}'");
  }

  @Test
  void whatAReaderTypesStaysAValue() {
    assertThat(filled("select '${a}', ${b=1}", "O'Brien; ${env:KEY}"))
        .containsExactly("select 'O\\'Brien; \\u0024{env:KEY}', 'O\\'Brien; \\u0024{env:KEY}'");
    assertThat(filled("select ${a=1} from `${b}`", "t.x")).containsExactly("select t.x from `t.x`");
    assertThat(filled("select {known}, '{unknown}'", 2.5))
        .containsExactly("select 2.5, '{unknown}'");
  }

  @Property(seed = "10", tries = 500)
  void noValueAddsAStatementOrLeavesItsQuotes(
      @ForAll
          @net.jqwik.api.constraints.Chars({
            '\'', '"', '\\', ';', '-', '/', '*', '$', '{', '}', 'a', '\n'
          })
          String value) {
    List<String> statements = filled("select '${a}', \"${a}\", ${a=1} from t", value);

    assertThat(statements).hasSize(1);
    assertThat(
            statements
                .get(0)
                .replaceAll("(?s)\\\\.", "")
                .replaceAll("'[^']*'|\"[^\"]*\"|\\ba+\\b", "V"))
        .isEqualTo("select V, V, V from t");
  }
}
