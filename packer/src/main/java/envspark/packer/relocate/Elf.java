package envspark.packer.relocate;

import static java.util.stream.Collectors.toList;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;

/** The headers of a 64-bit little-endian program or library, as far as relocating needs them. */
final class Elf {
  static final long RPATH = 15;
  static final long RUNPATH = 29;
  private static final long STRTAB = 5;
  private static final long STRSZ = 10;
  private static final int LOAD = 1;
  private static final int DYNAMIC = 2;
  private static final int NOTE = 4;
  private static final int DYNAMIC_SECTION = 6;
  private static final int READABLE = 4;
  private static final int SEGMENT = 56;
  private static final int SECTION = 64;

  private final ByteBuffer file;

  /** Where each program header lies in the file. */
  private final List<Integer> segments = new ArrayList<>();

  /** Where the value of each of the dynamic section's tags lies. */
  private final Map<Long, Integer> tags = new HashMap<>();

  /** Reading a damaged {@code file} ends with an IndexOutOfBoundsException. */
  private Elf(ByteBuffer file) {
    this.file = file;
    for (int i = 0; i < file.getChar(56); i++) {
      segments.add(number(32) + i * SEGMENT);
    }
    for (int segment : segments(DYNAMIC)) {
      for (int at = number(segment + 8); file.getLong(at) != 0; at += 16) {
        tags.put(file.getLong(at), at + 8);
      }
    }
  }

  static Optional<Elf> of(ByteBuffer file) {
    file.order(ByteOrder.LITTLE_ENDIAN);
    return file.getInt(0) == 0x464c457f && file.getShort(4) == 0x0102
        ? Optional.of(new Elf(file))
        : Optional.empty();
  }

  private int number(int at) {
    return (int) file.getLong(at);
  }

  private List<Integer> segments(int type) {
    return segments.stream().filter(at -> file.getInt(at) == type).collect(toList());
  }

  byte[] bytes(int from, int length) {
    Objects.checkFromIndexSize(from, length, file.limit());
    byte[] bytes = new byte[length];
    file.duplicate().position(from).get(bytes);
    return bytes;
  }

  /** All that is loaded into memory, which is not the debug information. */
  byte[] loaded() {
    return bytes(
        0,
        segments(LOAD).stream().mapToInt(at -> number(at + 8) + number(at + 32)).max().orElse(0));
  }

  /** Where the string that a dynamic {@code tag} names lies in the file. */
  OptionalInt stringOf(long tag) {
    Integer at = tags.get(tag);
    return at == null ? OptionalInt.empty() : OptionalInt.of(strings() + number(at));
  }

  byte[] string(int from) {
    int end = from;
    while (file.get(end) != 0) {
      end++;
    }
    return bytes(from, end - from);
  }

  private int strings() {
    long address = file.getLong(tags.getOrDefault(STRTAB, -1));
    for (int load : segments(LOAD)) {
      long into = address - file.getLong(load + 16);
      if (into >= 0 && into < file.getLong(load + 32)) {
        return (int) into + number(load + 8);
      }
    }
    throw new IndexOutOfBoundsException("The string table is not loaded.");
  }

  /**
   * Gives a dynamic {@code tag} a string that is longer than its old one. A copy of the string
   * table goes to the end of the file, and is loaded by the header of a note, which loaders do not
   * need.
   *
   * @return whether there was such a header
   */
  boolean lengthen(long tag, byte[] string, Edits edits) {
    List<Integer> notes = segments(NOTE);
    if (notes.isEmpty() || edits.size() != file.limit()) {
      return false;
    }
    int sizeAt = tags.getOrDefault(STRSZ, -1);
    int oldSize = number(sizeAt);
    byte[] table = Arrays.copyOf(bytes(strings(), oldSize), oldSize + string.length + 1);
    edits.applyTo(table, 0, oldSize, strings());
    System.arraycopy(string, 0, table, oldSize, string.length);

    List<Integer> loads = segments(LOAD);
    int last = loads.get(loads.size() - 1);
    long offset = file.limit();
    long page = Math.max(4096, file.getLong(last + 48));
    long address =
        ((file.getLong(last + 16) + file.getLong(last + 40)) / page + 1) * page + offset % page;
    // Loaded segments must stand in order of address.
    ByteArrayOutputStream headers = new ByteArrayOutputStream();
    for (int segment : segments) {
      if (segment != notes.get(notes.size() - 1)) {
        headers.writeBytes(bytes(segment, SEGMENT));
      }
      if (segment == last) {
        headers.writeBytes(
            numbers(
                (long) READABLE << 32 | LOAD,
                offset,
                address,
                address,
                table.length,
                table.length,
                page));
      }
    }
    edits.put(segments.get(0), headers.toByteArray());
    edits.put(tags.getOrDefault(STRTAB, -1), numbers(address));
    edits.put(sizeAt, numbers(table.length));
    edits.put(tags.getOrDefault(tag, -1), numbers(oldSize));
    // Linkers find the table through the sections.
    for (int i = 0; i < file.getChar(60); i++) {
      int section = number(40) + i * SECTION;
      if (file.getInt(section + 4) == DYNAMIC_SECTION) {
        edits.put(
            number(40) + file.getInt(section + 40) * SECTION + 16,
            numbers(address, offset, table.length));
      }
    }
    edits.put(offset, table);
    return true;
  }

  private static byte[] numbers(long... values) {
    ByteBuffer bytes =
        ByteBuffer.allocate(values.length * Long.BYTES).order(ByteOrder.LITTLE_ENDIAN);
    bytes.asLongBuffer().put(values);
    return bytes.array();
  }
}
