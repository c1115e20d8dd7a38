package envspark.compat.catalog;

import com.fasterxml.jackson.databind.JsonNode;
import envspark.compat.Reflection;
import envspark.compat.ScalaValues;
import envspark.driver.catalog.Records;
import java.io.IOException;
import java.net.URI;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.spark.SparkConf;
import org.apache.spark.sql.catalyst.catalog.CatalogDatabase;
import org.apache.spark.sql.catalyst.catalog.CatalogFunction;
import org.apache.spark.sql.catalyst.catalog.CatalogStorageFormat;
import org.apache.spark.sql.catalyst.catalog.CatalogTable;
import org.apache.spark.sql.catalyst.catalog.CatalogTablePartition;
import org.apache.spark.sql.catalyst.catalog.ExternalCatalog;
import org.apache.spark.sql.catalyst.catalog.InMemoryCatalog;
import scala.Option;

/** An in-memory catalog for one call, with one database and what is loaded of its contents. */
final class WorkingCopy {
  static final String DEFAULT_DATABASE = "default";

  /**
   * Spark makes the folder of whatever is created. So that loading writes nothing, each thing is
   * created in this one, which always exists, and is then altered to have its own.
   */
  private static final URI ROOT = URI.create("file:/");

  final ExternalCatalog spark;

  private final Records records;
  private final RecordFormat format;
  private final String database;

  WorkingCopy(Records records, SparkConf conf, Configuration hadoop, String database)
      throws IOException {
    this.records = records;
    this.database = database;
    format = new RecordFormat(records.warehouse);
    spark = new InMemoryCatalog(conf, hadoop);
    Path file = Records.file(records.databases(), database);
    List<JsonNode> lines = records.read(file, false);
    if (!lines.isEmpty()) {
      load(parse(file, lines.get(0), format, CatalogDatabase.class));
    } else if (database.equals(DEFAULT_DATABASE)) {
      // It has a record only once it is altered.
      spark.createDatabase(defaultDatabase(), false);
      spark.alterDatabase(
          ScalaValues.with(spark.getDatabase(database), "locationUri", records.warehouse.toUri()));
    }
  }

  private static CatalogDatabase defaultDatabase() {
    return new CatalogDatabase(
        DEFAULT_DATABASE,
        "default database",
        ROOT,
        scala.collection.immutable.Map$.MODULE$.empty());
  }

  private void load(CatalogDatabase definition) {
    spark.createDatabase(ScalaValues.with(definition, "locationUri", ROOT), false);
    spark.alterDatabase(definition);
  }

  void saveDatabase() throws IOException {
    records.write(
        Records.file(records.databases(), database),
        Collections.singletonList(format.write(spark.getDatabase(database))));
  }

  /** Returns the revision of the table's record, which is empty if there is no such table. */
  String loadTable(String name, boolean withPartitions) throws IOException {
    Path file = tableFile(name);
    List<JsonNode> lines =
        spark.databaseExists(database) ? records.read(file, withPartitions) : new ArrayList<>();
    if (lines.isEmpty() || spark.tableExists(database, name)) {
      return "";
    }
    CatalogTable table = parse(file, lines.get(0), format, CatalogTable.class);
    spark.createTable(ScalaValues.with(table, "storage", inRoot(table.storage())), false);
    if (lines.size() > 1) {
      RecordFormat relative = format.forPartitionsOf(table);
      CatalogStorageFormat root = inRoot(table.storage());
      List<CatalogTablePartition> partitions = new ArrayList<>();
      List<CatalogTablePartition> standIns = new ArrayList<>();
      for (JsonNode line : lines.subList(1, lines.size())) {
        CatalogTablePartition partition = parse(file, line, relative, CatalogTablePartition.class);
        partitions.add(partition);
        standIns.add(ScalaValues.with(partition, "storage", root));
      }
      Reflection.run(spark, "createPartitions", database, name, ScalaValues.toSeq(standIns), true);
      Reflection.run(spark, "alterPartitions", database, name, ScalaValues.toSeq(partitions));
    }
    spark.alterTable(table);
    return lines.get(0).path("revision").asText();
  }

  /** Saves a table that was loaded with its partitions, or its absence. */
  void saveTable(String name) throws IOException {
    if (!spark.tableExists(database, name)) {
      records.files.delete(tableFile(name));
      return;
    }
    CatalogTable table = spark.getTable(database, name);
    RecordFormat relative = format.forPartitionsOf(table);
    List<JsonNode> lines = new ArrayList<>();
    lines.add(format.write(table));
    for (Object partition :
        ScalaValues.toList(
            Reflection.call(spark, "listPartitions", database, name, Option.empty()))) {
      lines.add(relative.write(partition));
    }
    records.write(tableFile(name), lines);
  }

  /**
   * Saves a table that was loaded without its partitions, and renamed. Their lines are kept as they
   * are, and follow the table's folder because their paths are relative. Spark's own way of moving
   * them loses those whose path has a space or an escaped character.
   */
  void saveRenamedTable(String oldName, String newName) throws IOException {
    List<JsonNode> lines = new ArrayList<>(records.read(tableFile(oldName), true));
    lines.set(0, format.write(spark.getTable(database, newName)));
    records.write(tableFile(newName), lines);
    records.files.delete(tableFile(oldName));
  }

  void loadFunction(String name) throws IOException {
    Path file = functionFile(name);
    if (spark.databaseExists(database) && !spark.functionExists(database, name)) {
      for (JsonNode line : records.read(file, false)) {
        spark.createFunction(database, parse(file, line, format, CatalogFunction.class));
      }
    }
  }

  /** Saves a function, or its absence. */
  void saveFunction(String name) throws IOException {
    if (spark.functionExists(database, name)) {
      records.write(
          functionFile(name),
          Collections.singletonList(format.write(spark.getFunction(database, name))));
    } else {
      records.files.delete(functionFile(name));
    }
  }

  private Path tableFile(String name) throws IOException {
    return Records.file(records.tables(database), name);
  }

  private Path functionFile(String name) throws IOException {
    return Records.file(records.functions(database), name);
  }

  private static CatalogStorageFormat inRoot(CatalogStorageFormat storage) {
    return ScalaValues.with(storage, "locationUri", Option.apply(ROOT));
  }

  private static <T> T parse(Path file, JsonNode line, RecordFormat format, Class<T> type)
      throws IOException {
    try {
      return format.read(line, type);
    } catch (Exception e) { // Spark's own may be checked ones.
      throw new IOException(
          "This Spark cannot read "
              + file
              + " ("
              + e.getMessage()
              + "). Use the Spark that saved it, or delete that file to have the catalog forget it.",
          e);
    }
  }
}
