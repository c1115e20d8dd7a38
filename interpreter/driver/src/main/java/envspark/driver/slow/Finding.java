package envspark.driver.slow;

import envspark.launch.protocol.Replies;

/** One reason why a cell was slow. */
final class Finding {
  /** Less than this is not worth the user's attention. */
  static final long REAL_MILLIS = 5000;

  enum Kind {
    SKEW,
    SPILL,
    FEW_TASKS,
    RETRIES,
    WAITING
  }

  final Kind kind;

  /** About how much time it has cost. */
  final long millis;

  final Replies.Note note;

  Finding(Kind kind, long millis, Stage stage, String text) {
    this.kind = kind;
    this.millis = millis;
    note =
        new Replies.Note(
            "slow stage " + stage.id + ": " + text,
            "stages/stage/?id=" + stage.id + "&attempt=" + stage.attempt);
  }
}
