package envspark.packer.relocate;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import envspark.packer.contents.Entry;
import envspark.packer.contents.EntrySink;
import envspark.packer.contents.Inventory;
import envspark.packer.contents.PackOptions;
import envspark.packer.contents.PrefixText;
import envspark.packer.prefix.InstalledPackage;
import envspark.packer.prefix.NeutralPrefix;
import envspark.packer.prefix.Placeholders;
import envspark.packer.support.EnvsparkException;
import envspark.packer.support.Tasks;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.apache.commons.io.output.CountingOutputStream;

/**
 * Reads entries and hands them on with the prefix's path taken out. Every byte is searched, so
 * nothing rests on the package cache, and what pip or a script wrote is relocated too.
 *
 * <p>Owns a buffer of a fixed size, so each thread needs its own.
 */
public final class Relocator {
  private static final int BUFFER = 1 << 20;
  private static final Pattern HEADER = Pattern.compile("[^\\x00]*/include[/\\x00]");

  private final Inventory inventory;
  private final PrefixText prefix;
  private final PackOptions options;
  private final Consumer<String> stranded;
  private final byte[] buffer = new byte[BUFFER];

  /** {@code stranded} hears of each file in which the prefix has to stay. */
  public Relocator(
      Inventory inventory, PrefixText prefix, PackOptions options, Consumer<String> stranded) {
    this.stranded = stranded;
    this.inventory = inventory;
    this.prefix = prefix;
    this.options = options;
  }

  public void copy(Entry entry, EntrySink sink) throws IOException, InterruptedException {
    Tasks.checkInterrupt();
    if (entry.generated != null) {
      sink.whole(entry, entry.generated, entry.generated.length);
    } else if (entry.source == null) {
      sink.begin(entry, 0);
    } else if (Bytecode.isBytecode(entry) && entry.size < 32 * BUFFER) {
      // A Python that runs in the prefix replaces these as it likes, each in one step.
      try (InputStream in = open(entry.source)) {
        byte[] bytes = entry.size < BUFFER / 2 ? buffer : new byte[2 * (int) entry.size];
        Bytecode.copy(
            entry,
            bytes,
            in.readNBytes(bytes, 0, bytes.length),
            inventory,
            prefix,
            options.format() != PackOptions.Format.ZIP,
            sink);
      }
    } else {
      Edits edits =
          entry.size < BUFFER || options.destPrefix().isPresent()
              ? new Edits(entry.size)
              : Programs.edits(entry, entry.source, prefix);
      try (InputStream in = edits.over(open(entry.source))) {
        copyFile(entry.resized(edits.size()), in, sink);
      }
    }
  }

  private void copyFile(Entry entry, InputStream in, EntrySink sink)
      throws IOException, InterruptedException {
    if (entry.size < BUFFER) {
      int length = in.readNBytes(buffer, 0, (int) entry.size + 1);
      checkSize(entry, length, entry.size);
      copySmall(entry, buffer, length, sink);
      return;
    }
    int length = in.readNBytes(buffer, 0, BUFFER);
    if (isBinary(buffer, length)) {
      boolean program = Entry.isElf(buffer);
      sink.begin(entry, entry.size);
      Step step =
          (from, limit, to) -> {
            int done = replaceBinary(entry, program, buffer, from, limit, to);
            sink.write(buffer, from, done - from);
            return done;
          };
      checkSize(entry, slide(in, length, step), entry.size);
    } else {
      copyLargeText(entry, in, length, sink);
    }
  }

  private void copySmall(Entry entry, byte[] bytes, int length, EntrySink sink) throws IOException {

    boolean mentions = prefix.find(bytes, 0, length) != null;
    if (!mentions && !TextFiles.mayChange(entry, bytes, length)) {
      sink.whole(entry, bytes, length);
    } else if (isBinary(bytes, length)) {
      Edits edits =
          options.destPrefix().isPresent()
              ? new Edits(length)
              : Programs.edits(entry, ByteBuffer.wrap(bytes, 0, length), prefix);
      byte[] edited = edits.over(new ByteArrayInputStream(bytes, 0, length)).readAllBytes();
      replaceBinary(entry, Entry.isElf(bytes), edited, 0, edited.length, edited.length);
      sink.whole(entry, edited, edited.length);
    } else {
      ByteArrayOutputStream text = new ByteArrayOutputStream();
      prefix.replaceText(bytes, 0, length, length, text);
      byte[] changed = adapt(entry, text, mentions);
      sink.whole(entry, changed, changed.length);
    }
  }

  /** Latin-1 maps each byte to one character, so any encoding survives the edit. */
  private byte[] adapt(Entry entry, ByteArrayOutputStream text, boolean mentions) {
    String replacement = options.destPrefix().orElse(NeutralPrefix.PATH);
    return new TextFiles(entry, inventory, new String(replacement.getBytes(UTF_8), ISO_8859_1))
        .adapt(text.toString(ISO_8859_1), mentions)
        .getBytes(ISO_8859_1);
  }

  /** Text changes size, and the size comes first in an archive, so it is read twice. */
  private void copyLargeText(Entry entry, InputStream in, int length, EntrySink sink)
      throws IOException, InterruptedException {
    CountingOutputStream counted = new CountingOutputStream(OutputStream.nullOutputStream());
    checkSize(entry, replaceLargeText(entry, in, length, counted), entry.size);
    sink.begin(entry, counted.getByteCount());
    try (InputStream again = open(requireNonNull(entry.source))) {
      CountingOutputStream written = new CountingOutputStream(sink);
      replaceLargeText(entry, again, again.readNBytes(buffer, 0, BUFFER), written);
      checkSize(entry, written.getByteCount(), counted.getByteCount());
    }
  }

  private long replaceLargeText(Entry entry, InputStream in, int length, OutputStream out)
      throws IOException, InterruptedException {
    return slide(
        in,
        length,
        (from, limit, to) -> {
          if (from > 0 || !TextFiles.isScript(entry, buffer, to)) {
            return prefix.replaceText(buffer, from, limit, to, out);
          }
          ByteArrayOutputStream head = new ByteArrayOutputStream();
          int done = prefix.replaceText(buffer, from, limit, to, head);
          out.write(adapt(entry, head, false));
          return done;
        });
  }

  /**
   * Moves the buffer, which holds the file's first {@code length} bytes, over the whole file. Each
   * step sees some bytes before and after its own, so no mention is cut in two.
   *
   * @return the bytes read
   */
  private long slide(InputStream in, int length, Step step)
      throws IOException, InterruptedException {
    long total = length;
    int from = 0;
    int to = length;
    while (to == BUFFER) {
      Tasks.checkInterrupt();
      int done = step.take(from, to - PrefixText.REACH, to);
      from = 512;
      int kept = to - done + from;
      System.arraycopy(buffer, done - from, buffer, 0, kept);
      int read = in.readNBytes(buffer, kept, BUFFER - kept);
      total += read;
      to = kept + read;
    }
    step.take(from, to, to);
    return total;
  }

  /** Replaces the mentions that start before {@code limit}, and returns how far that went. */
  private int replaceBinary(Entry entry, boolean program, byte[] bytes, int from, int limit, int to)
      throws IOException {
    int done = from;
    for (PrefixText.Match m = prefix.find(bytes, done, to);
        m != null && m.start < limit;
        m = prefix.find(bytes, done, to)) {
      done = m.end;
      InstalledPackage owner = inventory.owner(entry);
      if (owner != null && owner.placeholders().has(entry.installedName)) {
        try {
          int room =
              options.destPrefix().isPresent() && prefix.grows(m)
                  ? owner.placeholders().length(entry.installedName)
                  : Placeholders.USUAL_LENGTH;
          done = prefix.replaceCString(bytes, m, to, room);
        } catch (PrefixText.NoRoom e) {
          refuseDestination(entry, e);
          stranded.accept(entry.installedName);
        }
      } else if (program && !prefix.grows(m)) {
        prefix.replaceInPlace(bytes, m);
      } else if (owner == null && !isHarmless(entry, bytes, m, to)) {
        // Other binaries, such as zips and databases, have checksums or lengths that an edit
        // breaks.
        stranded.accept(entry.installedName);
      }
    }
    return Math.max(done, limit);
  }

  /** Caches are made again, and compilers record their headers only for messages. */
  private static boolean isHarmless(Entry entry, byte[] bytes, PrefixText.Match match, int to) {
    return entry.name.startsWith("var/cache/")
        || HEADER
            .matcher(new String(bytes, match.end, Math.min(512, to - match.end), ISO_8859_1))
            .lookingAt();
  }

  private void refuseDestination(Entry entry, PrefixText.NoRoom e) {
    if (options.destPrefix().isPresent()) {
      throw new EnvsparkException(
          "The destination prefix is too long for the binary "
              + entry.name
              + ", which has room for "
              + e.longest
              + " bytes. Choose a shorter one, or none: the archive works at any path.",
          e);
    }
  }

  private static boolean isBinary(byte[] bytes, int length) {
    for (int i = 0; i < length; i++) {
      if (bytes[i] == 0) {
        return true;
      }
    }
    return false;
  }

  /** A FileInputStream is quicker to open, but only a Path can hold a name in any locale. */
  private static InputStream open(Path file) throws IOException {
    String name = file.toString();
    return name.indexOf('\uFFFD') < 0 ? new FileInputStream(name) : Files.newInputStream(file);
  }

  private static void checkSize(Entry entry, long actual, long expected) {
    if (actual != expected) {
      throw new EnvsparkException(
          entry.source
              + " changed while it was being packed. Pack again once nothing writes to it.");
    }
  }

  private interface Step {
    /** Deals with the buffer from {@code from} to at least {@code limit}, and says how far. */
    int take(int from, int limit, int to) throws IOException;
  }
}
