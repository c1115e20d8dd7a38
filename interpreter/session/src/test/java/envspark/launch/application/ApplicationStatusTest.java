package envspark.launch.application;

import static org.assertj.core.api.Assertions.assertThat;
import static org.mockito.ArgumentMatchers.anyDouble;
import static org.mockito.ArgumentMatchers.contains;
import static org.mockito.Mockito.doAnswer;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.verify;

import envspark.launch.protocol.FromDriver;
import envspark.launch.protocol.Replies;
import envspark.launch.protocol.Replies.Capability;
import java.util.List;
import org.junit.jupiter.api.Test;

class ApplicationStatusTest {
  private final ApplicationListener listener = mock(ApplicationListener.class);
  private final ApplicationStatus status = new ApplicationStatus(listener);

  @Test
  void aClusterWithoutNodesIsWaitedFor() throws InterruptedException {
    status.event(
        new FromDriver.Waiting("app", "ACCEPTED", "default", "[Mon] no room Details : x", true));
    doAnswer(
            call -> {
              status.running(new Replies.Started("app", "", List.of()));
              return null;
            })
        .when(listener)
        .report(contains("no running node yet"), anyDouble());
    status.awaitStart();
    assertThat(status.state()).isEqualTo(State.RUNNING);
  }

  @Test
  void theFirstCauseOfAnEndStays() {
    status.running(new Replies.Started("app", "", List.of()));
    status.event(new FromDriver.Waiting("app", "RUNNING", "default", "", true));
    assertThat(status.state()).isEqualTo(State.RUNNING);
    status.event(new FromDriver.Idle("2h"));
    status.event(new FromDriver.Ended(""));
    assertThat(status.state()).isEqualTo(State.ENDED);
    assertThat(status.cause()).contains("app was idle for 2h");
  }

  @Test
  void aJobLinksToItsPage() {
    status.running(new Replies.Started("app", "https://example.org/proxy/", List.of()));
    status.event(new FromDriver.JobStarted(3));
    verify(listener).job("https://example.org/proxy/jobs/job/?id=3");
  }

  @Test
  void onlyACapabilityThatTheDriverReportsAsMissingIsLackedAndAnnounced() {
    assertThat(status.has(Capability.RESET_SESSION)).as("before the start").isTrue();
    status.running(
        new Replies.Started(
            "app",
            "",
            List.of(
                new Capability(Capability.RESET_SESSION, false, "a restart is slower"),
                new Capability(Capability.UPDATE_EXECUTORS, true, "installs wait"),
                new Capability(Capability.SERVE_SPARKR, false, "SparkR cannot be used"))));
    assertThat(status.has(Capability.RESET_SESSION)).isFalse();
    assertThat(status.has(Capability.UPDATE_EXECUTORS)).isTrue();
    assertThat(status.fallbacks())
        .containsExactly(
            "this Spark does not let envspark reset the session, so a restart is slower.");
  }
}
