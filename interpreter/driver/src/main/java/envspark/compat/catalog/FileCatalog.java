package envspark.compat.catalog;

import static envspark.compat.catalog.WorkingCopy.DEFAULT_DATABASE;

import com.fasterxml.jackson.databind.JsonNode;
import envspark.compat.Reflection;
import envspark.compat.ScalaValues;
import envspark.driver.catalog.Records;
import envspark.driver.catalog.SharedLock;
import envspark.driver.catalog.TableWrites;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeSet;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.spark.SparkConf;
import org.apache.spark.sql.catalyst.catalog.CatalogDatabase;
import org.apache.spark.sql.catalyst.catalog.CatalogTable;
import org.apache.spark.sql.catalyst.catalog.ExternalCatalog;

/**
 * Reads and changes the catalog. Reading takes no lock, since each file is replaced in one step.
 * {@link CatalogAdapter} gives this the interface that Spark expects.
 */
final class FileCatalog {
  private final Records records;
  private final SparkConf conf;
  private final Configuration hadoop;
  private final TableChanges changes;
  private final TableWrites writes;

  FileCatalog(Records records, SparkConf conf, Configuration hadoop) {
    this.records = records;
    this.conf = conf;
    this.hadoop = hadoop;
    changes = new TableChanges(records.files);
    writes = new TableWrites(records);
  }

  boolean hasDatabase(String database) {
    return database.equals(DEFAULT_DATABASE)
        || read(() -> records.files.exists(Records.file(records.databases(), database)));
  }

  List<String> databases() {
    TreeSet<String> names = new TreeSet<>(read(() -> records.names(records.databases())));
    names.add(DEFAULT_DATABASE);
    return new ArrayList<>(names);
  }

  CatalogDatabase database(String database) {
    return read(() -> open(database).spark.getDatabase(database));
  }

  void changeDatabase(String database, Consumer<ExternalCatalog> step) {
    change(
        database,
        copy -> {
          step.accept(copy.spark);
          copy.saveDatabase();
        });
  }

  /**
   * Spark would delete the database's folder with all that is in it. Here only the catalog's own
   * tables go, and the folder goes if that leaves it empty.
   */
  void dropDatabase(String database, boolean ignoreIfMissing, boolean cascade) {
    change(
        database,
        copy -> {
          if (!copy.spark.databaseExists(database)) {
            copy.spark.dropDatabase(database, ignoreIfMissing, cascade);
            return;
          }
          List<String> tables = records.names(records.tables(database));
          for (String table : tables) {
            copy.loadTable(table, cascade);
          }
          for (String function : records.names(records.functions(database))) {
            copy.loadFunction(function);
          }
          for (String table : cascade ? tables : new ArrayList<String>()) {
            copy.spark.dropTable(database, table, false, false);
            copy.saveTable(table);
          }
          // Spark still refuses a database that is not empty, but has no folder to delete.
          CatalogDatabase definition = copy.spark.getDatabase(database);
          Path nothing = new Path(records.folder, "nothing");
          copy.spark.alterDatabase(ScalaValues.with(definition, "locationUri", nothing.toUri()));
          copy.spark.dropDatabase(database, ignoreIfMissing, cascade);
          records.files.deleteTree(records.tables(database));
          records.files.deleteTree(records.functions(database));
          records.files.delete(Records.file(records.databases(), database));
          records.files.deleteIfEmpty(new Path(definition.locationUri()));
        });
  }

  boolean hasTable(String database, String table) {
    return hasDatabase(database)
        && read(() -> records.files.exists(Records.file(records.tables(database), table)));
  }

  /** The names of tables and views. */
  List<String> tables(String database) {
    database(database); // Throws if there is none.
    return read(() -> records.names(records.tables(database)));
  }

  boolean isView(String database, String table) {
    List<JsonNode> lines =
        read(() -> records.read(Records.file(records.tables(database), table), false));
    return lines.stream().anyMatch(line -> line.path("tableType").asText().equals("VIEW"));
  }

  /** Every query asks for its tables here, before it looks in Spark's caches. */
  CatalogTable table(String database, String name) {
    WorkingCopy copy = read(() -> open(database));
    String revision = read(() -> copy.loadTable(name, false));
    CatalogTable table = copy.spark.getTable(database, name);
    changes.refreshIfChanged(table, revision);
    return table;
  }

  /** Returns those of the {@code names} that exist. */
  List<CatalogTable> tables(String database, List<String> names) {
    WorkingCopy copy = read(() -> open(database));
    for (String name : names) {
      read(() -> copy.loadTable(name, false));
    }
    return ScalaValues.toList(
        Reflection.call(copy.spark, "getTablesByName", database, ScalaValues.toSeq(names)));
  }

  <T> T readPartitions(String database, String table, Function<ExternalCatalog, T> question) {
    WorkingCopy copy = read(() -> open(database));
    read(() -> copy.loadTable(table, true));
    return question.apply(copy.spark);
  }

  void changeTable(String database, String table, Consumer<ExternalCatalog> step) {
    change(
        database,
        copy -> {
          copy.loadTable(table, true);
          step.accept(copy.spark);
          copy.saveTable(table);
        });
  }

  void createTable(CatalogTable table, boolean ignoreIfExists) {
    String name = table.identifier().table();
    change(
        table.database(),
        copy -> {
          copy.loadTable(name, true);
          copy.spark.createTable(table, ignoreIfExists);
          copy.saveTable(name);
          records.files.delete(records.unfinishedMark(table.database(), name));
        });
  }

  /** Waits for a turn at a table, which need not exist yet. See {@link TableWrites#hold}. */
  void hold(String database, String name, boolean shared, BooleanSupplier isUnderWay) {
    try {
      if (hasDatabase(database)) {
        writes.hold(database, name, shared, isUnderWay);
      }
    } catch (IOException | InterruptedException e) {
      throw explained(e);
    }
  }

  void awaitWrite(String database, String name) {
    try {
      writes.await(database, name);
    } catch (IOException | InterruptedException e) {
      throw explained(e);
    }
  }

  /** Makes the folder of a table that this thread holds ready for new rows. */
  void prepareFolder(String database, String name) {
    try {
      if (!hasDatabase(database)) {
        return;
      }
      WorkingCopy copy = open(database);
      if (copy.loadTable(name, false).isEmpty()) {
        Path parent = new Path(copy.spark.getDatabase(database).locationUri());
        // Spark refuses any other name, but only after this.
        if (name.matches("\\w+")) {
          writes.claim(database, name, new Path(parent, name));
        }
      } else if (copy.spark.getTable(database, name).storage().locationUri().isDefined()) {
        writes.clean(new Path(copy.spark.getTable(database, name).location()));
      }
    } catch (IOException e) {
      throw explained(e);
    }
  }

  void renameTable(String database, String oldName, String newName) {
    change(
        database,
        copy -> {
          copy.loadTable(oldName, false);
          copy.loadTable(newName, false);
          copy.spark.renameTable(database, oldName, newName);
          copy.saveRenamedTable(oldName, newName);
        });
  }

  List<String> functions(String database) {
    database(database); // Throws if there is none.
    return read(() -> records.names(records.functions(database)));
  }

  <T> T readFunction(String database, String name, Function<ExternalCatalog, T> question) {
    return read(
        () -> {
          WorkingCopy copy = open(database);
          copy.loadFunction(name);
          return question.apply(copy.spark);
        });
  }

  void changeFunctions(String database, Consumer<ExternalCatalog> step, String... names) {
    change(
        database,
        copy -> {
          for (String name : names) {
            copy.loadFunction(name);
          }
          step.accept(copy.spark);
          for (String name : names) {
            copy.saveFunction(name);
          }
        });
  }

  private WorkingCopy open(String database) throws IOException {
    return new WorkingCopy(records, conf, hadoop, database);
  }

  /**
   * Makes a change under the lock. A cancel interrupts the calling thread, and must not come
   * between moving a table's folder and saving its record. So the change runs on another thread,
   * and once it has begun it is waited for.
   */
  private void change(String database, Change change) {
    SharedLock lock = read(() -> records.lock(records.catalogLock()));
    Throwable failure =
        CompletableFuture.supplyAsync(
                () -> {
                  try (SharedLock unused = lock) {
                    change.apply(open(database));
                    return null;
                  } catch (Throwable e) {
                    return e;
                  }
                },
                work -> new Thread(work, "envspark-catalog").start())
            .join();
    if (failure != null) {
      throw explained(failure);
    }
  }

  private <T> T read(Callable<T> step) {
    try {
      return step.call();
    } catch (Exception e) {
      throw explained(e);
    }
  }

  private RuntimeException explained(Throwable failure) {
    if (failure instanceof IOException) {
      return new UncheckedIOException(
          "The catalog of saved tables in "
              + records.warehouse
              + " failed: "
              + failure.getMessage(),
          (IOException) failure);
    }
    throw Reflection.rethrow(failure);
  }

  private interface Change {
    void apply(WorkingCopy copy) throws IOException;
  }
}
