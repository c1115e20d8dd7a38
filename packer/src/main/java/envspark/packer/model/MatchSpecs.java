package envspark.packer.model;

import java.util.Arrays;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Enough of conda's match specs to tell whether a lock could have come from a spec. */
public final class MatchSpecs {
  private static final Pattern TERM =
      Pattern.compile("(==|!=|<=|>=|~=|<|>|=)?([^=]*?)(\\.?\\*)?(=.*)?");

  private MatchSpecs() {}

  /** Looks at names and versions; builds and channels are taken on trust. */
  public static boolean isMet(String dependency, Lock lock) {
    String name = Spec.packageName(dependency);
    String rest =
        dependency
            .replaceFirst("^.*::", "")
            .substring(name.length())
            .replaceFirst("\\[.*", "")
            .strip();
    String versions =
        rest.replaceAll("\\s*([,|])\\s*", "$1")
            .replaceAll("(?<=[=<>])\\s+", "")
            .replaceFirst("\\s.*", "");
    return lock.conda().stream()
        .anyMatch(p -> p.name().equals(name) && allows(versions, p.version()));
  }

  /** Whether a {@code range} without spaces, such as {@code >=1,<2|3.*}, has this version. */
  public static boolean allows(String range, String version) {
    return Arrays.stream(range.split("\\|", -1))
        .anyMatch(all -> Arrays.stream(all.split(",", -1)).allMatch(term -> holds(term, version)));
  }

  private static boolean holds(String text, String version) {
    Matcher term = TERM.matcher(text);
    if (!term.matches() || term.group(2).isEmpty()) {
      return true;
    }
    String wanted = term.group(2);
    int order = Versions.compare(version, wanted);
    boolean starts = Versions.startsWith(version, wanted);
    switch (Objects.toString(term.group(1), "=")) {
      case "==":
        return term.group(3) == null ? order == 0 : starts;
      case "!=":
        return term.group(3) == null ? order != 0 : !starts;
      case "<":
        return order < 0;
      case "<=":
        return order <= 0;
      case ">":
        return order > 0;
      case ">=":
        return order >= 0;
      case "~=":
        return order >= 0 && version.startsWith(wanted.replaceFirst("[^.]*$", ""));
      default:
        return starts;
    }
  }
}
