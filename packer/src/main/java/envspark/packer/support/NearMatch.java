package envspark.packer.support;

import java.util.Collection;
import java.util.Comparator;
import java.util.Locale;
import java.util.Optional;
import java.util.TreeSet;
import java.util.function.ToIntFunction;
import org.apache.commons.text.similarity.LevenshteinDistance;

/** Suggests what a misspelt name was meant to be. */
public final class NearMatch {
  private NearMatch() {}

  /** A sentence with the nearest of the {@code known} names, or with all when none is near. */
  public static String advice(String typed, Collection<String> known) {
    if (known.isEmpty()) {
      return "There are none here: remove it.";
    }
    return nearest(typed, known)
        .map(name -> "Did you mean '" + name + "'?")
        .orElse("Use one of: " + String.join(", ", new TreeSet<>(known)) + ".");
  }

  public static Optional<String> nearest(String typed, Collection<String> known) {
    String lower = typed.toLowerCase(Locale.ROOT);
    ToIntFunction<String> distance =
        name ->
            LevenshteinDistance.getDefaultInstance().apply(lower, name.toLowerCase(Locale.ROOT));
    return known.stream()
        .sorted()
        .min(Comparator.comparingInt(distance))
        .filter(name -> distance.applyAsInt(name) <= Math.max(2, typed.length() / 4));
  }
}
