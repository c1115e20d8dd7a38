package envspark.compat;

import java.util.function.BiConsumer;
import org.apache.spark.SparkContext;
import org.apache.spark.scheduler.SparkListenerEvent;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.QueryExecution;
import org.apache.spark.sql.execution.SQLExecution;
import org.apache.spark.sql.execution.ui.SparkListenerSQLExecutionEnd;

/** Spark runs each query and command as an execution, which has a number while it lasts. */
public final class SqlExecutions {
  private SqlExecutions() {}

  /** Returns the number of the one that this thread is in, or -1. */
  public static long current(SparkContext context) {
    String property = context.getLocalProperty(SQLExecution.EXECUTION_ID_KEY());
    return property == null ? -1 : Long.parseLong(property);
  }

  public static boolean isRunning(long execution) {
    return SQLExecution.getQueryExecution(execution) != null;
  }

  /** EXPLAIN also optimises a command, but as part of another, and does not run it. */
  public static boolean runs(long execution, LogicalPlan command) {
    QueryExecution running = SQLExecution.getQueryExecution(execution);
    return running != null && command.getClass().isInstance(running.analyzed());
  }

  /** If the event is the end of one, gives its number and whether it succeeded to {@code ended}. */
  public static void ifEnded(SparkListenerEvent event, BiConsumer<Long, Boolean> ended) {
    if (event instanceof SparkListenerSQLExecutionEnd) {
      SparkListenerSQLExecutionEnd end = (SparkListenerSQLExecutionEnd) event;
      ended.accept(end.executionId(), end.executionFailure().isEmpty());
    }
  }
}
