package envspark.session.diagnostics;

import static org.assertj.core.api.Assertions.assertThat;

import envspark.launch.protocol.Replies;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class NodeComparisonTest {
  private final Replies.Machines olderNodes =
      new Replies.Machines(
          Map.of("architecture", "x86_64", "glibc", "2.36"),
          List.of(Map.of("architecture", "x86_64", "glibc", "2.17")));

  @Test
  void anOlderGlibcIsAFaultUntilTheEnvironmentIsSolvedForIt() {
    assertThat(new NodeComparison(olderNodes, "", "linux-64").faults)
        .singleElement()
        .asString()
        .contains("this machine's 2.36", "glibc=2.17");
    assertThat(new NodeComparison(olderNodes, "2.28", "linux-64").faults)
        .singleElement()
        .asString()
        .contains("the environment's 2.28");
    assertThat(new NodeComparison(olderNodes, "2.17", "linux-64").faults).isEmpty();
  }

  @Test
  void anotherCpuIsAFaultUntilTheEnvironmentIsForIt() {
    Map<String, String> arm = Map.of("architecture", "aarch64", "glibc", "2.36");
    Replies.Machines armNodes = new Replies.Machines(olderNodes.driver, List.of(arm));

    assertThat(new NodeComparison(armNodes, "", "linux-64").faults)
        .singleElement()
        .asString()
        .contains("Put platform=linux-aarch64 on the env cell");
    assertThat(new NodeComparison(armNodes, "", "linux-aarch64").faults).isEmpty();
    assertThat(new NodeComparison(armNodes, "", "").firstPlatform).isEqualTo("linux-aarch64");
    assertThat(
            new NodeComparison(
                    new Replies.Machines(arm, List.of(arm, olderNodes.driver)), "", "linux-64")
                .faults)
        .singleElement()
        .asString()
        .contains("nodeLabelExpression");
  }
}
