package envspark.compat.catalog;

import static java.util.Arrays.asList;
import static java.util.Collections.emptyList;
import static java.util.Collections.singletonList;

import envspark.compat.Reflection;
import envspark.compat.ScalaValues;
import envspark.compat.SqlExecutions;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.TableIdentifier;
import org.apache.spark.sql.catalyst.catalog.CatalogTable;
import org.apache.spark.sql.catalyst.plans.logical.Command;
import org.apache.spark.sql.catalyst.plans.logical.DropTable;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Union;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.catalyst.util.CharVarcharUtils;
import org.apache.spark.sql.connector.catalog.CatalogPlugin;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.execution.command.AlterTableRenameCommand;
import org.apache.spark.sql.execution.command.CreateDataSourceTableAsSelectCommand;
import org.apache.spark.sql.execution.datasources.InsertIntoHadoopFsRelationCommand;
import scala.Option;

/**
 * Has a command that changes a table's files wait for its turn, and hold the table until it ends.
 * It is a rule of the optimiser because those run once the command's execution has begun. It
 * changes no plan.
 */
final class WriteRule extends Rule<LogicalPlan> {
  /** Commands that name one table, and the field that has the table or its name. */
  private static final Map<String, String> TABLE_FIELDS = new HashMap<>();

  static {
    TABLE_FIELDS.put("CreateDataSourceTableAsSelectCommand", "table");
    TABLE_FIELDS.put("CreateDataSourceTableCommand", "table");
    TABLE_FIELDS.put("CreateTableLikeCommand", "targetTable");
    TABLE_FIELDS.put("DropTableCommand", "tableName");
    TABLE_FIELDS.put("TruncateTableCommand", "tableName");
    TABLE_FIELDS.put("AlterTableDropPartitionCommand", "tableName");
    TABLE_FIELDS.put("AlterTableRenamePartitionCommand", "tableName");
  }

  private final SparkSession session;
  private final TableTurns turns;

  WriteRule(SparkSession session) {
    this.session = session;
    turns = new TableTurns(session);
  }

  @Override
  public LogicalPlan apply(LogicalPlan plan) {
    long execution = SqlExecutions.current(session.sparkContext());
    if ((plan instanceof Command || plan instanceof Union) && SqlExecutions.runs(execution, plan)) {
      // Spark 4.1 runs a statement with several INSERTs as their union.
      List<LogicalPlan> commands =
          plan instanceof Union
              ? ScalaValues.toList(Reflection.call(plan, "children"))
              : singletonList(plan);
      if (commands.stream().anyMatch(command -> !changedBy(command).isEmpty())) {
        turns.catalog().ifPresent(catalog -> begin(catalog, commands, execution));
      }
    }
    return plan;
  }

  private void begin(FileCatalog catalog, List<LogicalPlan> commands, long execution) {
    // A dynamic overwrite has a subfolder of its own, and users run several side by side.
    boolean shared = commands.stream().allMatch(WriteRule::isDynamicOverwrite);
    // All take their tables in one order, so that no two wait for each other.
    commands.stream()
        .flatMap(command -> changedBy(command).stream())
        .sorted(Comparator.comparing(turns::database).thenComparing(turns::name))
        .forEachOrdered(
            table ->
                catalog.hold(
                    turns.database(table),
                    turns.name(table),
                    shared,
                    () -> SqlExecutions.isRunning(execution)));
    for (LogicalPlan command : commands) {
      Option<CatalogTable> inserted = insertedBy(command);
      if (inserted.isDefined()) {
        requireUnchanged(catalog, inserted.get());
      }
      if (command instanceof CreateDataSourceTableAsSelectCommand
          || (inserted.isDefined() && !shared)) {
        TableIdentifier table = changedBy(command).get(0);
        catalog.prepareFolder(turns.database(table), turns.name(table));
      }
    }
  }

  private List<TableIdentifier> changedBy(LogicalPlan command) {
    String field = TABLE_FIELDS.get(command.nodeName());
    if (field != null) {
      Object table = Reflection.call(command, field);
      return singletonList(
          table instanceof CatalogTable
              ? ((CatalogTable) table).identifier()
              : (TableIdentifier) table);
    } else if (insertedBy(command).isDefined()) {
      return singletonList(insertedBy(command).get().identifier());
    } else if (command instanceof AlterTableRenameCommand) {
      AlterTableRenameCommand rename = (AlterTableRenameCommand) command;
      TableIdentifier old = rename.oldName();
      return asList(old, new TableIdentifier(rename.newName().table(), old.database()));
    } else if (command instanceof DropTable) {
      Object table = ((DropTable) command).child();
      Identifier name = (Identifier) Reflection.call(table, "identifier");
      String catalog = ((CatalogPlugin) Reflection.call(table, "catalog")).name();
      if (catalog.equals(TableTurns.SESSION_CATALOG) && name.namespace().length == 1) {
        return singletonList(new TableIdentifier(name.name(), Option.apply(name.namespace()[0])));
      }
    }
    return emptyList();
  }

  private static Option<CatalogTable> insertedBy(LogicalPlan command) {
    return command instanceof InsertIntoHadoopFsRelationCommand
        ? ((InsertIntoHadoopFsRelationCommand) command).catalogTable()
        : Option.empty();
  }

  private static boolean isDynamicOverwrite(LogicalPlan command) {
    return command instanceof InsertIntoHadoopFsRelationCommand
        && ((InsertIntoHadoopFsRelationCommand) command).dynamicPartitionOverwrite();
  }

  /**
   * An insert is planned before its turn. It would write into the folder of a table that has gone
   * since, or write files that the table's successor cannot read.
   */
  private void requireUnchanged(FileCatalog catalog, CatalogTable planned) {
    String database = turns.database(planned.identifier());
    String name = turns.name(planned.identifier());
    if (!catalog.hasTable(database, name)) {
      throw refusal(database, name, "dropped or renamed");
    }
    CatalogTable present = catalog.table(database, name);
    if (present.createTime() != planned.createTime() && !layout(present).equals(layout(planned))) {
      throw refusal(database, name, "replaced by one with other columns or another format");
    }
  }

  private static List<Object> layout(CatalogTable table) {
    return asList(
        table.provider(),
        table.storage().locationUri(),
        table.storage().properties(),
        CharVarcharUtils.replaceCharVarcharWithStringInSchema(table.schema()).catalogString(),
        Reflection.call(table, "partitionColumnNames"),
        table.bucketSpec());
  }

  /** pyspark shows an exception of this class without the JVM's trace. */
  private static IllegalArgumentException refusal(String database, String name, String change) {
    return new IllegalArgumentException(
        String.format(
            "Table %s.%s was %s while this insert waited for its turn. Nothing was written."
                + " Check the table, and run the insert again.",
            database, name, change));
  }
}
