package envspark.driver.streams;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class DeadStreamsTest {
  private static final String AWAITED = "Query [id = q, runId = r1] terminated with exception: no";

  private final DeadStreams streams = new DeadStreams();

  DeadStreamsTest() {
    streams.started("r1", "q", null);
  }

  @Test
  void aDeathIsReportedOnceWhateverElseACellHasShown() {
    streams.shown("Job aborted. id = q, runId = r1, batch = 0");
    streams.ended("r1", "boom");
    assertThat(streams.takeNotes()).extracting(note -> note.report).containsExactly("boom");
    assertThat(streams.takeNotes()).isEmpty();
  }

  @Test
  void anErrorThatACellHasShownIsNotRepeatedWhicheverComesFirst() {
    streams.shown(AWAITED);
    streams.ended("r1", "boom");
    assertThat(streams.takeNotes()).isEmpty();

    streams.started("r1", "q", null);
    streams.ended("r1", "boom");
    streams.shown(AWAITED);
    assertThat(streams.takeNotes()).isEmpty();
  }

  @Test
  void aStopOrARestartIsNoDeath() {
    streams.ended("r1", "");
    streams.started("r2", "q", "interrupted");
    streams.ended(
        "r2", "An error occurred while calling o5.count.\n: java.lang.InterruptedException");
    assertThat(streams.takeNotes()).isEmpty();

    streams.started("r3", "q", "of the old Python");
    streams.forget();
    streams.ended("r3", "py4j.Py4JException: Error while sending a command.");
    assertThat(streams.takeNotes()).isEmpty();
  }
}
