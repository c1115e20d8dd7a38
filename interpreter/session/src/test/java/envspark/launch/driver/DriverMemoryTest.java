package envspark.launch.driver;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import org.junit.jupiter.api.Test;

class DriverMemoryTest {
  private static final Instant NOW = Instant.ofEpochSecond(1_000_000);
  private static final String ERROR = "java.lang.OutOfMemoryError: Java heap space\n";

  private final DriverMemory memory = new DriverMemory(512, "", false);

  @Test
  void anErrorJustBeforeTheEndIsItsCauseHoweverLateThatIsAsked() {
    memory.read("ERROR Executor: Exception in task 0.0\n" + ERROR.substring(0, 15), NOW);
    memory.read(ERROR.substring(15), NOW);
    memory.ended(NOW.plusSeconds(2));

    assertThat(memory.explainEnd(NOW.plusSeconds(3600)))
        .contains("limited to 512 MiB", "spark.driver.memory 1g");
  }

  @Test
  void anErrorThatWasSurvivedIsNot() {
    memory.read(ERROR, NOW);

    assertThat(memory.explainEnd(NOW.plusSeconds(600))).isEmpty();
  }

  @Test
  void aLostResultIsPutDownToMemoryOnlyIfItsFetchSaysSo() {
    memory.read("Caused by: " + ERROR, NOW);
    memory.read("WARN BlockManager: Failed to fetch remote block taskresult_64 from\n", NOW);
    assertThat(memory.explainLostResult(NOW)).isEmpty();

    memory.read("Caused by: " + ERROR, NOW);
    assertThat(memory.explainLostResult(NOW)).endsWith("spark.driver.memory 1g");
    assertThat(memory.explainLostResult(NOW.plusSeconds(600))).isEmpty();
  }

  @Test
  void norIsAnExecutors() {
    memory.read("WARN TaskSetManager: Lost task 0.0 in stage 0.0 (TID 0): " + ERROR, NOW);

    assertThat(memory.explainEnd(NOW)).isEmpty();
  }

  @Test
  void norIsOneThatYarnHasQuoted() {
    memory.read("Last 4096 bytes of stderr :\n" + ERROR, NOW);
    memory.sparkEnded("YARN has it in state FAILED.", NOW);

    assertThat(memory.explainEnd(NOW)).isEmpty();
  }
}
