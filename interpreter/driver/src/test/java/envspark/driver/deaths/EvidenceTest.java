package envspark.driver.deaths;

import static org.assertj.core.api.Assertions.assertThat;

import envspark.driver.support.Death;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.Test;

class EvidenceTest {
  private static final String TASK =
      "Job aborted due to stage failure: Task 0 in stage 0.0 failed 4 times, most recent failure: Lost task 0.3 in stage 0.0 (TID 3) (example.org executor 2): ";
  private static final String EXITED =
      TASK + "org.apache.spark.SparkException: Python worker exited unexpectedly (crashed)";
  private static final String LOST =
      TASK + "ExecutorLostFailure (executor 2 exited caused by one of the running tasks) Reason: ";
  private static final String HEAP = "java.lang.OutOfMemoryError: Java heap space";
  private static final String PHYSICAL =
      "Container killed by YARN for exceeding physical memory limits. 2.1 GB of 1.4 GB physical memory used. Consider boosting spark.executor.memoryOverhead.";

  private final Map<String, String> settings = new HashMap<>();
  private final Evidence evidence = evidence(false);

  private Evidence evidence(boolean isLocal) {
    settings.put("spark.driver.memory", "1g");
    return new Evidence(new Limits(isLocal, key -> settings.getOrDefault(key, ""), () -> 8192));
  }

  private static String exit(int status) {
    return LOST
        + "Container from a bad node: container_1_0001_01_000003 on host: example.org. Exit status: "
        + status
        + ". Diagnostics: Container killed on request. Killed by external signal";
  }

  private Death worker(int status) {
    Death death = new Death();
    death.executor = "2";
    death.task = 3;
    death.language = "Python";
    death.status = status;
    death.peak = 900;
    evidence.add(death);
    return death;
  }

  @Test
  void aKilledWorkerLackedMemoryOnlyIfTheKernelSaysSo() {
    Death death = worker(-9);
    assertThat(evidence.explain(EXITED)).contains("cause is unknown").doesNotContain("spark.");
    assertThat(evidence.explain(EXITED.replace("TID 3", "TID 4"))).isEmpty();

    death.exhausted = "its control group reached its memory limit of 2 GiB";
    assertThat(evidence.explain(EXITED))
        .contains("limit of 2 GiB", "used 900 MiB")
        .endsWith("spark.executor.memoryOverhead 2g");

    death.status = 3;
    assertThat(evidence.explain(EXITED)).contains("status 3").doesNotContain("memory");
  }

  @Test
  void sparksOwnDumpGivesTheStackOfTheThreadThatCrashed() {
    worker(-11);

    assertThat(
            evidence.explain(
                EXITED
                    + ": Fatal Python error: Segmentation fault\n\nThread 0x01 (most recent call first):\n  File \"idle.py\", line 1 in wait\n\n"
                    + "Current thread 0x02 (most recent call first):\n  File \"a.py\", line 7 in inner\n  File \"a.py\", line 9 in outer\n"
                    + "  File \"/x/pyspark.zip/pyspark/worker.py\", line 2 in main\n\n\tat a.B.c(B.java:1)"))
        .endsWith(
            "last):\n  File \"a.py\", line 9, in outer\n  File \"a.py\", line 7, in inner\nFatal Python error: Segmentation fault");
  }

  @Test
  void aKilledExecutorLackedMemoryOnlyIfItOrItsStatusSaysSo() {
    assertThat(evidence.explain(exit(137))).contains("signal 9", "cause is unknown");
    assertThat(evidence.explain(exit(143))).contains("signal 15", "cause is unknown");
    assertThat(evidence.explain(exit(1))).isEmpty();
    assertThat(evidence.explain(exit(52))).endsWith("spark.executor.memory 2g");

    Death death = new Death();
    death.executor = "2";
    death.error = HEAP;
    evidence.add(death);
    assertThat(evidence.explain(exit(143))).endsWith("spark.executor.memory 2g");
  }

  @Test
  void yarnsKillsNameTheUseAndTheLimit() {
    assertThat(evidence.explain(LOST + PHYSICAL))
        .contains("used 2.1 GiB of 1.4 GiB", "384 MiB for Python")
        .endsWith("spark.executor.memoryOverhead 2g");
    assertThat(
            evidence.explain(
                LOST
                    + "Container killed by YARN for exceeding virtual memory limits. 3.1 GB of 2.9 GB virtual memory used. Consider boosting spark.executor.memoryOverhead"))
        .contains("virtual memory: it used 3.1 GiB of 2.9 GiB")
        .endsWith("spark.executor.memoryOverhead 1g");
  }

  @Test
  void aLostContainerExplainsItsWorkerAndTheApplicationsEnd() {
    worker(-15);
    evidence.lost("2", PHYSICAL);

    assertThat(evidence.explain(EXITED)).contains("killed by YARN");
    assertThat(evidence.explain("Job 0 cancelled because SparkContext was shut down"))
        .contains("killed by YARN");
  }

  @Test
  void adviceFitsTheLargestContainer() {
    settings.put("spark.executor.memory", "6g");
    assertThat(evidence.explain(TASK + HEAP)).endsWith("spark.executor.memory 7424m");

    settings.put("spark.executor.memory", "7424m");
    assertThat(evidence.explain(TASK + HEAP)).contains("of 8 GiB, has no room");
  }

  @Test
  void theHeapIsTheDriversUnlessAnExecutorHadTheTask() {
    assertThat(evidence.explain(HEAP)).endsWith("spark.driver.memory 2g");
    assertThat(evidence(true).explain(TASK + HEAP)).endsWith("spark.driver.memory 2g");
    assertThat(
            evidence.explain(
                "Not enough memory to build and broadcast the table to all worker nodes."))
        .endsWith("spark.driver.memory 2g");
    assertThat(
            evidence.explain("java.lang.OutOfMemoryError: Requested array size exceeds VM limit"))
        .isEmpty();
  }

  @Test
  void directMemoryKeepsTheOtherOptions() {
    settings.put("spark.executor.extraJavaOptions", "-XX:MaxDirectMemorySize=256m -Da=b");

    assertThat(
            evidence.explain(
                TASK
                    + "java.lang.OutOfMemoryError: Cannot reserve 9 bytes of direct buffer memory (allocated: 268435450, limit: 268435456)"))
        .contains("limit is 256 MiB", "spark.executor.memoryOverhead 1g")
        .endsWith("spark.executor.extraJavaOptions -Da=b -XX:MaxDirectMemorySize=512m");
  }

  @Test
  void resultsAreReckonedForAllTasks() {
    evidence.stageBegan(16);

    assertThat(
            evidence.explain(
                "Total size of serialized results of 8 tasks (1100.0 MiB) is bigger than spark.driver.maxResultSize (1024.0 MiB)"))
        .contains("which is 1 GiB", "about 2.1 GiB")
        .endsWith("spark.driver.maxResultSize 3g\n  spark.driver.memory 6g");
  }

  @Test
  void pythonsLimitIsBlamedOnlyWhereItIsSet() {
    String traceback = TASK + "Traceback (most recent call last):\n";
    String refused =
        traceback
            + "numpy._core._exceptions._ArrayMemoryError: Unable to allocate 1.49 GiB for an array\n";
    assertThat(evidence.explain(refused)).isEmpty();

    settings.put("spark.executor.pyspark.memory", "1g");
    settings.put("spark.executor.cores", "2");
    assertThat(evidence.explain(refused))
        .contains("512 MiB", "1.5 GiB more")
        .endsWith("spark.executor.pyspark.memory 4g");
    assertThat(evidence.explain(traceback + "ValueError: " + HEAP)).isEmpty();
  }
}
