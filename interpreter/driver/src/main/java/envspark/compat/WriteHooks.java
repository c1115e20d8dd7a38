package envspark.compat;

import java.util.Arrays;
import org.apache.spark.SparkContext;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.catalyst.plans.logical.Command;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.execution.ColumnarRule;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.command.DataWritingCommandExec;
import org.apache.spark.sql.execution.command.ExecutedCommandExec;
import org.apache.spark.sql.execution.datasources.v2.V2CommandExec;
import org.jspecify.annotations.Nullable;

/**
 * Tells a {@link Listener} of each write before it changes anything. Spark has no such event, so
 * this hooks into its parser and its planner, with rules that change no plan.
 */
public final class WriteHooks {
  private static final String RDD_WRITER =
      Reflection.type("org.apache.spark.internal.io.SparkHadoopWriter$").getName();

  private WriteHooks() {}

  /** Each method is called on the writing thread, and may wait, or throw to refuse the write. */
  public interface Listener {
    /** In overwrite mode, {@code saveAsTable} drops the table before it runs any command. */
    void beforeSaveAsTable(String table);

    /** This comes before a write waits for its turn at a table. */
    void beforePlanning(WriteTarget target, long execution);

    /** This comes last before any command. The target is null if it writes no rows. */
    void beforeCommand(@Nullable WriteTarget target, long execution);
  }

  public static void add(SparkSessionExtensions extensions, Listener listener) {
    ParserHook.onSaveAsTable(extensions, listener::beforeSaveAsTable);
    extensions.injectOptimizerRule(session -> new Planning(session.sparkContext(), listener));
    extensions.injectColumnar(
        session ->
            new ColumnarRule() {
              @Override
              public Rule<SparkPlan> postColumnarTransitions() {
                return new LastRule(session.sparkContext(), listener);
              }
            });
  }

  /** An RDD is saved with no command, so only the thread's stack shows that. */
  public static boolean isSavingRdd(Thread thread) {
    return Arrays.stream(thread.getStackTrace())
        .anyMatch(
            frame ->
                frame.getClassName().equals(RDD_WRITER) && frame.getMethodName().equals("write"));
  }

  private static final class Planning extends Rule<LogicalPlan> {
    private final SparkContext context;
    private final Listener listener;

    Planning(SparkContext context, Listener listener) {
      this.context = context;
      this.listener = listener;
    }

    @Override
    public LogicalPlan apply(LogicalPlan plan) {
      long execution = SqlExecutions.current(context);
      if (plan instanceof Command && SqlExecutions.runs(execution, plan)) {
        WriteTarget target = WriteTargets.of(plan, execution);
        if (target != null) {
          listener.beforePlanning(target, execution);
        }
      }
      return plan;
    }
  }

  private static final class LastRule extends Rule<SparkPlan> {
    private final SparkContext context;
    private final Listener listener;

    LastRule(SparkContext context, Listener listener) {
      this.context = context;
      this.listener = listener;
    }

    @Override
    public SparkPlan apply(SparkPlan plan) {
      // Queries are left alone: Spark remembers a failure, and the user may run that frame again.
      if (plan instanceof DataWritingCommandExec
          || plan instanceof ExecutedCommandExec
          || plan instanceof V2CommandExec) {
        long execution = SqlExecutions.current(context);
        // Outside an execution, a command is only being planned.
        listener.beforeCommand(
            SqlExecutions.isRunning(execution) ? WriteTargets.of(plan, execution) : null,
            execution);
      }
      return plan;
    }
  }
}
