package envspark.compat;

import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import org.apache.spark.sql.catalyst.parser.ParserInterface;
import org.apache.spark.sql.execution.SparkSqlParser;

/**
 * Finds the beginning and the end of each {@code saveAsTable}. It looks the table up, may drop it,
 * and then writes it, and before Spark 4.1 no command spans those steps. It begins by parsing the
 * table's name. Only the thread's stack shows when it has ended.
 */
public final class SaveCalls {
  private static final String PARSE = "parseMultipartIdentifier";

  /** Java cuts a stack off at this depth, and the call may be in the part that is missing. */
  private static final int DEEPEST_STACK = 1024;

  /** Tells one call of a thread from its next. */
  private static final ThreadLocal<AtomicLong> BEGUN = ThreadLocal.withInitial(AtomicLong::new);

  private SaveCalls() {}

  /** Each method gets the parts of the table's name, on the saving thread, and may wait. */
  public interface Listener {
    /** This comes before a {@link WriteHooks.Listener} hears of the call. */
    void beforeAdmission(List<String> table);

    /** This comes after that, and before the call looks for the table. */
    void begun(List<String> table, BooleanSupplier isUnderWay);
  }

  public static ParserInterface watch(ParserInterface parser, Listener listener) {
    return ParserHook.before(
        parser,
        (method, text) -> {
          if (method.equals(PARSE) && isFirstStep(Thread.currentThread().getStackTrace())) {
            listener.beforeAdmission(parse(new SparkSqlParser(), text));
            // Parsing with the session's parser runs the hooks that stand behind this one.
            listener.begun(parse(parser, text), begin(Thread.currentThread()));
          }
        });
  }

  private static List<String> parse(ParserInterface parser, String name) {
    return ScalaValues.toList(Reflection.call(parser, PARSE, name));
  }

  /** Later steps parse names too, but not straight from the writer. */
  private static boolean isFirstStep(StackTraceElement[] stack) {
    for (int i = stack.length - 2; i >= 0; i--) {
      if (stack[i].getMethodName().equals(PARSE)) {
        return isWriter(stack[i + 1]) && saves(stack) > 0;
      }
    }
    return false;
  }

  private static BooleanSupplier begin(Thread thread) {
    AtomicLong begun = BEGUN.get();
    // A data source may save a table of its own, which does not end the call around it.
    long number = saves(thread.getStackTrace()) > 1 ? begun.get() : begun.incrementAndGet();
    return () -> {
      StackTraceElement[] stack = thread.getStackTrace();
      return begun.get() == number && (saves(stack) > 0 || stack.length >= DEEPEST_STACK);
    };
  }

  private static long saves(StackTraceElement[] stack) {
    return Arrays.stream(stack)
        .filter(frame -> isWriter(frame) && frame.getMethodName().equals("saveAsTable"))
        .count();
  }

  private static boolean isWriter(StackTraceElement frame) {
    return frame.getClassName().startsWith("org.apache.spark.sql.")
        && frame.getClassName().endsWith(".DataFrameWriter");
  }
}
