package envspark.driver;

import envspark.driver.deaths.Deaths;
import envspark.driver.slow.SlowWork;
import envspark.driver.streams.DeadStreams;
import envspark.driver.streams.StreamView;
import envspark.driver.udfs.FailedInput;
import envspark.driver.udfs.FailedInputs;
import envspark.driver.udfs.Profiles;
import envspark.launch.protocol.Replies;
import envspark.launch.protocol.ToDriver;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.spark.SparkContext;

/** What the driver finds out about a notebook's jobs: why they failed, and why they were slow. */
final class Findings {
  final FailedInputs inputs = new FailedInputs();

  private final Profiles profiles = new Profiles();
  private final Deaths deaths = new Deaths();
  private final SlowWork slow = new SlowWork();
  private final DeadStreams streams = new DeadStreams();

  void follow(SparkContext context) {
    inputs.follow(context);
    profiles.follow();
    deaths.follow(context);
    slow.follow(context);
    streams.follow(context);
  }

  void beginCell(ToDriver.BeginCell cell) {
    profiles.beginCell(cell);
    StreamView.beginCell(cell.watched);
    slow.beginCell(cell.number);
  }

  Replies.Summary summarize(ToDriver.EndCell cell) throws InterruptedException {
    Ending.report();
    List<Replies.Note> notes = new ArrayList<>(streams.takeNotes());
    if (cell.succeeded) {
      notes.addAll(slow.takeNotes());
    }
    return new Replies.Summary(notes, profiles.take());
  }

  Replies.Explanation explain(ToDriver.Explain failure) throws InterruptedException {
    Ending.report();
    if (failure.report.contains("ExecutorLostFailure")) {
      Ending.reportIfYarnHasEndedIt();
    }
    Optional<FailedInput> input = inputs.choose(failure.report);
    streams.shown(failure.report);
    return new Replies.Explanation(
        deaths.explain(failure.report),
        input.map(chosen -> chosen.hint).orElse(""),
        input.map(chosen -> chosen.log).orElse(""));
  }

  /** At a restart. */
  void forget() {
    inputs.forget();
    streams.forget();
  }
}
