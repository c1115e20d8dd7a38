package envspark.packer.format;

import envspark.packer.support.EnvsparkException;
import java.util.List;
import java.util.Map;

/** Says how to fill an empty environment file. Only its name can tell what format it is to have. */
public final class EmptyFiles {
  /** The first pattern that matches counts. */
  private static final List<Map.Entry<String, String>> REMEDIES =
      List.of(
          Map.entry(
              "pyproject\\.toml", "Add a [project] table with 'dependencies', as 'uv init' does"),
          Map.entry("uv\\.lock", "Run 'uv lock'"),
          Map.entry("poetry\\.lock", "Run 'poetry lock'"),
          Map.entry("Pipfile\\.lock", "Run 'pipenv lock'"),
          Map.entry("pylock.*\\.toml", "Write it again, as with 'pip lock' or 'uv export'"),
          Map.entry("pixi\\.toml", "Remove it, and run 'pixi init' and 'pixi add'"),
          Map.entry("pixi\\.lock", "Run 'pixi lock'"),
          Map.entry("renv\\.lock", "Run renv::snapshot()"),
          Map.entry(".*conda-lock\\.ya?ml", "Run 'conda-lock'"),
          Map.entry(".*\\.lock", "Write it again, as with 'envspark lock environment.yml -o FILE'"),
          Map.entry(".*\\.(txt|in)", "List packages in it, one a line"));

  private static final String FOR_YAML = "List packages under 'dependencies:', such as python=3.13";

  private EmptyFiles() {}

  /** Refuses a text that has nothing but comments, or JSON's empty object. */
  public static void refuse(Text text) {
    if (text.lines.stream().allMatch(line -> line.strip().matches("#.*|[{}\\s]*"))) {
      throw error(text);
    }
  }

  static EnvsparkException error(Text text) {
    String name = text.name.substring(text.name.lastIndexOf('/') + 1);
    String remedy =
        REMEDIES.stream()
            .filter(entry -> name.matches(entry.getKey()))
            .map(Map.Entry::getValue)
            .findFirst()
            .orElse(FOR_YAML);
    return text.error("it is empty. " + remedy + ".");
  }
}
