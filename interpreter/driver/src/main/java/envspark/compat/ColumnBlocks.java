package envspark.compat;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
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

  /** Blocks of wide rows and of long texts end sooner, at about this size. */
  private static final int ENOUGH_BYTES = 4 << 20;

  private final Iterator<InternalRow> rows;
  private final int mostRows;
  private final Column[] columns;

  ColumnBlocks(Iterator<InternalRow> rows, DataType[] types) {
    this.rows = rows;
    mostRows = Math.min(MOST_ROWS, 1 + ENOUGH_BYTES / Long.BYTES / types.length);
    columns = new Column[types.length];
    Arrays.setAll(columns, at -> new Column(at, types[at], mostRows));
  }

  @Override
  public boolean hasNext() {
    return rows.hasNext();
  }

  @Override
  public byte[] next() {
    int count = 0;
    long size = 0;
    do {
      size += add(rows.next(), count++);
    } while (count < mostRows && size < ENOUGH_BYTES && rows.hasNext());
    for (Column column : columns) {
      size += count * (1L + column.kind.width);
    }
    ByteBuffer block = ByteBuffer.allocate(Math.toIntExact(Integer.BYTES + size));
    block.order(ByteOrder.LITTLE_ENDIAN).putInt(count);
    for (Column column : columns) {
      column.moveTo(block, count);
    }
    return block.array();
  }

  /** Returns the size of its texts. Spark reuses the row for the next one. */
  private long add(InternalRow row, int number) {
    long size = 0;
    for (Column column : columns) {
      size += column.add(row, number);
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
    final Kind kind;
    private final int at;
    private final DataType type;
    private final byte[] nulls;
    private final long[] numbers;
    private final ByteArrayOutputStream texts = new ByteArrayOutputStream();

    Column(int at, DataType type, int mostRows) {
      this.at = at;
      this.type = type;
      kind = Kind.of(type);
      nulls = new byte[mostRows];
      numbers = new long[mostRows];
    }

    long add(InternalRow row, int place) {
      boolean isNull = row.isNullAt(at);
      nulls[place] = (byte) (isNull ? 1 : 0);
      numbers[place] = isNull ? 0 : number(row);
      return kind == Kind.TEXT ? numbers[place] : 0;
    }

    void moveTo(ByteBuffer block, int count) {
      block.put(nulls, 0, count);
      byte[] bytes = new byte[count * kind.width];
      if (kind.width == Long.BYTES) {
        ByteBuffer.wrap(bytes).order(block.order()).asLongBuffer().put(numbers, 0, count);
      } else {
        narrow(bytes, kind.width);
      }
      block.put(bytes).put(texts.toByteArray());
      texts.reset();
    }

    private void narrow(byte[] bytes, int width) {
      for (int place = 0, next = 0; next < bytes.length; place++) {
        for (int part = 0; part < width; part++) {
          bytes[next++] = (byte) (numbers[place] >> (8 * part));
        }
      }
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
          texts.write(text, 0, text.length);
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
}
