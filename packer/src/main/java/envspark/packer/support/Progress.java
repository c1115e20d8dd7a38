package envspark.packer.support;

/** Hears how long work is going. May be called from any thread, and often. */
@FunctionalInterface
public interface Progress {
  double UNKNOWN = -1;
  Progress NONE = (stage, fraction) -> {};

  /** Reports {@code fraction} of {@code stage} done, from 0 to 1, or {@link #UNKNOWN}. */
  void report(String stage, double fraction);

  /** Tells the user of something that does not stop the work. */
  default void warn(String line) {}
}
