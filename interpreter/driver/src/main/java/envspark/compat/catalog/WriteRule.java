package envspark.compat.catalog;

import envspark.compat.SqlExecutions;
import java.util.Locale;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.TableIdentifier;
import org.apache.spark.sql.catalyst.catalog.CatalogTable;
import org.apache.spark.sql.catalyst.catalog.ExternalCatalog;
import org.apache.spark.sql.catalyst.catalog.SessionCatalog;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.execution.command.CreateDataSourceTableAsSelectCommand;
import org.apache.spark.sql.execution.datasources.InsertIntoHadoopFsRelationCommand;

/**
 * Tells the catalog that a command is about to write into a table, which Spark does not do. It is a
 * rule of the optimiser because those run once the command's execution has begun. It changes no
 * plan.
 */
final class WriteRule extends Rule<LogicalPlan> {
  private final SparkSession session;

  WriteRule(SparkSession session) {
    this.session = session;
  }

  @Override
  public LogicalPlan apply(LogicalPlan plan) {
    if (plan instanceof CreateDataSourceTableAsSelectCommand) {
      announce(plan, ((CreateDataSourceTableAsSelectCommand) plan).table());
    } else if (plan instanceof InsertIntoHadoopFsRelationCommand) {
      InsertIntoHadoopFsRelationCommand insert = (InsertIntoHadoopFsRelationCommand) plan;
      // A dynamic overwrite has a subfolder of its own, and users run several side by side.
      if (insert.catalogTable().isDefined() && !insert.dynamicPartitionOverwrite()) {
        announce(plan, insert.catalogTable().get());
      }
    }
    return plan;
  }

  private void announce(LogicalPlan command, CatalogTable table) {
    ExternalCatalog catalog = session.sharedState().externalCatalog().unwrapped();
    long execution = SqlExecutions.current(session.sparkContext());
    if (catalog instanceof CatalogAdapter && SqlExecutions.runs(execution, command)) {
      SessionCatalog names = session.sessionState().catalog();
      TableIdentifier name = table.identifier();
      String database =
          name.database().isDefined() ? name.database().get() : names.getCurrentDatabase();
      ((CatalogAdapter) catalog)
          .catalog.beginWrite(stored(database), stored(name.table()), execution);
    }
  }

  /** The name as Spark gives it to the catalog. */
  private String stored(String name) {
    return session.sessionState().conf().caseSensitiveAnalysis()
        ? name
        : name.toLowerCase(Locale.ROOT);
  }
}
