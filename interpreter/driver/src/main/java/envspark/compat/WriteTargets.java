package envspark.compat;

import java.lang.reflect.Method;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.SaveMode;
import org.apache.spark.sql.catalyst.catalog.CatalogStorageFormat;
import org.apache.spark.sql.catalyst.catalog.CatalogTable;
import org.apache.spark.sql.catalyst.catalog.ExternalCatalogUtils;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.plans.QueryPlan;
import org.apache.spark.sql.catalyst.plans.logical.V2WriteCommand;
import org.apache.spark.sql.execution.SQLExecution;
import org.apache.spark.sql.execution.datasources.InsertIntoHadoopFsRelationCommand;
import org.jspecify.annotations.Nullable;

/**
 * Reads from one of Spark's commands what it writes to. Spark, Hive and table formats have dozens
 * of such commands with no common type, so they are known by their names, and so are their fields.
 */
final class WriteTargets {
  private static final Pattern WRITE =
      Pattern.compile(
          "Insert|Save|Append|Overwrite|Replace(Data|Table)|Write|(?<!CacheTable)AsSelect|Merge|Delete|Update|Truncate|Load");
  private static final Pattern OVERWRITE = Pattern.compile("Overwrite|ReplaceTableAsSelect");

  private static final Method PARTITION_COLUMNS =
      Reflection.method(InsertIntoHadoopFsRelationCommand.class, "partitionColumns", 0);

  private WriteTargets() {}

  /** Returns null for a command that writes no rows. */
  static @Nullable WriteTarget of(QueryPlan<?> plan, long execution) {
    if (!WRITE.matcher(plan.nodeName()).find()) {
      return null;
    }
    Object command = field(plan, "cmd", Object.class).orElse(plan);
    CatalogTable table =
        Stream.of("catalogTable", "table", "tableDesc")
            .map(key -> field(command, key, CatalogTable.class).orElse(null))
            .filter(found -> found != null)
            .findFirst()
            .orElse(null);
    String partition = partition(command);
    Path root = root(command, table);
    Path folder = root == null || partition.isEmpty() ? root : new Path(root, partition);
    String name =
        table == null
            ? folder == null ? otherName(command, execution) : folder.toString()
            : (partition.isEmpty() ? "" : "partition " + partition + " of ")
                + "table "
                + table
                    .identifier()
                    .unquotedString()
                    .replaceFirst("^(spark_catalog\\.)?(default\\.)?", "");
    boolean overwrites =
        !name.endsWith("noop-table")
            && (field(command, "mode", SaveMode.class).equals(Optional.of(SaveMode.Overwrite))
                || field(command, "overwrite", Boolean.class).orElse(false)
                || field(command, "isOverwrite", Boolean.class).orElse(false)
                || OVERWRITE.matcher(plan.nodeName()).find());
    return new WriteTarget(
        name, overwrites, table == null ? null : table.identifier().quotedString(), folder);
  }

  private static @Nullable Path root(Object command, @Nullable CatalogTable table) {
    return field(command, "outputPath", Path.class)
        .orElseGet(
            () ->
                field(table == null ? command : table, "storage", CatalogStorageFormat.class)
                    .filter(storage -> storage.locationUri().isDefined())
                    .map(storage -> new Path(storage.locationUri().get()))
                    .orElse(null));
  }

  /** Returns a path such as {@code day=1/hour=2}, or empty text for a whole table. */
  private static String partition(Object command) {
    StringBuilder path = new StringBuilder();
    if (command instanceof InsertIntoHadoopFsRelationCommand) {
      for (Attribute column :
          ScalaValues.<Attribute>toList(Reflection.call(PARTITION_COLUMNS, command))) {
        scala.Option<String> value =
            ((InsertIntoHadoopFsRelationCommand) command).staticPartitions().get(column.name());
        if (value.isDefined()) {
          path.append(path.length() == 0 ? "" : "/")
              .append(ExternalCatalogUtils.getPartitionPathString(column.name(), value.get()));
        }
      }
    }
    return path.toString();
  }

  /** Names a target that is not in Spark's catalog. A URL is never used: it may hold a password. */
  private static String otherName(Object command, long execution) {
    Object plan = SQLExecution.getQueryExecution(execution).analyzed();
    if (plan instanceof V2WriteCommand) {
      return "table " + ((V2WriteCommand) plan).table().name();
    }
    Optional<Object> identifier = field(command, "ident", Object.class);
    if (identifier.isPresent()) {
      return "table " + identifier.get();
    }
    @SuppressWarnings("unchecked") // A source's options are text.
    Optional<scala.collection.Map<String, String>> options =
        field(command, "options", scala.collection.Map.class)
            .map(map -> (scala.collection.Map<String, String>) map);
    return Stream.of("dbtable", "table", "path")
        .filter(key -> options.isPresent() && options.get().contains(key))
        .map(key -> options.get().apply(key))
        .findFirst()
        .orElse("its table");
  }

  private static <T> Optional<T> field(Object owner, String name, Class<T> type) {
    try {
      Object value = owner.getClass().getMethod(name).invoke(owner);
      if (value instanceof scala.Some) {
        value = ((scala.Some<?>) value).get();
      }
      return Optional.ofNullable(value).filter(type::isInstance).map(type::cast);
    } catch (ReflectiveOperationException absent) {
      return Optional.empty();
    }
  }
}
