package envspark.launch.protocol.value;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** A value in the form that this package describes. */
public final class Value {
  /** In the order of their numbers in a file. */
  public enum Kind {
    NULL,
    SCALAR,
    VECTOR,
    LIST,
    MAP,
    NAMED,
    /** Only in a file. It is read as the vector or the list that it holds. */
    TUPLE,
    /** Only in a file, as a tuple is. */
    SET,
    ARRAY,
    FRAME,
    SPARK_FRAME
  }

  private static final Column NONE = Column.of(Column.Type.TEXT, Collections.emptyList());

  public static final Value NULL = new Value(Kind.NULL, NONE, NONE);

  public final Kind kind;

  /** A map's keys, the names of a vector's items or of a frame's columns, or an array's sizes. */
  public final Column names;

  /** For a scalar the one item, and for a Spark frame the name of its view. */
  public final Column items;

  /**
   * A frame's, with those of its index first. Row labels that are text come as a column, and row
   * numbers not at all.
   */
  public final List<Column> columns;

  /** A frame's. */
  public final int rows;

  private Value(Kind kind, Column names, Column items) {
    this(kind, names, items, Collections.emptyList(), 0);
  }

  private Value(Kind kind, Column names, Column items, List<Column> columns, int rows) {
    this.kind = kind;
    this.names = names;
    this.items = items;
    this.columns = columns;
    this.rows = rows;
  }

  /** Of a column that has one item. */
  public static Value scalar(Column item) {
    return new Value(Kind.SCALAR, NONE, item);
  }

  public static Value scalar(Column.Type type, Object item) {
    return scalar(Column.of(type, Collections.singletonList(item)));
  }

  /** A list if the items are of any type, and otherwise a vector. */
  public static Value sequence(Column items) {
    return new Value(items.type == Column.Type.ANY ? Kind.LIST : Kind.VECTOR, NONE, items);
  }

  public static Value map(Column keys, List<Value> values) {
    return new Value(Kind.MAP, keys, Column.of(Column.Type.ANY, values));
  }

  public static Value frame(Column names, List<Column> columns, int rows) {
    return new Value(Kind.FRAME, names, NONE, columns, rows);
  }

  /** A Spark frame is passed as the name of a global temporary view. */
  public static Value sparkFrame(String view) {
    return new Value(
        Kind.SPARK_FRAME, NONE, Column.of(Column.Type.TEXT, Collections.singletonList(view)));
  }

  /** For what other interpreters of Zeppelin have shared. */
  public static Value of(JsonNode json) {
    if (json.isContainerNode()) {
      List<String> keys = new ArrayList<>();
      List<Value> values = new ArrayList<>();
      json.fieldNames().forEachRemaining(keys::add);
      json.forEach(item -> values.add(of(item)));
      return json.isObject()
          ? map(Column.of(Column.Type.TEXT, keys), values)
          : sequence(Column.of(Column.Type.ANY, values));
    } else if (json.isIntegralNumber()) {
      return json.canConvertToLong()
          ? scalar(Column.Type.LONG, json.asLong())
          : scalar(Column.Type.BIG_INTEGER, json.bigIntegerValue());
    } else if (json.isNumber()) {
      return scalar(Column.Type.DOUBLE, json.asDouble());
    } else if (json.isBoolean()) {
      return scalar(Column.Type.BOOLEAN, json.asBoolean());
    }
    return json.isNull() || json.isMissingNode() ? NULL : scalar(Column.Type.TEXT, json.asText());
  }

  /** The file is mapped, so a large frame takes no room in the heap. */
  public static Value read(Path file) throws IOException {
    try (FileChannel channel = FileChannel.open(file)) {
      return read(channel.map(FileChannel.MapMode.READ_ONLY, 0, channel.size()));
    }
  }

  public static Value read(ByteBuffer in) {
    Kind kind = Kind.values()[in.order(ByteOrder.LITTLE_ENDIAN).get()];
    switch (kind) {
      case NULL:
        return NULL;
      case TUPLE:
      case SET:
        return read(in);
      case MAP:
      case NAMED:
      case ARRAY:
        return new Value(kind, Column.read(in), Column.read(in));
      case SPARK_FRAME:
        return sparkFrame(Bytes.text(in));
      case FRAME:
        int rows = in.getInt();
        in.getInt();
        Column labels = read(in).items;
        Column names = Column.read(in);
        List<Column> columns = new ArrayList<>();
        while (columns.size() < names.size()) {
          columns.add(Column.read(in));
        }
        return labels.type == Column.Type.TEXT && !labels.isEmpty()
            ? withLabels(labels, names, columns)
            : frame(names, columns, rows);
      default:
        return new Value(kind, NONE, Column.read(in));
    }
  }

  private static Value withLabels(Column labels, Column names, List<Column> columns) {
    List<Value> allNames = new ArrayList<>();
    allNames.add(scalar(Column.Type.TEXT, names.contains("index") ? "level_0" : "index"));
    for (int at = 0; at < names.size(); at++) {
      allNames.add(scalar(names.slice(at, at + 1)));
    }
    columns.add(0, labels);
    return frame(Column.of(Column.Type.ANY, allNames), columns, labels.size());
  }

  public void write(Path file) throws IOException {
    try (OutputStream out = new BufferedOutputStream(Files.newOutputStream(file))) {
      write(out);
    }
  }

  public void write(OutputStream out) throws IOException {
    write(new Bytes.Writer(out));
  }

  @SuppressWarnings("EnumOrdinal") // The form numbers them by their order.
  void write(Bytes.Writer out) throws IOException {
    out.number(kind.ordinal(), 1);
    if (kind == Kind.SPARK_FRAME) {
      out.text(String.valueOf(items.get(0)));
    } else if (kind == Kind.FRAME) {
      out.number(rows, 4).number(0, 4);
      NULL.write(out);
      names.write(out);
      for (Column column : columns) {
        column.write(out);
      }
    } else if (kind != Kind.NULL) {
      if (kind == Kind.MAP || kind == Kind.NAMED || kind == Kind.ARRAY) {
        names.write(out);
      }
      items.write(out);
    }
  }
}
