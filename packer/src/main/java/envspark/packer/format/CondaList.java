package envspark.packer.format;

import envspark.packer.model.Spec;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads conda's packages given one a line, as {@code conda list --export} writes them. */
final class CondaList {
  /** No list for pip has these: a single =, or Python or R as a package. */
  private static final Pattern ONLY_CONDAS =
      Pattern.compile("\\w[\\w.+-]*(::.*|=\\w.*)|(python|r-base)([\\s=<>!~].*)?");

  private static final Pattern PIPS = Pattern.compile("([^=]+)=([^=]+)=(pypi_0|<pip>)");
  private static final Pattern PLATFORM = Pattern.compile("#\\s*platform:\\s*(\\S+)");

  private CondaList() {}

  static boolean matches(Text text) {
    return text.has(ONLY_CONDAS);
  }

  static Spec read(Text text, String platform) {
    List<String> conda = new ArrayList<>();
    List<String> pip = new ArrayList<>();
    String origin = "";
    for (int number = 1; number <= text.lines.size(); number++) {
      Matcher header = PLATFORM.matcher(text.lines.get(number - 1));
      String row = text.lines.get(number - 1).replaceFirst("(^|\\s)#.*", "").strip();
      Matcher pips = PIPS.matcher(row);
      if (header.matches()) {
        origin = header.group(1);
      } else if (pips.matches()) {
        pip.add(pips.group(1) + "==" + pips.group(2));
      } else if (row.matches("[^=]+=[^=]+=(dev_0|<develop>)")) {
        throw text.error(
            number,
            "this package was installed as editable. Remove the line, and ship its code with code=.");
      } else if (!row.isEmpty()
          && (row.matches(".*[;@].*") || !EnvironmentYaml.MATCH_SPEC.matcher(row).matches())) {
        throw text.error(
            number,
            "this is not a conda package, as others in this list are. To mix conda's and pip's, write an environment.yml with a 'pip:' section. In a list for pip, write == and leave Python out.");
      } else if (!row.isEmpty()) {
        conda.add(row);
      }
    }
    if (conda.stream().map(Spec::packageName).noneMatch(name -> name.matches("python|r-.*"))) {
      throw text.error(
          "a single = means a conda package, and this list has neither python nor r-base. Add a line such as python=3.13. In a list for pip, write ==.");
    }
    return CondaExport.fitted(
        Spec.in(text.folder).dependencies(conda).pip(pip).build(), origin, platform);
  }
}
