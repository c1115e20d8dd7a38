package envspark.session.state;

import com.google.auto.value.AutoValue;

/** Something in a change that running processes cannot follow. */
@AutoValue
abstract class Obstacle {
  /** Each kind has its words for the user, in which the subject takes the place of %s. */
  enum Kind {
    LOADED("%s, which this notebook has already loaded"),
    OTHER_ENVIRONMENT("the environment has changed"),
    VARIABLES("the variables have changed"),
    PART_OF_SPARK("%s"),
    SETTING("%s"),
    SPARK("Spark %s"),
    ACTIVATION("the packages change %s"),
    NO_UPDATES("%s, which envspark cannot send to running executors on this Spark");

    private final String words;

    Kind(String words) {
      this.words = words;
    }
  }

  abstract Kind kind();

  abstract String subject();

  static Obstacle of(Kind kind, String subject) {
    return new AutoValue_Obstacle(kind, subject);
  }

  final String describe() {
    return kind().words.replace("%s", subject());
  }
}
