package envspark.packer.format;

import envspark.packer.support.EnvsparkException;
import java.nio.file.Path;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Names the files that people take for environment files, and says what to give in their place. */
public final class OtherFiles {
  private static final Map<String, String> BY_NAME =
      Map.of(
          ".*\\.(tar\\.gz|tgz|tar|zip)",
              "an archive. A packed environment takes archive= (--env-archive)",
          ".*\\.(whl|egg)",
              "a Python package. List it under 'pip:' in an environment.yml, or ship it with code=",
          ".*\\.(conda|tar\\.bz2)", "a conda package. Give an environment.yml that lists it",
          ".*\\.(ipynb|zpln)",
              "a notebook. Copy its env cell, or give the lock that 'envspark lock' writes for it",
          "setup\\.(py|cfg)",
              "a project's build file. List '-e .' under 'pip:' in an environment.yml beside it",
          "Pipfile", "Pipenv's list of packages. Run 'pipenv lock', and give Pipfile.lock",
          "pdm\\.lock",
              "PDM's lock. Run 'pdm export -f pylock -o pylock.toml' and give that, or give pyproject.toml",
          "DESCRIPTION", "an R package's description. Run renv::snapshot(), and give renv.lock",
          "(Docker|Container)file.*",
              "a container's recipe. Give the environment.yml or requirements.txt that it installs",
          "(meta|recipe)\\.yaml",
              "a conda package's recipe. List its run requirements in an environment.yml");

  private static final Map<String, String> BY_FIRST_LINE =
      Map.of(
          "# packages in environment at .*",
              "the table that 'conda list' prints. Give the output of 'conda list --export'",
          "Package\\s+Version\\b.*",
              "the table that 'pip list' prints. Give the output of 'pip list --format=freeze'",
          "(?i)<!doctype html.*|<html.*", "a web page. Download the raw file",
          "version \\S+git-lfs\\S+", "a Git LFS pointer. Run 'git lfs pull'");

  private static final Pattern CELL_START =
      Pattern.compile("(%%?)(envspark|spark|pyspark|sql|r)\\b.*");

  private OtherFiles() {}

  /** For a file that could not be read. Until then its name does not count. */
  public static void refuse(Path file) {
    refuse(file.toString(), String.valueOf(file.getFileName()), BY_NAME);
  }

  public static void refuse(Text text) {

    refuse(
        text.name,
        text.lines.stream().filter(line -> !line.isEmpty()).findFirst().orElse(""),
        BY_FIRST_LINE);
    for (int number = 1; number <= text.lines.size(); number++) {
      Matcher magic = CELL_START.matcher(text.lines.get(number - 1));
      if (magic.matches()) {
        String cell = magic.group(1).equals("%") ? "paragraph" : "cell";
        throw text.error(
            number,
            magic.group(1)
                + magic.group(2)
                + " starts a new "
                + cell
                + ". Move this line and all below it into one of their own.");
      }
    }
  }

  private static void refuse(String label, String sign, Map<String, String> kinds) {
    kinds.forEach(
        (pattern, kind) -> {
          if (sign.matches(pattern)) {
            throw new EnvsparkException(label + " is " + kind + ".");
          }
        });
  }
}
