package envspark.compat.catalog;

import static envspark.compat.Reflection.call;
import static envspark.compat.Reflection.run;
import static envspark.compat.ScalaValues.toList;
import static envspark.compat.ScalaValues.toSeq;

import envspark.compat.Reflection;
import java.lang.reflect.Method;
import java.util.List;
import org.apache.spark.sql.catalyst.catalog.CatalogDatabase;
import org.apache.spark.sql.catalyst.catalog.CatalogFunction;
import org.apache.spark.sql.catalyst.catalog.CatalogStatistics;
import org.apache.spark.sql.catalyst.catalog.CatalogTable;
import org.apache.spark.sql.catalyst.catalog.CatalogTablePartition;
import org.apache.spark.sql.catalyst.catalog.ExternalCatalog;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.util.StringUtils$;
import org.apache.spark.sql.types.StructType;
import scala.Option;
import scala.collection.immutable.Map;
import scala.collection.immutable.Seq;

/**
 * Gives {@link FileCatalog} the private interface that Spark has for catalogs.
 *
 * <p>A sequence in that interface is a {@code scala.collection.Seq} in Scala 2.12, and the
 * immutable {@code Seq} in 2.13. So a method that takes one is here twice. One that returns an
 * immutable one serves both, because the compiler adds a twin for it. A dynamic proxy would be
 * shorter, but it would wrap the exceptions that Spark expects to catch.
 */
final class CatalogAdapter implements ExternalCatalog {
  private static final Method FILTER = Reflection.method(StringUtils$.class, "filterPattern", 2);

  final FileCatalog catalog;

  CatalogAdapter(FileCatalog catalog) {
    this.catalog = catalog;
  }

  @Override
  public void createDatabase(CatalogDatabase db, boolean ignoreIfExists) {
    if (!(ignoreIfExists && databaseExists(db.name()))) {
      catalog.changeDatabase(db.name(), spark -> spark.createDatabase(db, ignoreIfExists));
    }
  }

  @Override
  public void dropDatabase(String db, boolean ignoreIfMissing, boolean cascade) {
    catalog.dropDatabase(db, ignoreIfMissing, cascade);
  }

  @Override
  public void alterDatabase(CatalogDatabase db) {
    catalog.changeDatabase(db.name(), spark -> spark.alterDatabase(db));
  }

  @Override
  public CatalogDatabase getDatabase(String db) {
    return catalog.database(db);
  }

  @Override
  public boolean databaseExists(String db) {
    return catalog.hasDatabase(db);
  }

  @Override
  public Seq<String> listDatabases() {
    return toSeq(catalog.databases());
  }

  @Override
  public Seq<String> listDatabases(String pattern) {
    return toSeq(matching(catalog.databases(), pattern));
  }

  @Override
  public void setCurrentDatabase(String db) {
    // The SQL session keeps that.
  }

  @Override
  public void createTable(CatalogTable table, boolean ignoreIfExists) {
    catalog.createTable(table, ignoreIfExists);
  }

  @Override
  public void dropTable(String db, String table, boolean ignoreIfMissing, boolean purge) {
    catalog.changeTable(db, table, spark -> spark.dropTable(db, table, ignoreIfMissing, purge));
  }

  @Override
  public void renameTable(String db, String oldName, String newName) {
    catalog.renameTable(db, oldName, newName);
  }

  @Override
  public void alterTable(CatalogTable table) {
    catalog.changeTable(
        table.database(), table.identifier().table(), spark -> spark.alterTable(table));
  }

  @Override
  public void alterTableDataSchema(String db, String table, StructType schema) {
    catalog.changeTable(db, table, spark -> spark.alterTableDataSchema(db, table, schema));
  }

  /** Spark 4.1 added this. */
  public void alterTableSchema(String db, String table, StructType schema) {
    catalog.changeTable(db, table, spark -> run(spark, "alterTableSchema", db, table, schema));
  }

  @Override
  public void alterTableStats(String db, String table, Option<CatalogStatistics> stats) {
    catalog.changeTable(db, table, spark -> spark.alterTableStats(db, table, stats));
  }

  @Override
  public CatalogTable getTable(String db, String table) {
    return catalog.table(db, table);
  }

  @Override
  public Seq<CatalogTable> getTablesByName(String db, scala.collection.Seq<String> tables) {
    return toSeq(catalog.tables(db, toList(tables)));
  }

  public Seq<CatalogTable> getTablesByName(String db, Seq<String> tables) {
    return getTablesByName(db, (scala.collection.Seq<String>) tables);
  }

  @Override
  public boolean tableExists(String db, String table) {
    return catalog.hasTable(db, table);
  }

  @Override
  public Seq<String> listTables(String db) {
    return toSeq(catalog.tables(db));
  }

  @Override
  public Seq<String> listTables(String db, String pattern) {
    return toSeq(matching(catalog.tables(db), pattern));
  }

  @Override
  public Seq<String> listViews(String db, String pattern) {
    List<String> names = matching(catalog.tables(db), pattern);
    names.removeIf(name -> !catalog.isView(db, name));
    return toSeq(names);
  }

  @Override
  public void loadTable(String db, String table, String path, boolean overwrite, boolean local) {
    catalog.changeTable(db, table, spark -> spark.loadTable(db, table, path, overwrite, local));
  }

  @Override
  public void loadPartition(
      String db,
      String table,
      String path,
      Map<String, String> spec,
      boolean overwrite,
      boolean inherit,
      boolean local) {
    catalog.changeTable(
        db, table, spark -> spark.loadPartition(db, table, path, spec, overwrite, inherit, local));
  }

  @Override
  public void loadDynamicPartitions(
      String db, String table, String path, Map<String, String> spec, boolean replace, int count) {
    catalog.changeTable(
        db, table, spark -> spark.loadDynamicPartitions(db, table, path, spec, replace, count));
  }

  @Override
  public void createPartitions(
      String db,
      String table,
      scala.collection.Seq<CatalogTablePartition> parts,
      boolean ignoreIfExists) {
    catalog.changeTable(
        db, table, spark -> run(spark, "createPartitions", db, table, parts, ignoreIfExists));
  }

  public void createPartitions(
      String db, String table, Seq<CatalogTablePartition> parts, boolean ignoreIfExists) {
    createPartitions(
        db, table, (scala.collection.Seq<CatalogTablePartition>) parts, ignoreIfExists);
  }

  @Override
  public void dropPartitions(
      String db,
      String table,
      scala.collection.Seq<Map<String, String>> specs,
      boolean ignoreIfMissing,
      boolean purge,
      boolean retainData) {
    catalog.changeTable(
        db,
        table,
        spark ->
            run(spark, "dropPartitions", db, table, specs, ignoreIfMissing, purge, retainData));
  }

  public void dropPartitions(
      String db,
      String table,
      Seq<Map<String, String>> specs,
      boolean ignoreIfMissing,
      boolean purge,
      boolean retainData) {
    dropPartitions(
        db,
        table,
        (scala.collection.Seq<Map<String, String>>) specs,
        ignoreIfMissing,
        purge,
        retainData);
  }

  @Override
  public void renamePartitions(
      String db,
      String table,
      scala.collection.Seq<Map<String, String>> specs,
      scala.collection.Seq<Map<String, String>> newSpecs) {
    catalog.changeTable(
        db, table, spark -> run(spark, "renamePartitions", db, table, specs, newSpecs));
  }

  public void renamePartitions(
      String db, String table, Seq<Map<String, String>> specs, Seq<Map<String, String>> newSpecs) {
    renamePartitions(
        db,
        table,
        (scala.collection.Seq<Map<String, String>>) specs,
        (scala.collection.Seq<Map<String, String>>) newSpecs);
  }

  @Override
  public void alterPartitions(
      String db, String table, scala.collection.Seq<CatalogTablePartition> parts) {
    catalog.changeTable(db, table, spark -> run(spark, "alterPartitions", db, table, parts));
  }

  public void alterPartitions(String db, String table, Seq<CatalogTablePartition> parts) {
    alterPartitions(db, table, (scala.collection.Seq<CatalogTablePartition>) parts);
  }

  @Override
  public CatalogTablePartition getPartition(String db, String table, Map<String, String> spec) {
    return catalog.readPartitions(db, table, spark -> spark.getPartition(db, table, spec));
  }

  @Override
  public Option<CatalogTablePartition> getPartitionOption(
      String db, String table, Map<String, String> spec) {
    return catalog.readPartitions(db, table, spark -> spark.getPartitionOption(db, table, spec));
  }

  @Override
  public Seq<String> listPartitionNames(String db, String table, Option<Map<String, String>> spec) {
    return catalog.readPartitions(
        db, table, spark -> toSeq(toList(call(spark, "listPartitionNames", db, table, spec))));
  }

  @Override
  public Seq<CatalogTablePartition> listPartitions(
      String db, String table, Option<Map<String, String>> spec) {
    return catalog.readPartitions(
        db, table, spark -> toSeq(toList(call(spark, "listPartitions", db, table, spec))));
  }

  @Override
  public Seq<CatalogTablePartition> listPartitionsByFilter(
      String db, String table, scala.collection.Seq<Expression> filters, String zone) {
    return catalog.readPartitions(
        db,
        table,
        spark -> toSeq(toList(call(spark, "listPartitionsByFilter", db, table, filters, zone))));
  }

  public Seq<CatalogTablePartition> listPartitionsByFilter(
      String db, String table, Seq<Expression> filters, String zone) {
    return listPartitionsByFilter(db, table, (scala.collection.Seq<Expression>) filters, zone);
  }

  @Override
  public void createFunction(String db, CatalogFunction function) {
    catalog.changeFunctions(
        db, spark -> spark.createFunction(db, function), function.identifier().funcName());
  }

  @Override
  public void alterFunction(String db, CatalogFunction function) {
    catalog.changeFunctions(
        db, spark -> spark.alterFunction(db, function), function.identifier().funcName());
  }

  @Override
  public void dropFunction(String db, String name) {
    catalog.changeFunctions(db, spark -> spark.dropFunction(db, name), name);
  }

  @Override
  public void renameFunction(String db, String oldName, String newName) {
    catalog.changeFunctions(
        db, spark -> spark.renameFunction(db, oldName, newName), newName, oldName);
  }

  @Override
  public CatalogFunction getFunction(String db, String name) {
    return catalog.readFunction(db, name, spark -> spark.getFunction(db, name));
  }

  @Override
  public boolean functionExists(String db, String name) {
    return catalog.readFunction(db, name, spark -> spark.functionExists(db, name));
  }

  @Override
  public Seq<String> listFunctions(String db, String pattern) {
    return toSeq(matching(catalog.functions(db), pattern));
  }

  private static List<String> matching(List<String> names, String pattern) {
    return toList(call(FILTER, StringUtils$.MODULE$, toSeq(names), pattern));
  }
}
