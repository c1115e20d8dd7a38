package envspark.packer.support;

/** Sizes as people write them, in powers of 1000. */
public final class Sizes {
  private Sizes() {}

  public static String describe(long bytes) {
    if (bytes >= 1e9) {
      return Math.round(bytes / 1e8) / 10.0 + " GB";
    }
    return bytes >= 1e6 ? Math.round(bytes / 1e6) + " MB" : Math.round(bytes / 1e3) + " kB";
  }
}
