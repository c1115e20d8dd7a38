package envspark.packer.model;

import static java.util.stream.Collectors.toList;

import java.math.BigInteger;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/** Orders versions as conda does (CEP 33), which for usual ones is also how pip does. */
public final class Versions {
  private static final Pattern RUN = Pattern.compile("\\d+|[^\\d]+");

  private Versions() {}

  public static int compare(String one, String other) {
    List<String> left = sections(one);
    List<String> right = sections(other);
    int order = 0;
    for (int i = 0; order == 0 && i < left.size(); i++) {
      order =
          pairwise(components(left.get(i)), components(right.get(i)), Versions::compareComponents);
    }
    return order;
  }

  /** Whether {@code version} is one of {@code start.*}, as 1.2.3 and 1.2rc1 are of 1.2. */
  static boolean startsWith(String version, String start) {
    return version
            .toLowerCase(Locale.ROOT)
            .matches(Pattern.quote(start.toLowerCase(Locale.ROOT)) + "([^\\d!].*)?")
        || compare(version, start) == 0;
  }

  /** The epoch, the version proper and the local version. */
  private static List<String> sections(String version) {
    String text = version.toLowerCase(Locale.ROOT);
    int epoch = text.indexOf('!');
    String[] rest = text.substring(epoch + 1).split("\\+", 2);
    return List.of(text.substring(0, Math.max(0, epoch)), rest[0], rest.length > 1 ? rest[1] : "");
  }

  private static List<String> components(String section) {
    return Arrays.asList(section.split("[._-]", -1));
  }

  private static int compareComponents(String one, String other) {
    return pairwise(runs(one), runs(other), Versions::compareRuns);
  }

  /** Always starts with a number, so that 1.1.a1 is 1.1.0a1. */
  private static List<String> runs(String component) {
    return RUN.matcher("0" + component).results().map(MatchResult::group).collect(toList());
  }

  private static int compareRuns(String one, String other) {
    int order = Integer.compare(rank(one), rank(other));
    if (order != 0) {
      return order;
    }
    return isNumber(one)
        ? new BigInteger(one).compareTo(new BigInteger(other))
        : one.compareTo(other);
  }

  /** dev, then other words such as rc, then numbers, then post. */
  private static int rank(String run) {
    return run.equals("dev") ? 0 : run.equals("post") ? 3 : isNumber(run) ? 2 : 1;
  }

  private static boolean isNumber(String run) {
    return Character.isDigit(run.charAt(0));
  }

  /** What one side lacks counts as zero. */
  private static int pairwise(List<String> left, List<String> right, Comparator<String> by) {
    int order = 0;
    for (int i = 0; order == 0 && i < Math.max(left.size(), right.size()); i++) {
      order =
          by.compare(i < left.size() ? left.get(i) : "0", i < right.size() ? right.get(i) : "0");
    }
    return order;
  }
}
