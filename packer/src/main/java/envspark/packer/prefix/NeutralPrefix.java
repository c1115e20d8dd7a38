package envspark.packer.prefix;

/**
 * The path by which packed files name their environment, in text and in binaries alike.
 *
 * <p>Activation opens the unpacked environment's folder as a fixed file descriptor, so the path
 * leads there wherever that is, and nobody can plant files at it. It is the same for all prefixes,
 * which lets them share layers.
 */
public final class NeutralPrefix {
  /** Archives that users have stored depend on this number, so it must not change. */
  public static final int DESCRIPTOR = 871;

  public static final String PATH = "/proc/self/fd/" + DESCRIPTOR;

  private NeutralPrefix() {}

  /** Writes the number into a script. Python has its placeholder in a form that can be checked. */
  static String fillInto(String script) {
    return script.replaceAll("int\\(\"@DESCRIPTOR@\"\\)|@DESCRIPTOR@", String.valueOf(DESCRIPTOR));
  }
}
