package envspark.launch.application;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toList;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import envspark.launch.driver.DriverClient;
import envspark.launch.protocol.FromDriver;
import envspark.launch.protocol.Message;
import envspark.launch.protocol.Replies;
import envspark.launch.protocol.Replies.Capability;
import envspark.packer.support.Progress;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;

/** An application's {@link State}, as the start and the driver's events move it on. */
final class ApplicationStatus implements DriverClient.Listener, Progress {
  private static final long REPORT_MILLIS = 200;
  private static final Set<String> REPORTED_ON_USE =
      Set.of(Capability.SERVE_SPARKR, Capability.SERVE_SPARKLYR);

  /** Whether the driver has said that it could not renew its Kerberos tokens. */
  final AtomicBoolean tokensExpiring = new AtomicBoolean();

  private final ApplicationListener listener;

  @GuardedBy("this")
  private State state = State.LAUNCHED;

  /** What the start is waiting for. */
  @GuardedBy("this")
  private String stage = "Starting Spark";

  @GuardedBy("this")
  private double fraction = UNKNOWN;

  /** Why it is in a final state. */
  @GuardedBy("this")
  private String cause = "";

  @GuardedBy("this")
  private Replies.Started started = new Replies.Started("", "", List.of());

  @GuardedBy("this")
  private String lastRError = "";

  @GuardedBy("this")
  private long printed;

  @GuardedBy("this")
  private long leftOut;

  ApplicationStatus(ApplicationListener listener) {
    this.listener = listener;
  }

  synchronized State state() {
    return state;
  }

  synchronized String cause() {
    return cause;
  }

  /** The driver's answer to the start. Its fields are empty until the application runs. */
  synchronized Replies.Started started() {
    return started;
  }

  /** A status line for each thing that works differently, because this Spark lacks a capability. */
  synchronized List<String> fallbacks() {
    return started.capabilities.stream()
        .filter(capability -> !capability.available && !REPORTED_ON_USE.contains(capability.name))
        .map(
            lacking ->
                "this Spark does not let envspark "
                    + lacking.name
                    + ", so "
                    + lacking.fallback
                    + ".")
        .collect(toList());
  }

  synchronized boolean has(String capability) {
    return started.capabilities.stream()
        .noneMatch(probed -> probed.name.equals(capability) && !probed.available);
  }

  synchronized String lastRError() {
    return lastRError;
  }

  void starting(String nextStage) {
    report(nextStage, UNKNOWN);
  }

  @Override
  public synchronized void report(String nextStage, double nextFraction) {
    stage = nextStage;
    fraction = nextFraction;
    moveTo(State.STARTING, "");
  }

  private synchronized double fraction() {
    return fraction;
  }

  @Override
  public void warn(String line) {
    listener.warn(line);
  }

  synchronized void running(Replies.Started application) {
    started = application;
    moveTo(State.RUNNING, "");
  }

  /** Fails a start, or ends a run. The first cause stays. */
  synchronized void over(String why) {
    moveTo(state == State.RUNNING ? State.ENDED : State.FAILED, why);
  }

  private synchronized void moveTo(State next, String why) {
    if (!state.isFinal() && next.compareTo(state) > 0) {
      state = next;
      cause = why;
      notifyAll();
    }
  }

  /** Waits until the start has succeeded or failed, and shows what it waits for. */
  void awaitStart() throws InterruptedException {
    for (Optional<String> waiting = stageAfter(0);
        waiting.isPresent();
        waiting = stageAfter(REPORT_MILLIS)) {
      listener.report(waiting.get(), fraction());
    }
  }

  @SuppressWarnings(
      "WaitNotInLoop") // The loop is the caller's, which reports outside this monitor.
  private synchronized Optional<String> stageAfter(long millis) throws InterruptedException {
    if (millis > 0 && state.compareTo(State.RUNNING) < 0) {
      wait(millis);
    }
    return state.compareTo(State.RUNNING) < 0 ? Optional.of(stage) : Optional.empty();
  }

  @Override
  public void printed(String text) {
    // sparklyr logs each step of a task on the stdout of its JVM, which in local mode is this one.
    String shown = text.replaceAll("(?m)^[\\d/]+ [\\d:]+ [A-Z]+ sparklyr: .*\\n?", "");
    if (!shown.isBlank()) {
      listener.stream("stdout", shown);
    }
  }

  @Override
  public void event(Message message) {
    if (message instanceof FromDriver.Tasks) {
      FromDriver.Tasks tasks = (FromDriver.Tasks) message;
      listener.tasks(tasks.done, tasks.total, tasks.running);
    } else if (message instanceof FromDriver.Printed) {
      String text = shown((FromDriver.Printed) message);
      if (!text.isEmpty()) {
        listener.stream("stderr", text);
      }
    } else if (message instanceof FromDriver.TokensExpiring) {
      tokensExpiring.set(true);
    } else if (message instanceof FromDriver.WriteBegun) {
      listener.status(
          "a write had already begun when the cell was cancelled. Its table or files may hold none or some of the new rows.");
    } else if (message instanceof FromDriver.StreamRows) {
      listener.streamRows((FromDriver.StreamRows) message);
    } else if (message instanceof FromDriver.JobStarted) {
      String ui = started().ui;
      if (!ui.isEmpty()) {
        listener.job(
            ui.replaceFirst("/$", "") + "/jobs/job/?id=" + ((FromDriver.JobStarted) message).id);
      }
    } else if (message instanceof FromDriver.RError) {
      FromDriver.RError error = (FromDriver.RError) message;
      remember(error);
      listener.rError(error.stage, error.log);
    } else {
      remember(message);
    }
  }

  private synchronized String shown(FromDriver.Printed more) {
    long room = Math.max(0, FromDriver.Printed.MOST_LINES - printed);
    printed += more.lines.size();
    leftOut += more.more + Math.max(0, more.lines.size() - room);
    return more.lines.stream().limit(room).map(line -> line + "\n").collect(joining());
  }

  /** Returns how many lines of its tasks the cell has not shown. */
  synchronized long endCell() {
    long count = leftOut;
    printed = 0;
    leftOut = 0;
    lastRError = "";
    return count;
  }

  private synchronized void remember(Message message) {
    String name = "The Spark application " + started.id;
    if (message instanceof FromDriver.Waiting) {
      waiting((FromDriver.Waiting) message);
    } else if (message instanceof FromDriver.Ended) {
      over((name + " has ended. " + ((FromDriver.Ended) message).verdict).strip());
    } else if (message instanceof FromDriver.Idle) {
      over(
          name
              + " was idle for "
              + ((FromDriver.Idle) message).after
              + ", so its containers were given back.");
    } else {
      lastRError = ((FromDriver.RError) message).log;
    }
  }

  private void waiting(FromDriver.Waiting yarn) {
    String why =
        yarn.diagnostics.replaceFirst("^\\[.*?]\\s*", "").replaceFirst("(?s)\\s*Details :.*", "");
    starting(
        "Waiting for YARN: "
            + yarn.id
            + " is "
            + yarn.state
            + " in queue "
            + yarn.queue
            + (yarn.nodeless
                ? " (YARN has no running node yet)"
                : why.isEmpty() ? "" : " (" + why + ")"));
  }
}
