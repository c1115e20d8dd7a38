package envspark.session.state;

import static org.assertj.core.api.Assertions.assertThat;

import envspark.launch.workspace.Contents;
import envspark.packer.model.CondaPackage;
import envspark.packer.model.Lock;
import envspark.packer.model.PipPackage;
import envspark.session.state.ChangePlan.Trait;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** The changes that {@code ChangesTest} cannot spell as a cell. */
class ChangePlanTest {
  private static final Set<Trait> YARN = Set.of(Trait.USED);
  private static final Set<Trait> LOCAL = Set.of(Trait.USED, Trait.EXECUTORS_INHERIT_VARIABLES);
  private static final Lock LOCK =
      Lock.of(
          "linux-64",
          List.of(CondaPackage.of("https://example.org/noarch/six-1-0.conda", "").orElseThrow()),
          List.of(),
          Map.of());
  private static final Contents RUNNING = contents(LOCK, false, "4", List.of("a.zip"), Set.of());

  private static Contents contents(
      Lock lock, boolean slim, String spark, List<String> code, Set<String> variables) {
    return Contents.of(lock.hash(), Optional.of(lock), slim, false, spark, code, variables);
  }

  private static Lock withPip(String name) {
    return Lock.of(
        "linux-64",
        LOCK.conda(),
        List.of(PipPackage.of(name, "https://example.org/" + name + "-2.tar.gz", "")),
        Map.of());
  }

  private static ChangePlan plan(Set<Trait> application, Contents wanted) {
    return new ChangePlan(RUNNING, wanted, Set.of(), List.of(), application);
  }

  static Stream<Arguments> obstacles() {
    return Stream.of(
        Arguments.of("Spark 4 -> 3", contents(LOCK, false, "3", RUNNING.code(), Set.of())),
        Arguments.of(
            "the variables have changed",
            contents(LOCK.withVariables(Map.of("A", "1")), false, "4", RUNNING.code(), Set.of())),
        Arguments.of(
            "the environment has changed",
            Contents.of("other", Optional.empty(), false, false, "4", RUNNING.code(), Set.of())));
  }

  @ParameterizedTest
  @MethodSource("obstacles")
  void whatProcessesCannotFollowNeedsARestart(String why, Contents wanted) {
    ChangePlan plan = plan(YARN, wanted);
    assertThat(plan.action()).isEqualTo(ChangePlan.Action.RESTART);
    assertThat(plan.describeObstacles()).isEqualTo(why);
    assertThat(plan.keepsApplication()).isEqualTo(!why.startsWith("Spark"));
  }

  @Test
  void editedCodeIsShipped() {
    assertThat(plan(YARN, RUNNING).describeShipment()).isEmpty();
    ChangePlan plan = plan(YARN, contents(LOCK, false, "4", List.of("b.zip"), Set.of()));
    assertThat(plan.action()).isEqualTo(ChangePlan.Action.LIVE);
    assertThat(plan.describeShipment()).isEqualTo("shipped the edited code");
  }

  @Test
  void onlyLocalExecutorsCannotGetANewPackagesVariables() {
    Contents wanted = contents(withPip("gdal"), false, "4", RUNNING.code(), Set.of("GDAL_DATA"));
    assertThat(plan(YARN, wanted).action()).isEqualTo(ChangePlan.Action.LIVE);
    assertThat(plan(LOCAL, wanted).describeObstacles()).isEqualTo("the packages change GDAL_DATA");
  }
}
