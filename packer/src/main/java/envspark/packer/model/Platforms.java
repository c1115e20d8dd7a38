package envspark.packer.model;

import envspark.packer.support.EnvsparkException;
import java.util.Map;
import java.util.regex.Pattern;

/** conda's names for an operating system and processor. */
public final class Platforms {
  private static final Pattern NAME =
      Pattern.compile("(linux|osx|win)-(64|32|aarch64|arm64|armv7l|ppc64le|s390x|riscv64)");

  private Platforms() {}

  public static String host() {
    String system = System.getProperty("os.name");
    if (!system.equals("Linux")) {
      throw new EnvsparkException(
          "envspark runs on Linux, as YARN's nodes do, and this is " + system + ".");
    }
    return of(System.getProperty("os.arch"));
  }

  /** That of a Linux with this CPU. */
  public static String of(String machine) {
    return "linux-" + machine.replaceFirst("amd64|x86_64", "64");
  }

  /** The CPU as {@code uname -m} names it. */
  public static String machine(String platform) {
    return platform.replaceFirst("-64$", "-x86_64").replaceFirst(".*?-", "");
  }

  public static boolean isPlatform(String name) {
    return NAME.matcher(name).matches();
  }

  /**
   * The glibc to solve for: the one {@code given}, else conda's override. Empty for this machine's.
   */
  public static String glibc(String given, Map<String, String> variables) {
    return given.isEmpty() ? variables.getOrDefault("CONDA_OVERRIDE_GLIBC", "") : given;
  }
}
