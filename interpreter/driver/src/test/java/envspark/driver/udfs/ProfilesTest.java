package envspark.driver.udfs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import envspark.driver.support.TaskReport;
import envspark.launch.protocol.ToDriver;
import org.junit.jupiter.api.Test;

class ProfilesTest {
  private final Profiles profiles = new Profiles();

  private void report(int task, String work, String lines) {
    profiles.read(new TaskReport("profile", 0, task, 0, work), lines.getBytes(UTF_8));
  }

  @Test
  void theTasksOfTheCellAreSummedAndTheCostliestComesFirst() {
    profiles.beginCell(new ToDriver.BeginCell(3, true, false));
    report(1, "3", "0.5\t2.0\t10\tfit (model.py:3)\n1.5\t1.5\t2000\tparse\n");
    report(2, "3", "2.0\t3.0\t5\tfit (model.py:3)\n");
    report(3, "2", "99\t99\t1\tof an earlier cell\n");

    assertThat(profiles.take().lines().map(line -> line.strip().replaceAll(" +", " ")))
        .containsExactly(
            "The costliest functions on executors, summed over 2 tasks:",
            "own s total s calls function",
            "2.50 5.00 15 fit (model.py:3)",
            "1.50 1.50 2,000 parse");
  }

  @Test
  void aCellThatHasNotAskedShowsNone() {
    profiles.beginCell(new ToDriver.BeginCell(3, false, false));
    report(1, "3", "1\t1\t1\tfit\n");
    assertThat(profiles.take()).isEmpty();
  }
}
