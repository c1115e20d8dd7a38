package envspark.compat;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.function.Function;
import org.apache.hadoop.io.IOUtils;
import org.apache.spark.SparkEnv;
import org.apache.spark.SparkException;
import org.apache.spark.api.java.function.FlatMapFunction;
import org.apache.spark.api.python.PythonRDD$;
import org.apache.spark.io.CompressionCodec;
import org.apache.spark.io.CompressionCodec$;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.execution.QueryExecution;
import org.apache.spark.sql.execution.QueryExecution$;
import org.apache.spark.sql.execution.SQLExecution;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.adaptive.AdaptiveSparkPlanExec;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.StructField;
import scala.Option;
import scala.runtime.BoxedUnit;

/**
 * Collects a frame as pyspark's {@code collect} does, and serves it to Python as {@link
 * ColumnBlocks}. A block of no rows ends the stream.
 */
public final class CollectedColumns {
  private CollectedColumns() {}

  /** Runs the query, and returns the address and the secret of a socket that serves its result. */
  public static Object[] serve(Dataset<?> frame) {
    DataType[] types =
        Arrays.stream(frame.schema().fields()).map(StructField::dataType).toArray(DataType[]::new);
    Result result = asAction(frame, "collectToPython", plan -> collect(plan, types));
    return PythonRDD$.MODULE$.serveToStream(
        "serve-DataFrame",
        out -> {
          try {
            result.writeTo(out);
            out.write(new byte[Integer.BYTES]);
          } catch (IOException e) {
            throw new UncheckedIOException(e);
          }
          return BoxedUnit.UNIT;
        });
  }

  /** These are the steps of Dataset.withAction, so jobs, limits, listeners and errors are equal. */
  static <T> T asAction(Dataset<?> frame, String name, Function<SparkPlan, T> action) {
    QueryExecution query = frame.queryExecution();
    return SQLExecution.withNewExecutionId(
        query,
        Option.apply(name),
        () ->
            QueryExecution$.MODULE$.withInternalError(
                "The \"" + name + "\" action failed.",
                () -> {
                  query.executedPlan().resetMetrics();
                  return action.apply(query.executedPlan());
                }));
  }

  /** A type's name as Python has it, which leaves out a decimal's precision. */
  public static String nameOf(DataType type) {
    return type instanceof DecimalType ? "decimal" : type.typeName();
  }

  private static Result collect(SparkPlan plan, DataType[] types) {
    if (!collectsInItsOwnWay(plan)) {
      try {
        return packedByTasks(plan, types);
      } catch (SparkException failure) {
        // Rows may compress better than their columns, and the limit is meant for rows.
        if (!String.valueOf(failure.getMessage()).contains("spark.driver.maxResultSize")) {
          throw Reflection.rethrow(failure);
        }
        plan.resetMetrics();
      }
    }
    List<InternalRow> rows = Arrays.asList(plan.executeCollect());
    return out -> writeBlocks(rows.iterator(), types, out);
  }

  /** The driver then never has an object for each row. Scala throws the exception undeclared. */
  private static Result packedByTasks(SparkPlan plan, DataType[] types) throws SparkException {
    List<byte[]> parts = plan.execute().toJavaRDD().mapPartitions(new Packing(types)).collect();
    return out -> {
      for (byte[] part : parts) {
        try (InputStream in = codec().compressedInputStream(new ByteArrayInputStream(part))) {
          IOUtils.copyBytes(in, out, 1 << 16);
        }
      }
    };
  }

  /** A limit, for one, reads only as many partitions as it needs, and local rows need no job. */
  private static boolean collectsInItsOwnWay(SparkPlan plan) {
    SparkPlan root =
        plan instanceof AdaptiveSparkPlanExec ? ((AdaptiveSparkPlanExec) plan).inputPlan() : plan;
    return Reflection.method(root.getClass(), "executeCollect", 0).getDeclaringClass()
        != SparkPlan.class;
  }

  private static void writeBlocks(Iterator<InternalRow> rows, DataType[] types, OutputStream out)
      throws IOException {
    for (ColumnBlocks blocks = new ColumnBlocks(rows, types); blocks.hasNext(); ) {
      out.write(blocks.next());
    }
  }

  /** Spark compresses collected rows with this too, before it counts them for maxResultSize. */
  private static CompressionCodec codec() {
    return CompressionCodec$.MODULE$.createCodec(SparkEnv.get().conf());
  }

  private interface Result {
    void writeTo(OutputStream out) throws IOException;
  }

  private static final class Packing implements FlatMapFunction<Iterator<InternalRow>, byte[]> {
    private static final long serialVersionUID = 1;

    private final DataType[] types;

    Packing(DataType[] types) {
      this.types = types;
    }

    @Override
    public Iterator<byte[]> call(Iterator<InternalRow> rows) throws IOException {
      ByteArrayOutputStream bytes = new ByteArrayOutputStream();
      try (OutputStream out = codec().compressedOutputStream(bytes)) {
        writeBlocks(rows, types, out);
      }
      return Collections.singleton(bytes.toByteArray()).iterator();
    }
  }
}
