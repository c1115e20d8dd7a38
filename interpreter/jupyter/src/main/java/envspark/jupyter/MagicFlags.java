package envspark.jupyter;

import static java.util.stream.Collectors.joining;

import envspark.packer.support.EnvsparkException;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The flags after one of sparkmagic's magics, written as Python's argparse takes them. */
final class MagicFlags {
  /** A flag, and the value that may be joined to it. */
  private static final Pattern FLAG = Pattern.compile("(--\\w+|-\\w)=?(.+)?");

  private final String magic;
  private final Map<Character, String> values = new HashMap<>();

  /** Each of the {@code known} flags is given as {@code -o --output}. Others are refused. */
  MagicFlags(String magic, String line, String... known) {
    this.magic = magic;
    Deque<String> words = new ArrayDeque<>(Arrays.asList(line.strip().split("\\s+", -1)));
    words.remove("");
    while (!words.isEmpty()) {
      String word = words.remove();
      Matcher flag = FLAG.matcher(word);
      char letter =
          Arrays.stream(known)
              .filter(
                  names ->
                      flag.matches() && Arrays.asList(names.split(" ")).contains(flag.group(1)))
              .findAny()
              .orElseThrow(() -> unknown(word, known))
              .charAt(1);
      if (letter == 'f' || letter == 'q') {
        if (flag.group(2) != null) {
          throw unknown(word, known);
        }
        values.put(letter, "");
      } else if (flag.group(2) == null && words.isEmpty()) {
        throw new EnvsparkException("%%" + magic + " " + word + " needs a value after it.");
      } else {
        values.put(letter, flag.group(2) != null ? flag.group(2) : words.remove());
      }
    }
  }

  private EnvsparkException unknown(String word, String... known) {
    String letters = Arrays.stream(known).map(one -> one.substring(0, 2)).collect(joining(", "));
    return new EnvsparkException(
        "%%"
            + magic
            + " does not take '"
            + word
            + "'. "
            + (letters.isEmpty() ? "It has no flags." : "Its flags are " + letters + "."));
  }

  boolean has(char letter) {
    return values.containsKey(letter);
  }

  /** Refuses a value that does not match the {@code pattern}, and says what the flag takes. */
  Optional<String> get(char letter, String pattern, String takes) {
    String value = values.get(letter);
    if (value != null && !value.matches(pattern)) {
      throw new EnvsparkException(
          "%%" + magic + " -" + letter + " is '" + value + "'. Give " + takes + ".");
    }
    return Optional.ofNullable(value);
  }

  Optional<String> variable(char letter) {
    return get(letter, "[\\p{L}_][\\p{L}\\w]*", "a variable's name");
  }

  Optional<Integer> number(char letter) {
    return get(letter, "-?\\d{1,9}", "a number of rows").map(Integer::valueOf);
  }
}
