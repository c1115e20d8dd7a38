package envspark.launch.driver;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toList;

import envspark.launch.protocol.ToDriver;
import envspark.packer.cache.Cache;
import envspark.packer.support.EnvsparkException;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/** Reads the logs of a driver and of YARN's containers, for people. */
public final class Logs {
  private static final int RECENT_BYTES = 256 << 10;
  private static final int RECENT_LINES = 100;
  private static final Pattern ROUTINE =
      Pattern.compile(
          "[\\d/]+ [\\d:]+ (INFO|DEBUG) .*|Using Spark's default log4j.*|WARNING: Using incubator.*");

  /**
   * The further lines of two routine messages: YARN's report, and how executors are launched. Other
   * lines that follow a routine message may be a task's own output.
   */
  private static final Pattern ROUTINE_DETAILS =
      Pattern.compile(
          "(?m)^\\t (client token|diagnostics: (N/A|AM container is launched)|ApplicationMaster (host|RPC port)|queue|start time|final status|tracking URL|user)\\b.*"
              + "|^=+\\n.*YARN executor launch context:(?s:.*?)^=+$");

  private static final Pattern JVM_FRAME =
      Pattern.compile("\\s+(at \\S+\\(.*|\\.\\.\\. \\d+ more)\\s*");

  /** One file in what YARN gives out. */
  private static final Pattern FILE =
      Pattern.compile(
          "(?ms)^Container: (\\w+) on ([^\\s:]+).*?^LogType:(\\w+).*?^LogContents:\\n(.*?)\\n?End of LogType:");

  private Logs() {}

  public static boolean isJvmFrame(String line) {
    return JVM_FRAME.matcher(line).matches();
  }

  public static String recent(Path log) throws IOException {
    try (RandomAccessFile file = new RandomAccessFile(log.toFile(), "r")) {
      byte[] end = new byte[(int) Math.min(RECENT_BYTES, file.length())];
      file.seek(file.length() - end.length);
      file.readFully(end);
      return recent(new String(end, UTF_8));
    }
  }

  private static String recent(String log) {
    List<String> lines =
        ROUTINE_DETAILS
            .matcher(log)
            .replaceAll("")
            .lines()
            .filter(
                line -> !line.isBlank() && !ROUTINE.matcher(line).matches() && !isJvmFrame(line))
            .collect(toList());
    return lines.stream()
        .skip(Math.max(0, lines.size() - RECENT_LINES))
        .map(line -> line + "\n")
        .collect(joining());
  }

  public static String recentOfContainers(DriverClient driver, String application, Cache cache)
      throws IOException, InterruptedException {
    return files(driver, application, false, cache).stream()
        .filter(file -> !recent(file.group(4)).isEmpty())
        .map(
            file ->
                "\n"
                    + file.group(1)
                    + " on "
                    + file.group(2)
                    + ", "
                    + file.group(3)
                    + "\n"
                    + recent(file.group(4)))
        .collect(joining());
  }

  /** How a Python or R job in cluster mode ended: its last traceback, or else its last output. */
  public static String lastWords(DriverClient driver, String application, Cache cache)
      throws IOException, InterruptedException {
    String output =
        files(driver, application, true, cache).stream()
            .filter(file -> file.group(3).equals("stdout"))
            .map(file -> file.group(4))
            .reduce("", (earlier, later) -> later.isBlank() ? earlier : later);
    // Spark 3.3 logs there too.
    output = output.replaceAll("(?m)^[\\d/]+ [\\d:]+ (WARN|ERROR) .*", "");
    return recent(
        output.substring(
            Math.max(0, ("\n" + output).indexOf("\nTraceback (most recent call last):"))));
  }

  private static List<MatchResult> files(
      DriverClient driver, String application, boolean onlyMaster, Cache cache)
      throws IOException, InterruptedException {
    try (Cache.Scratch scratch = cache.scratch()) {
      Path file = scratch.folder.resolve("logs");
      driver.call(new ToDriver.FetchLogs(application, onlyMaster, RECENT_BYTES, file.toString()));
      String text = new String(Files.readAllBytes(file), UTF_8);
      List<MatchResult> files = FILE.matcher(text).results().collect(toList());
      if (files.isEmpty()) {
        throw new EnvsparkException(
            "YARN gave no logs of " + application + ". Try its web UI.\n" + text.strip());
      }
      return files;
    }
  }
}
