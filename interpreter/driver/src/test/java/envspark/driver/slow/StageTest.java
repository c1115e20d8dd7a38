package envspark.driver.slow;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.apache.spark.SparkConf;
import org.junit.jupiter.api.Test;

class StageTest {
  private final List<Task> tasks = new ArrayList<>();
  private Stage stage = new Stage(3, 0, 0);

  /** When each executor, which has one core, is next free. */
  private long[] free = new long[2];

  private void run(int times, double seconds, long rows) {
    for (int i = 0; i < times; i++) {
      int core = 0;
      for (int other = 1; other < free.length; other++) {
        core = free[other] < free[core] ? other : core;
      }
      Task task = new Task();
      task.id = tasks.size();
      task.executor = "executor " + core;
      task.millis = Math.round(1000 * seconds);
      task.size = rows;
      task.launched = free[core];
      free[core] += task.millis;
      task.finished = free[core];
      tasks.add(task);
    }
  }

  private void group(long task, double seconds, long rows, long groups) {
    Map<String, ?> report =
        Map.of("seconds", seconds, "rows", rows, "key", "('a\nb',)", "groups", groups);
    stage.reported(new Group(task, new ObjectMapper().valueToTree(report)));
  }

  /** Judges the stage, and begins the next. */
  private String verdict() {
    tasks.stream()
        .sorted(Comparator.comparingLong(task -> task.finished))
        .forEach(stage::succeeded);
    Resources resources = new Resources(new SparkConf(false));
    resources.has(free.length, free.length);
    List<String> texts = stage.judge(resources).stream().map(found -> found.note.text).toList();
    tasks.clear();
    Arrays.fill(free, 0);
    stage = new Stage(3, 0, 0);
    return String.join("\n", texts);
  }

  @Test
  void skewIsFoundWhereverTheSlowTaskComes() {
    for (int before = 0; before < 16; before++) {
      run(before, 0.1, 100);
      run(1, 20, 50_000);
      run(15 - before, 0.1, 100);
      assertThat(verdict())
          .startsWith("slow stage 3: 1 task of 16 took 20 s, and the rest 0.1 s on average.")
          .contains("It read 50,000 rows, and they 100 rows.", "repartition()");
    }
  }

  @Test
  void aSlowTaskWithNoMoreRowsGetsAnotherRemedy() {
    run(1, 20, 100);
    run(15, 0.1, 100);
    assertThat(verdict()).contains("spark.speculation").doesNotContain("repartition");
  }

  @Test
  void aSlowGroupIsNamedAlsoWhenAllGroupsShareOneTask() {
    run(1, 7, 50_000);
    run(15, 0.1, 100);
    group(0, 6.5, 50_000, 1);
    assertThat(verdict())
        .contains("the group ('a b',) took 6.5 s for its 50,000 rows", "finer key");

    run(1, 18, 51_500);
    group(0, 8, 50_000, 16);
    assertThat(verdict()).as("after a slow start").contains("the group ('a b',) took 8.0 s");

    run(1, 23, 51_500);
    group(0, 20, 50_000, 16);
    assertThat(verdict())
        .contains("the group ('a b',) took 20 s for its 50,000 rows, of 23 s for all groups")
        .doesNotContain("Repartition");
  }

  @Test
  void evenGroupsInOneTaskAreTooFewTasks() {
    run(1, 30, 150);
    group(0, 10, 50, 3);
    assertThat(verdict()).contains("1 task for 30 s", "room for 2", "by the grouping columns");
  }

  @Test
  void aColdStartIsNoSkew() {
    // Each executor loads a large library.
    run(2, 40, 100);
    run(14, 0.1, 100);
    assertThat(verdict()).isEmpty();

    // One executor has had Python running already.
    run(1, 12, 100);
    run(15, 0.1, 100);
    assertThat(verdict()).isEmpty();

    // The first partition that has any rows comes late.
    run(150, 0.01, 0);
    run(1, 12, 50);
    run(49, 0.01, 0);
    assertThat(verdict()).isEmpty();

    // The first of three like groups imports what the function needs.
    run(1, 13, 150);
    group(0, 11, 50, 3);
    assertThat(verdict()).isEmpty();

    free = new long[1];
    run(1, 40, 100);
    run(15, 0.1, 100);
    assertThat(verdict()).isEmpty();
  }

  @Test
  void evenWorkOnABusyMachineIsHealthy() {
    for (int seed = 0; seed < 500; seed++) {
      Random random = new Random(seed);
      free = new long[1 + random.nextInt(8)];
      double usual = Math.pow(10, 3 * random.nextDouble() - 2);
      int count = free.length + random.nextInt(50);
      for (int i = 0; i < count; i++) {
        double start = i < free.length ? 9 * random.nextDouble() : 0;
        run(1, start + usual * (1 + random.nextDouble()), 1000 + random.nextInt(1000));
      }
      assertThat(verdict()).as("seed %d", seed).isEmpty();
    }
  }

  @Test
  void oneSlowTaskAmongVeryManyCostsNothing() {
    run(50_000, 0.1, 100);
    run(1, 20, 50_000);
    run(50_000, 0.1, 100);
    assertThat(verdict()).isEmpty();
  }

  @Test
  void fewTasksCountOnlyIfMoreWouldHelp() {
    free = new long[8];
    run(2, 30, 1000);
    assertThat(verdict()).contains("2 tasks for 30 s", "repartition(8)");

    run(2, 30, 1);
    assertThat(verdict()).as("one row each").isEmpty();

    run(1, 30, 1000);
    stage.isPartial = true;
    assertThat(verdict()).as("show()").isEmpty();

    run(2, 30, 1000);
    stage.mostRunning = 8;
    assertThat(verdict()).as("other stages had the cores").isEmpty();
  }

  @Test
  void onlyALargeSpillInALongStageCounts() {
    assertThat(spill(20, 500))
        .contains("spilled 1000 MB", "about 31 partitions instead of 2", "spark.executor.memory");
    assertThat(spill(2, 500)).isEmpty();
    assertThat(spill(20, 5)).isEmpty();
    assertThat(spill(600, 100)).isEmpty();
  }

  private String spill(int seconds, long megabytes) {
    run(2, seconds, 1000);
    for (Task task : tasks) {
      task.spilledToDisk = megabytes << 20;
      task.spilledFromMemory = megabytes << 22;
    }
    return verdict();
  }

  @Test
  void retriesCountOnlyIfTheyWastedTime() {
    stage.failed(8000, "ExecutorLostFailure");
    run(2, 1, 10);
    assertThat(verdict()).contains("1 task failed and ran again, which wasted 8.0 s", "'logs'");

    stage.failed(300, "IOException");
    run(2, 1, 10);
    assertThat(verdict()).isEmpty();
  }

  @Test
  void aFailureIsNamedWithoutItsMessage() {
    assertThat(SparkEvents.cause("java.io.IOException: row 7\n\tat a.B.c(B.java:1)"))
        .isEqualTo("IOException");
    assertThat(SparkEvents.cause("ExecutorLostFailure (executor 2 exited)"))
        .isEqualTo("ExecutorLostFailure");
    assertThat(
            SparkEvents.cause(
                "org.apache.spark.api.python.PythonException: Traceback (most recent call last):\n"
                    + "  File \"a.py\", line 1, in f\n    d[x]\nKeyError: 'private'\n\n\tat a.B.c"))
        .isEqualTo("KeyError");
  }
}
