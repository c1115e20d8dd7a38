package envspark.driver.cells;

import java.util.Arrays;
import org.apache.spark.SparkContext;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.Command;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.execution.ColumnarRule;
import org.apache.spark.sql.execution.QueryExecution;
import org.apache.spark.sql.execution.SQLExecution;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.command.DataWritingCommandExec;
import org.apache.spark.sql.execution.command.ExecutedCommandExec;
import org.apache.spark.sql.execution.datasources.v2.V2CommandExec;

/**
 * Asks {@link Writes} before each command starts, which keeps a cancelled cell's from starting.
 * Cancelling jobs is not enough: an overwrite deletes the old files before its first job. This is
 * the last rule that a plan passes before it runs.
 */
public final class WriteGate extends ColumnarRule {
  @Override
  public Rule<SparkPlan> postColumnarTransitions() {
    return new Rule<SparkPlan>() {
      @Override
      public SparkPlan apply(SparkPlan plan) {
        // Only commands: Spark remembers a query's failure, and the user may run that frame again.
        if (plan instanceof DataWritingCommandExec
            || plan instanceof ExecutedCommandExec
            || plan instanceof V2CommandExec) {
          Cells.context().ifPresent(context -> admit(plan, context));
        }
        return plan;
      }
    };
  }

  private static void admit(SparkPlan command, SparkContext context) {
    long execution = executionOf(context);
    // Outside an execution a command is only being planned.
    boolean runs = SQLExecution.getQueryExecution(execution) != null;
    Writes.admitCommand(
        Cells.callOf(context::getLocalProperty),
        Cells.owner(context::getLocalProperty).orElse(null),
        runs ? WriteTarget.of(command, execution).orElse(null) : null,
        execution);
  }

  /** A rule of the optimiser, which comes before a write waits for its turn at a table. */
  public static Rule<LogicalPlan> onPlanning(SparkSession session) {
    SparkContext context = session.sparkContext();
    return new Rule<LogicalPlan>() {
      @Override
      public LogicalPlan apply(LogicalPlan plan) {
        long execution = executionOf(context);
        QueryExecution running = SQLExecution.getQueryExecution(execution);
        if (plan instanceof Command
            && running != null
            && plan.getClass().isInstance(running.analyzed())) {
          Cells.owner(context::getLocalProperty)
              .ifPresent(
                  work ->
                      WriteTarget.of(plan, execution)
                          .ifPresent(
                              target ->
                                  Writes.admitPlanning(
                                      Cells.callOf(context::getLocalProperty),
                                      work,
                                      target,
                                      execution)));
        }
        return plan;
      }
    };
  }

  private static long executionOf(SparkContext context) {
    String property = context.getLocalProperty(SQLExecution.EXECUTION_ID_KEY());
    return property == null ? -1 : Long.parseLong(property);
  }

  /** Parsing the table's name is the first thing that {@code saveAsTable} does. */
  public static void onParsingTableName(String table) {
    if (Arrays.stream(Thread.currentThread().getStackTrace())
        .anyMatch(
            frame ->
                frame.getMethodName().equals("saveAsTable")
                    && frame.getClassName().endsWith(".DataFrameWriter"))) {
      Cells.context()
          .filter(context -> Cells.isInCall())
          .ifPresent(
              context ->
                  Writes.admitSave(
                      Cells.callOf(context::getLocalProperty),
                      Cells.owner(context::getLocalProperty).orElse(null),
                      table));
    }
  }
}
