package envspark.compat;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.Iterator;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DecimalType;

/**
 * Turns rows into blocks of columns, which pandas_columns.py reads.
 *
 * <p>A block is little-endian, and begins with its number of rows, as an int. Each column then has
 * a byte for each row, which is 1 for a null, and a number for each row, which is 0 for a null. For
 * strings and decimals that number is an int, the length of the text, and the texts follow in
 * UTF-8.
 */
final class ColumnBlocks implements Iterator<byte[]> {
  private static final int MOST_ROWS = 4096;

  /** A block ends with the row that takes it past this, so that long texts need little memory. */
  private static final int ENOUGH_BYTES = 4 << 20;

  private final Iterator<InternalRow> rows;
  private final Column[] columns;

  ColumnBlocks(Iterator<InternalRow> rows, DataType[] types) {
    this.rows = rows;
    columns = new Column[types.length];
    Arrays.setAll(columns, at -> new Column(at, types[at]));
  }

  @Override
  public boolean hasNext() {
    return rows.hasNext();
  }

  @Override
  public byte[] next() {
    int count = 0;
    int size = Integer.BYTES;
    do {
      size = Math.addExact(size, add(rows.next()));
      count++;
    } while (count < MOST_ROWS && size < ENOUGH_BYTES && rows.hasNext());
    ByteBuffer block = ByteBuffer.allocate(size).order(ByteOrder.LITTLE_ENDIAN).putInt(count);
    for (Column column : columns) {
      column.nulls.moveTo(block);
      column.numbers.moveTo(block);
      column.texts.moveTo(block);
    }
    return block.array();
  }

  /** Returns the number of bytes. Spark reuses the row for the next one. */
  private int add(InternalRow row) {
    int size = 0;
    for (Column column : columns) {
      size += column.add(row);
    }
    return size;
  }

  private enum Kind {
    BOOLEAN(1),
    BYTE(1),
    SHORT(2),
    INT(4),
    LONG(8),
    FLOAT(4),
    DOUBLE(8),
    TEXT(4);

    final int width;

    Kind(int width) {
      this.width = width;
    }

    static Kind of(DataType type) {
      switch (CollectedColumns.nameOf(type)) {
        case "boolean":
          return BOOLEAN;
        case "byte":
          return BYTE;
        case "short":
          return SHORT;
        case "integer":
        case "date":
          return INT;
        case "long":
        case "timestamp":
        case "timestamp_ntz":
          return LONG;
        case "float":
          return FLOAT;
        case "double":
          return DOUBLE;
        case "string":
        case "decimal":
          return TEXT;
        default:
          throw new IllegalArgumentException("A column of " + type + " cannot be served.");
      }
    }
  }

  private static final class Column {
    final Bytes nulls = new Bytes();
    final Bytes numbers = new Bytes();
    final Bytes texts = new Bytes();
    private final int at;
    private final DataType type;
    private final Kind kind;

    Column(int at, DataType type) {
      this.at = at;
      this.type = type;
      kind = Kind.of(type);
    }

    int add(InternalRow row) {
      boolean isNull = row.isNullAt(at);
      int before = texts.size;
      nulls.add(isNull ? 1 : 0, 1);
      numbers.add(isNull ? 0 : number(row), kind.width);
      return 1 + kind.width + texts.size - before;
    }

    /** For a text, this also adds the text itself. */
    private long number(InternalRow row) {
      switch (kind) {
        case BOOLEAN:
          return row.getBoolean(at) ? 1 : 0;
        case BYTE:
          return row.getByte(at);
        case SHORT:
          return row.getShort(at);
        case INT:
          return row.getInt(at);
        case LONG:
          return row.getLong(at);
        case FLOAT:
          return Float.floatToRawIntBits(row.getFloat(at));
        case DOUBLE:
          return Double.doubleToRawLongBits(row.getDouble(at));
        default:
          byte[] text = text(row);
          texts.add(text);
          return text.length;
      }
    }

    private byte[] text(InternalRow row) {
      if (type instanceof DecimalType) {
        DecimalType decimal = (DecimalType) type;
        // This is the notation in which Spark's pickler sends one.
        return row.getDecimal(at, decimal.precision(), decimal.scale())
            .toJavaBigDecimal()
            .toEngineeringString()
            .getBytes(UTF_8);
      }
      if (row instanceof UnsafeRow) {
        byte[] bytes = row.getBinary(at);
        if (isAscii(bytes)) {
          return bytes;
        }
      }
      // Spark's strings may hold invalid UTF-8, which is replaced on the way through a String.
      return row.getString(at).getBytes(UTF_8);
    }

    private static boolean isAscii(byte[] text) {
      for (byte one : text) {
        if (one < 0) {
          return false;
        }
      }
      return true;
    }
  }

  /** Grows as needed. A ByteArrayOutputStream would take a lock for each value. */
  private static final class Bytes {
    private byte[] content = new byte[0];
    int size;

    void add(long number, int width) {
      makeRoom(width);
      for (int at = 0; at < width; at++) {
        content[size++] = (byte) (number >> (8 * at));
      }
    }

    void add(byte[] more) {
      makeRoom(more.length);
      System.arraycopy(more, 0, content, size, more.length);
      size += more.length;
    }

    private void makeRoom(int more) {
      if (more > content.length - size) {
        content = Arrays.copyOf(content, Math.max(Math.addExact(size, more), 2 * size));
      }
    }

    void moveTo(ByteBuffer block) {
      block.put(content, 0, size);
      size = 0;
    }
  }
}
