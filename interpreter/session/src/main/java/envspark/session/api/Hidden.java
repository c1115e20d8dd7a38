package envspark.session.api;

/**
 * What a request is for that a client sends beside the user's cells. No such request chooses,
 * builds or changes the environment, or starts a worker or Spark.
 */
public enum Hidden {
  /** An editor's question, as about a variable. It leaves nothing behind, and runs no Spark job. */
  LOOK,

  /** The same for the list of variables, which is an empty JSON array while there is no Python. */
  LIST_VARIABLES,

  /** An editor's set-up, which every new Python runs before the user's code. */
  SETUP,

  /**
   * Other code whose sender goes on whether or not it has run. It is taken for set-up if it comes
   * before Python has run any code of the user's.
   */
  UNATTENDED,

  /** Code whose sender depends on the outcome. It runs at once or fails, and may be the user's. */
  AWAITED;

  public boolean onlyLooks() {
    return this == LOOK || this == LIST_VARIABLES;
  }
}
