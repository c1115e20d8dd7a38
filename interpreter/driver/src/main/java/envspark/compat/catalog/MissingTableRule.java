package envspark.compat.catalog;

import envspark.compat.Reflection;
import envspark.compat.ScalaValues;
import java.util.Arrays;
import java.util.Optional;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.TableIdentifier;
import org.apache.spark.sql.catalyst.analysis.UnresolvedRelation;
import org.apache.spark.sql.catalyst.analysis.UnresolvedTable;
import org.apache.spark.sql.catalyst.analysis.UnresolvedTableOrView;
import org.apache.spark.sql.catalyst.plans.logical.InsertIntoStatement;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.rules.Rule;

/**
 * A table does not exist while {@code saveAsTable} overwrites it. So when the analyser has not
 * found the table that a statement is to change, this waits for such a write and looks again.
 */
final class MissingTableRule extends Rule<LogicalPlan> {
  private static final String CHANGES = "Truncate(Table|Partition)|(Rename|Drop)Table";

  private final SparkSession session;
  private final TableTurns turns;

  MissingTableRule(SparkSession session) {
    this.session = session;
    turns = new TableTurns(session);
  }

  @Override
  public LogicalPlan apply(LogicalPlan plan) {
    Optional<TableIdentifier> missing = missingTable(plan);
    if (!missing.isPresent() || !turns.catalog().isPresent()) {
      return plan;
    }
    turns.await(missing.get());
    return session.sessionState().analyzer().ResolveRelations().apply(untried(plan));
  }

  /**
   * Each node remembers the rules that did nothing for it, and Spark does not try those again. An
   * insert's query is not copied, because a copy of that would be analysed anew.
   */
  private static LogicalPlan untried(LogicalPlan plan) {
    if (!(plan instanceof InsertIntoStatement)) {
      return (LogicalPlan) Reflection.call(plan, "clone");
    }
    Object[] fields = new Object[plan.productArity()];
    Arrays.setAll(fields, plan::productElement);
    return (LogicalPlan) Reflection.call(plan, "makeCopy", (Object) fields);
  }

  private Optional<TableIdentifier> missingTable(LogicalPlan plan) {
    Object table = null;
    if (plan instanceof InsertIntoStatement) {
      table = ((InsertIntoStatement) plan).table();
    } else if (plan.nodeName().matches(CHANGES)) {
      table = Reflection.call(plan, "child");
    }
    return table instanceof UnresolvedRelation
            || table instanceof UnresolvedTable
            || table instanceof UnresolvedTableOrView
        ? turns.find(ScalaValues.toList(Reflection.call(table, "multipartIdentifier")))
        : Optional.empty();
  }
}
