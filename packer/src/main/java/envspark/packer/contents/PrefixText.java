package envspark.packer.contents;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Finds the prefix's own path in bytes, and replaces it. */
public final class PrefixText {
  /** The longest that a C string, or the context of a match, is taken to be. */
  public static final int REACH = 64 * 1024;

  private final List<Spelling> spellings = new ArrayList<>();
  private final byte[] replacement;

  /** The {@code spellings} differ where the prefix was named through a symbolic link. */
  public PrefixText(Collection<String> spellings, String replacement) {
    spellings.stream()
        .distinct()
        .sorted(Comparator.comparingInt(String::length).reversed())
        .forEach(spelling -> this.spellings.add(new Spelling(spelling)));
    this.replacement = replacement.getBytes(UTF_8);
  }

  /** The first whole mention of the prefix that lies within {@code from} and {@code to}. */
  public @Nullable Match find(byte[] bytes, int from, int to) {
    Match first = null;
    for (Spelling spelling : spellings) {
      int at = spelling.find(bytes, from, to, first == null ? to : first.start);
      if (at >= 0) {
        first = new Match(at, at + spelling.path.length);
      }
    }
    return first;
  }

  /**
   * Copies text to {@code out} with the mentions that start before {@code limit} replaced, and
   * returns how far that went: to {@code limit}, or past it to the end of a mention.
   */
  public int replaceText(byte[] bytes, int from, int limit, int to, OutputStream out)
      throws IOException {
    int done = from;
    for (Match m = find(bytes, done, to); m != null && m.start < limit; m = find(bytes, done, to)) {
      out.write(bytes, done, m.start - done);
      out.write(replacement);
      done = m.end;
    }
    out.write(bytes, done, Math.max(0, limit - done));
    return Math.max(done, limit);
  }

  public String replaceText(String text) throws IOException {
    byte[] bytes = text.getBytes(UTF_8);
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    replaceText(bytes, 0, bytes.length, bytes.length, out);
    return out.toString(UTF_8);
  }

  /**
   * Rewrites in place the C string that goes on from {@code first}, as conda does: every mention in
   * it is replaced, its tail moves up, and NULs pad it to its old size. It may grow into the NULs
   * that installing left after it, up to the length of the {@code placeholder}.
   *
   * @return where the string ends
   * @throws NoRoom with the bytes unchanged
   */
  public int replaceCString(byte[] bytes, Match first, int to, int placeholder)
      throws IOException, NoRoom {
    int end = first.end;
    while (end < to && bytes[end] != 0) {
      end++;
    }
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    replaceText(bytes, first.start, end, end, out);
    int growth = out.size() - (end - first.start);
    if (growth > 0) {
      int mentions = 0;
      for (Match m = first; m != null; m = find(bytes, m.end, end)) {
        mentions++;
      }
      int spare = 0;
      while (end + spare + 1 < to && bytes[end + spare + 1] == 0 && spare < REACH) {
        spare++;
      }
      int longest = Math.min(placeholder, first.length() + spare / mentions);
      if (replacement.length > longest) {
        throw new NoRoom(Math.max(longest, first.length()));
      }
    }
    System.arraycopy(out.toByteArray(), 0, bytes, first.start, out.size());
    Arrays.fill(bytes, first.start + out.size(), end + Math.max(0, growth), (byte) 0);
    return first.start + out.size();
  }

  /**
   * Replaces a mention and pads it with slashes, so that nothing moves. This is for a binary that
   * was compiled against the prefix: the linker may have pointed other strings into its tail.
   */
  public void replaceInPlace(byte[] bytes, Match match) {
    Arrays.fill(bytes, match.start, match.end, (byte) '/');
    System.arraycopy(replacement, 0, bytes, match.start, replacement.length);
  }

  public boolean grows(Match match) {
    return replacement.length > match.length();
  }

  /** Where a mention lies. */
  public static final class Match {
    public final int start;
    public final int end;

    Match(int start, int end) {
      this.start = start;
      this.end = end;
    }

    public int length() {
      return end - start;
    }
  }

  /** The replacement does not fit into a binary. */
  public static final class NoRoom extends Exception {
    private static final long serialVersionUID = 1;
    public final int longest;

    NoRoom(int longest) {
      this.longest = longest;
    }
  }

  /**
   * Horspool's search on pairs of bytes, which in nearly all data skips the path's whole length.
   */
  private static final class Spelling {
    private static final int TABLE = 1 << 12;

    final byte[] path;
    private final boolean topLevel;
    private final byte[] skip = new byte[TABLE];

    Spelling(String text) {
      path = text.getBytes(UTF_8);
      topLevel = text.lastIndexOf('/') == 0;
      Arrays.fill(skip, (byte) Math.min(path.length - 1, Byte.MAX_VALUE));
      for (int i = 1; i < path.length; i++) {
        skip[pair(path, i)] = (byte) Math.min(path.length - 1 - i, Byte.MAX_VALUE);
      }
    }

    private static int pair(byte[] bytes, int second) {
      return ((bytes[second - 1] << 5) ^ bytes[second]) & (TABLE - 1);
    }

    int find(byte[] bytes, int from, int to, int startsBefore) {
      int stop = (int) Math.min(to, (long) startsBefore + path.length - 1);
      for (int last = candidate(bytes, from + path.length - 1, stop);
          last < stop;
          last = candidate(bytes, last + 1, stop)) {
        int start = last + 1 - path.length;
        if (Arrays.equals(bytes, start, last + 1, path, 0, path.length)
            && (last + 1 == to || !isNameByte(bytes[last + 1]))
            && startsPath(bytes, start)) {
          return start;
        }
      }
      return -1;
    }

    private int candidate(byte[] bytes, int from, int stop) {
      int longest = Math.min(path.length - 1, Byte.MAX_VALUE);
      int last = from;
      while (last < stop) {
        int step = skip[pair(bytes, last)];
        // The usual case is a branch of its own, so that the next load need not wait for this one.
        if (step == longest) {
          last += longest;
        } else if (step == 0) {
          break;
        } else {
          last += step;
        }
      }
      return last;
    }

    /** Accepts {@code -I/env}, but not the end of another path, such as {@code /usr/bin/env}. */
    private boolean startsPath(byte[] bytes, int start) {
      int word = start;
      while (word > 0 && start - word < 255 && isNameByte(bytes[word - 1])) {
        word--;
      }
      boolean afterSlash = word > 0 && bytes[word - 1] == '/';
      return word == start || (!afterSlash && (!topLevel || bytes[word] == '-'));
    }

    private static boolean isNameByte(byte b) {
      return (b >= 'a' && b <= 'z')
          || (b >= 'A' && b <= 'Z')
          || (b >= '0' && b <= '9')
          || b == '_'
          || b == '-'
          || b == '.';
    }
  }
}
