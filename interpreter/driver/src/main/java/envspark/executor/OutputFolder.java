package envspark.executor;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import envspark.driver.support.TaskProperties;
import envspark.launch.protocol.FromDriver;
import envspark.launch.protocol.Message;
import java.io.File;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.regex.Pattern;
import org.apache.spark.TaskContext;

/**
 * Reads the files to which one executor's workers write, and sends their content to the driver.
 * {@code task.py} and {@code task.R} name them like this:
 *
 * <pre>
 * tID~LABEL   what Python prints during the task with this attempt ID
 * pPID~LABEL  what the R process with this PID prints
 * PID.error   the error and the call stack with which an R process has failed
 * </pre>
 *
 * <p>The notebook shows LABEL before each line. A file is deleted once it has been read and its
 * task or process has ended. For each cell, only the first lines are sent and the others are
 * counted, so that a function that prints for every row cannot flood the driver.
 */
final class OutputFolder {
  private static final Pattern PRINTED = Pattern.compile("[tp]\\d+~.*");

  private final File folder;
  private final Driver driver;

  /** The running tasks, by the "tID" with which their files' names start. */
  @GuardedBy("this")
  private final Map<String, TaskContext> running = new HashMap<>();

  @GuardedBy("this")
  private final Map<File, OutputFile> opened = new HashMap<>();

  /** The errors of R processes that have crashed, until a task fails. */
  private final Queue<String> crashes = new ConcurrentLinkedQueue<>();

  /** The cell whose task has started last. */
  @GuardedBy("this")
  private String cell = "";

  /** How many more lines this executor may send for that cell. */
  @GuardedBy("this")
  private int allowance;

  OutputFolder(File folder, Driver driver) {
    this.folder = folder;
    this.driver = driver;
  }

  synchronized void taskStarted(TaskContext task) {
    running.put(writerOf(task), task);
    // A program under envspark exec has no cells, and each of its stages counts as one.
    String owner =
        Optional.ofNullable(task.getLocalProperty(TaskProperties.WORK))
            .orElse("stage " + task.stageId());
    if (!owner.equals(cell)) {
      cell = owner;
      crashes.clear(); // A process that the function had forked may have crashed alone.
      allowance = FromDriver.Printed.MOST_LINES;
    }
  }

  /** Sends the rest of the task's output. */
  synchronized void taskEnded(TaskContext task) {
    // The task still counts as running here, so that an R file that is new gets its label.
    sendNewLines(writerOf(task));
    running.remove(writerOf(task));
  }

  synchronized void sendNewLines() {
    sendNewLines("");
  }

  @GuardedBy("this")
  private void sendNewLines(String endedWriter) {
    List<String> lines = new ArrayList<>();
    long omitted = 0;
    try {
      for (File file : files()) {
        if (PRINTED.matcher(file.getName()).matches()) {
          String[] name = file.getName().split("~", 2);
          String writer = name[0];
          // This is decided before the file is read, or a last line could be missed.
          boolean ended = writer.equals(endedWriter) || !isRunning(writer);
          OutputFile output = opened.get(file);
          if (output == null) {
            RCrash crash = writer.startsWith("p") ? new RCrash(crashes::add) : null;
            output = new OutputFile(file, label(writer, name[1]), crash);
            opened.put(file, output);
          }
          omitted += output.readNewLines(ended, lines, allowance);
          if (ended && file.delete()) {
            opened.remove(file);
          }
        }
      }
      allowance -= lines.size();
      if (!lines.isEmpty() || omitted > 0) {
        driver.send(new FromDriver.Printed(lines, omitted));
      }
    } catch (Exception e) {
      System.err.println("Some output of tasks stays in this log: " + e);
    }
  }

  /** Call this after a task has failed. An empty file is one that R has only begun to write. */
  synchronized void sendRErrors(int stage) {
    try {
      while (!crashes.isEmpty()) {
        driver.send(new FromDriver.RError(crashes.remove(), stage));
      }
      for (File file : files()) {
        if (file.getName().endsWith(".error") && file.length() > 0) {
          driver.send(
              new FromDriver.RError(new String(Files.readAllBytes(file.toPath()), UTF_8), stage));
          Files.delete(file.toPath());
        }
      }
    } catch (Exception e) {
      System.err.println("An error of R could not be sent to the notebook: " + e);
    }
  }

  private File[] files() {
    return Optional.ofNullable(folder.listFiles()).orElse(new File[0]);
  }

  private static String writerOf(TaskContext task) {
    return "t" + task.taskAttemptId();
  }

  @GuardedBy("this")
  private boolean isRunning(String writer) {
    return writer.startsWith("t")
        ? running.containsKey(writer)
        : new File("/proc", writer.substring(1)).exists();
  }

  /** Python knows its task and attempt, but R may not. */
  @GuardedBy("this")
  private String label(String writer, String workersLabel) {
    return writer.startsWith("p") ? RTaskLabel.of(workersLabel, running.values()) : workersLabel;
  }

  interface Driver {
    void send(Message message) throws Exception;
  }
}
