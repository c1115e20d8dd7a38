package envspark.session.state;

import envspark.packer.support.EnvsparkException;

/**
 * A change that was refused because it needs a restart. It fails its cell, so that 'run all' does
 * not go on to compute with the old packages or settings.
 */
public final class NeedsRestart extends EnvsparkException {
  private static final long serialVersionUID = 1;

  static final String OR_OPTION = ", or pass restart=true here";

  private NeedsRestart(String message) {
    super(message);
  }

  /** For a session cell whose near match has been shown. The right name may need no restart. */
  static NeedsRestart unlessMisspelt() {
    return new NeedsRestart(
        "Nothing has changed. Correct the name, and run the cell again. If it is right as it is, run 'restart' in a session cell to apply it.");
  }

  /** The advice to restart goes on with the words in {@code then}. */
  NeedsRestart(ChangePlan plan, String then) {
    super(
        "This change needs a restart: "
            + plan.describeObstacles()
            + ".\nYour variables and the application are as they were. To apply it, run 'restart' in a session cell"
            + then
            + ".");
  }
}
