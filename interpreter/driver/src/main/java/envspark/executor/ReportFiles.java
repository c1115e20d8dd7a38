package envspark.executor;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import envspark.driver.support.TaskProperties;
import envspark.driver.support.TaskReport;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.spark.TaskContext;

/**
 * Sends the {@link TaskReport}s that one executor's workers write, and deletes their files.
 *
 * <pre>
 * tID.KIND         from Python, for the task with this attempt ID
 * pPID.KIND        from R, which does not know its task. It goes with the next task that ends.
 * pPID.KIND.failed the same, but it goes with the next task that fails
 * </pre>
 *
 * <p>A worker writes under the name with a ~ after it, and then renames the file. An empty file is
 * not sent. The file {@code profile} is there while a task of a cell with profile=true runs, since
 * R cannot read a task's properties. A task that fails also sends an empty report of the kind
 * {@code failure}, whatever its worker has written.
 */
final class ReportFiles {
  private static final Pattern NAME = Pattern.compile("([tp])(\\d+)\\.([a-z]+)(\\.failed)?(~?)");

  private final File folder;
  private final Driver driver;

  @GuardedBy("this")
  private final Set<Long> running = new HashSet<>();

  @GuardedBy("this")
  private final Set<Long> profiled = new HashSet<>();

  ReportFiles(File folder, Driver driver) {
    this.folder = folder;
    this.driver = driver;
  }

  synchronized void taskStarted(TaskContext task) {
    running.add(task.taskAttemptId());
    if (Boolean.parseBoolean(task.getLocalProperty(TaskProperties.PROFILE))) {
      profiled.add(task.taskAttemptId());
      try {
        Files.write(new File(folder, "profile").toPath(), new byte[0]);
      } catch (IOException e) {
        System.err.println("R cannot be told to profile: " + e);
      }
    }
  }

  synchronized void taskEnded(TaskContext task, boolean failed) {
    running.remove(task.taskAttemptId());
    if (profiled.remove(task.taskAttemptId()) && profiled.isEmpty()) {
      new File(folder, "profile").delete();
    }
    if (failed && !task.isInterrupted()) {
      send(reportOf("failure", task), () -> new byte[0], 0);
    }
    for (File file : Optional.ofNullable(folder.listFiles()).orElse(new File[0])) {
      Matcher name = NAME.matcher(file.getName());
      if (!name.matches()) {
        continue;
      }
      long writer = Long.parseLong(name.group(2));
      boolean isPython = name.group(1).equals("t");
      boolean isDraft = !name.group(5).isEmpty();
      if (!isDraft
          && (isPython ? writer == task.taskAttemptId() : failed || name.group(4) == null)) {
        if (file.length() > 0) {
          send(
              reportOf(name.group(3), task),
              () -> Files.readAllBytes(file.toPath()),
              file.length());
        }
        file.delete();
      } else if (isPython
          ? !running.contains(writer)
          : running.isEmpty() && !new File("/proc/" + writer).exists()) {
        file.delete(); // Its worker has outlived the task, or was killed as it wrote.
      }
    }
  }

  private static TaskReport reportOf(String kind, TaskContext task) {
    return new TaskReport(
        kind,
        task.stageId(),
        task.taskAttemptId(),
        task.attemptNumber(),
        Optional.ofNullable(task.getLocalProperty(TaskProperties.WORK)).orElse(""));
  }

  private void send(TaskReport report, Callable<byte[]> content, long size) {
    try {
      if (size <= TaskReport.SMALL_BYTES
          || (size <= TaskReport.MOST_BYTES && driver.wantsLarge(report))) {
        driver.send(report, content.call());
      }
    } catch (Exception | OutOfMemoryError e) {
      System.err.println("A task's " + report.kind + " could not be sent to the notebook: " + e);
    }
  }

  interface Driver {
    boolean wantsLarge(TaskReport report) throws Exception;

    void send(TaskReport report, byte[] content) throws Exception;
  }
}
