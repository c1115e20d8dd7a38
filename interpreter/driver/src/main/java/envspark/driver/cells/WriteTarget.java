package envspark.driver.cells;

import envspark.compat.ScalaLists;
import envspark.driver.support.Failures;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.SaveMode;
import org.apache.spark.sql.SparkSession;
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
 * What one of Spark's commands writes to, and whether it replaces what is there. Spark, Hive and
 * table formats have dozens of such commands with no common type, so their fields are read by name.
 */
final class WriteTarget {
  private static final Pattern WRITE =
      Pattern.compile(
          "Insert|Save|Append|Overwrite|Replace(Data|Table)|Write|(?<!CacheTable)AsSelect|Merge|Delete|Update|Truncate|Load");
  private static final Pattern OVERWRITE = Pattern.compile("Overwrite|ReplaceTableAsSelect");

  /** The table, folder or partition, for the user. */
  private final String name;

  final boolean overwrites;

  /** The same for Spark's catalog, if it is a table there. */
  private final @Nullable CatalogTable table;

  private final @Nullable Path folder;

  private WriteTarget(QueryPlan<?> plan, long execution) {
    Object command = field(plan, "cmd", Object.class).orElse(plan);
    table =
        Stream.of("catalogTable", "table", "tableDesc")
            .map(key -> field(command, key, CatalogTable.class).orElse(null))
            .filter(found -> found != null)
            .findFirst()
            .orElse(null);
    String partition = partition(command);
    Path root = root(command, table);
    folder = root == null || partition.isEmpty() ? root : new Path(root, partition);
    name =
        table == null
            ? folder == null ? otherName(command, execution) : folder.toString()
            : (partition.isEmpty() ? "" : "partition " + partition + " of ")
                + "table "
                + table
                    .identifier()
                    .unquotedString()
                    .replaceFirst("^(spark_catalog\\.)?(default\\.)?", "");
    overwrites =
        !name.endsWith("noop-table")
            && (field(command, "mode", SaveMode.class).equals(Optional.of(SaveMode.Overwrite))
                || field(command, "overwrite", Boolean.class).orElse(false)
                || field(command, "isOverwrite", Boolean.class).orElse(false)
                || OVERWRITE.matcher(plan.nodeName()).find());
  }

  /** Empty for a command that writes no rows. */
  static Optional<WriteTarget> of(QueryPlan<?> command, long execution) {
    return WRITE.matcher(command.nodeName()).find()
        ? Optional.of(new WriteTarget(command, execution))
        : Optional.empty();
  }

  /** As in "the overwrite of table t". */
  String describe() {
    return (overwrites ? "the overwrite of " : "the write to ") + name;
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

  /** As in {@code day=1/hour=2}, or else empty. */
  private static String partition(Object command) {
    StringBuilder path = new StringBuilder();
    if (command instanceof InsertIntoHadoopFsRelationCommand) {
      for (Attribute column : ScalaLists.returnedBy(command, "partitionColumns", Attribute.class)) {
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

  /** Never a source's URL, which may hold a password. */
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

  /** What has become of it, after a write that began at the given time has failed. */
  String describeState(long beganMillis) {
    try {
      SparkSession spark = SparkSession.active();
      if (table != null && !spark.catalog().tableExists(table.identifier().quotedString())) {
        return "It does not exist now";
      } else if (folder == null) {
        return "It is as it was if its format has transactions, as Delta and Iceberg do, and may otherwise be empty or incomplete";
      }
      long newest =
          newestFile(folder.getFileSystem(spark.sparkContext().hadoopConfiguration()), folder);
      return newest < 0
          ? "It is empty now"
          : newest < beganMillis ? "It still has its old rows" : "It is incomplete now";
    } catch (IOException | RuntimeException e) {
      return "It may be empty or incomplete, and could not be checked ("
          + Failures.describe(e).message
          + ")";
    }
  }

  /** The time of the newest file that Spark would read there, or -1 if there is none. */
  private static long newestFile(FileSystem files, Path folder) throws IOException {
    long newest = -1;
    try {
      for (FileStatus entry :
          files.listStatus(folder, path -> !path.getName().matches("\\..*|_[^=]*"))) {
        newest =
            Math.max(
                newest,
                entry.isDirectory()
                    ? newestFile(files, entry.getPath())
                    : entry.getModificationTime());
      }
    } catch (FileNotFoundException deleted) {
      // Then it has no files.
    }
    return newest;
  }
}
