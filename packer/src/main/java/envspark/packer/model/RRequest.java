package envspark.packer.model;

import static java.util.stream.Collectors.toList;

import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * One R package that a spec asks for: conda's build if a channel has it, and otherwise its source.
 * It is written as {@code NAME}, {@code NAME==VERSION} or {@code NAME @ URL}. {@code --repos URL}
 * after it names its repository, and on a line of its own one for all.
 */
public final class RRequest {
  public static final String REPOSITORY = "--repos ";

  private static final Pattern LINE =
      Pattern.compile(
          "("
              + RPackage.NAME
              + ")(?:\\s*==?\\s*(\\d[\\d.-]*)|\\s*@\\s*(\\S+))?(?:\\s+--repos\\s+(\\S+))?");

  public final String name;

  /** Each of these may be empty. */
  public final String version;

  public final String url;
  public final String repository;

  private RRequest(Matcher line) {
    name = line.group(1);
    version = Objects.toString(line.group(2), "");
    url = Objects.toString(line.group(3), "");
    repository = Objects.toString(line.group(4), "");
  }

  public static boolean isWellFormed(String line) {
    return LINE.matcher(line).matches() || line.matches(REPOSITORY + "\\s*\\S+");
  }

  /** Empty for a line that names no package. */
  public static Optional<RRequest> of(String line) {
    return Optional.of(LINE.matcher(line)).filter(Matcher::matches).map(RRequest::new);
  }

  /** Those that the {@code lines} name for all packages. */
  public static List<String> repositories(List<String> lines) {
    return lines.stream()
        .filter(line -> line.startsWith(REPOSITORY))
        .map(line -> line.substring(REPOSITORY.length()).strip())
        .collect(toList());
  }
}
