package envspark.driver.sql;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.util.Collection;
import java.util.HashSet;
import java.util.Set;

/** Finds the names that a pickled Python function uses, which all stand in it as text. */
final class Pickles {
  /** The opcode of a short string. Its length follows, and may look like a letter. */
  private static final byte SHORT_STRING = (byte) 0x8c;

  private static final int LONGEST_NAME = 255;

  private Pickles() {}

  /** Returns those of the names that it has. One with letters beyond ASCII always counts. */
  static Set<String> namesIn(byte[] pickle, Collection<String> names) {
    Set<String> wanted = new HashSet<>(names);
    Set<String> found = new HashSet<>(names);
    found.removeIf(name -> name.matches("\\w+"));
    int start = 0;
    for (int end = 0; end <= pickle.length; end++) {
      if (end < pickle.length && isInName(pickle[end])) {
        continue;
      }
      if (end > start && end - start <= LONGEST_NAME) {
        String word = new String(pickle, start, end - start, US_ASCII);
        boolean hasLength = start > 0 && pickle[start - 1] == SHORT_STRING;
        String name = hasLength ? word.substring(1) : word;
        if (wanted.contains(name)) {
          found.add(name);
        }
      }
      start = end + 1;
    }
    return found;
  }

  private static boolean isInName(byte letter) {
    return letter == '_' || (letter > 0 && Character.isLetterOrDigit(letter));
  }
}
