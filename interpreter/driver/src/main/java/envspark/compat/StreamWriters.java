package envspark.compat;

import org.apache.spark.sql.streaming.DataStreamWriter;

/** What a stream's writer offers in public on every Spark, but with types that differ. */
public final class StreamWriters {
  private StreamWriters() {}

  public static void setOption(DataStreamWriter<?> writer, String key, String value) {
    Reflection.invoke(
        Reflection.overload(writer.getClass(), "option", String.class, String.class),
        writer,
        key,
        value);
  }
}
