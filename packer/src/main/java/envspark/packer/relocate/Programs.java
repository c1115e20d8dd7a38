package envspark.packer.relocate;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import envspark.packer.contents.Entry;
import envspark.packer.contents.PrefixText;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.regex.Pattern;

/** What compiled programs and libraries need besides a replaced prefix. */
final class Programs {
  private static final Pattern PYTHON = Pattern.compile("bin/python[\\d.t]*");

  private Programs() {}

  /** None for any other file. */
  static Edits edits(Entry entry, Path source, PrefixText prefix) throws IOException {
    if (entry.size > Integer.MAX_VALUE) {
      return new Edits(entry.size);
    }
    try (FileChannel file = FileChannel.open(source)) {
      return edits(
          entry,
          file.map(FileChannel.MapMode.READ_ONLY, 0, Math.min(entry.size, file.size())),
          prefix);
    }
  }

  static Edits edits(Entry entry, ByteBuffer file, PrefixText prefix) {
    Edits edits = new Edits(entry.size);
    try {
      Optional<Elf> elf = Elf.of(file);
      if (elf.isPresent()) {
        for (long tag : List.of(Elf.RUNPATH, Elf.RPATH)) {
          findLibrariesNearby(elf.get(), tag, entry, prefix, edits);
        }
        if (PYTHON.matcher(entry.name).matches()) {
          ignorePythonHome(elf.get(), edits);
        }
      }
      return edits;
    } catch (IndexOutOfBoundsException damaged) {
      return new Edits(entry.size); // No loader will take it, but it may be a test's data.
    }
  }

  /** The loader reads an rpath before anything can activate the environment. */
  private static void findLibrariesNearby(
      Elf elf, long tag, Entry entry, PrefixText prefix, Edits edits) {
    OptionalInt at = elf.stringOf(tag);
    if (at.isEmpty()) {
      return;
    }
    byte[] old = elf.string(at.getAsInt());
    byte[] origin = ("$ORIGIN" + entry.upToRoot()).getBytes(UTF_8);
    // Padded with slashes, since the linker may have pointed other strings into its tail.
    byte[] padded = old.clone();
    ByteArrayOutputStream longer = new ByteArrayOutputStream();
    boolean fits = true;
    int done = 0;
    for (PrefixText.Match m = prefix.find(old, 0, old.length);
        m != null;
        m = prefix.find(old, done, old.length)) {
      Arrays.fill(padded, m.start, m.end, (byte) '/');
      System.arraycopy(origin, 0, padded, m.start, Math.min(origin.length, m.length()));
      fits &= origin.length <= m.length();
      longer.write(old, done, m.start - done);
      longer.writeBytes(origin);
      done = m.end;
    }
    if (done > 0) {
      longer.write(old, done, old.length - done);
      edits.put(at.getAsInt(), padded);
      if (!fits && !elf.lengthen(tag, longer.toByteArray(), edits)) {
        edits.put(at.getAsInt(), old);
      }
    }
  }

  /**
   * A node's PYTHONHOME is meant for the node's Python, and ends this one before it has run any
   * code. So the program is made to ask for a variable that nobody sets.
   */
  private static void ignorePythonHome(Elf elf, Edits edits) {
    String program = new String(elf.loaded(), ISO_8859_1);
    String name = "PYTHONHOME";
    for (int at = program.indexOf(name); at >= 0; at = program.indexOf(name, at + 1)) {
      // From Python 3.11 on, built-in bytecode knows it by the second name.
      if (program.startsWith(name + "\0", at) || program.startsWith("ENV_", at - 4)) {
        edits.put(at, "_".getBytes(UTF_8));
      }
    }
  }
}
