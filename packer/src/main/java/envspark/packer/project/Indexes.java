package envspark.packer.project;

import static java.util.stream.Collectors.toList;

import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;

/** A project's package indexes as pip's options. */
final class Indexes {
  private Indexes() {}

  /**
   * An empty URL and PyPI's stand for pip's own index, which the site may have pointed at its
   * mirror.
   */
  static List<String> options(List<String> urls) {
    List<String> others =
        urls.stream()
            .filter(url -> !url.matches("|https?://pypi\\.[\\w.]*org/.*"))
            .collect(toList());
    List<String> options = new ArrayList<>();
    for (String url : new LinkedHashSet<>(others)) {
      options.add(
          (options.isEmpty() && others.size() == urls.size()
                  ? "--index-url "
                  : "--extra-index-url ")
              + url);
    }
    return options;
  }
}
