package envspark.driver.status;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.IntStream;
import org.apache.spark.scheduler.cluster.ExecutorInfo;
import org.junit.jupiter.api.Test;

class OverviewTest {
  private static String executors(int count) {
    return Overview.executors(
        IntStream.range(0, count).mapToObj(i -> new ExecutorInfo("n" + i / 2, 4, null)).toList(),
        "8g of memory each");
  }

  @Test
  void executorsTakeOneShortLine() {
    assertThat(executors(0)).isEqualTo("none now");
    assertThat(executors(3)).isEqualTo("3 on n0, n1, with 12 cores in all and 8g of memory each");
    assertThat(executors(200))
        .isEqualTo("200 on 100 hosts, with 800 cores in all and 8g of memory each");
  }

  @Test
  void aLongListIsCut() {
    assertThat(Overview.section("jobs", List.of())).containsExactly("jobs         none");
    assertThat(Overview.section("jobs", List.of("a", "b", "c", "d", "e")))
        .containsExactly(
            "jobs         a", "             b", "             c", "             and 2 more");
  }
}
