package envspark.compat.catalog;

import envspark.compat.Reflection;
import envspark.compat.SaveCalls;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.TableIdentifier;
import org.apache.spark.sql.catalyst.catalog.ExternalCatalog;
import org.apache.spark.sql.connector.catalog.CatalogPlugin;
import scala.Option;

/**
 * Takes turns at tables by the names that one SQL session gives them. No caller may hold the
 * monitor of the session's catalog, because the thread whose turn it is needs that too.
 */
final class TableTurns implements SaveCalls.Listener {
  static final String SESSION_CATALOG = "spark_catalog";

  private final SparkSession session;

  TableTurns(SparkSession session) {
    this.session = session;
  }

  /** This is empty where Spark has kept its own catalog, or uses Hive's. */
  Optional<FileCatalog> catalog() {
    ExternalCatalog catalog = session.sharedState().externalCatalog().unwrapped();
    return catalog instanceof CatalogAdapter
        ? Optional.of(((CatalogAdapter) catalog).catalog)
        : Optional.empty();
  }

  /** A cancel lets an admitted save finish, so most of the waiting is done before that. */
  @Override
  public void beforeAdmission(List<String> name) {
    find(name).ifPresent(this::await);
  }

  /** Waits for the write that holds the table now, if there is one. */
  void await(TableIdentifier table) {
    catalog().ifPresent(catalog -> catalog.awaitWrite(database(table), name(table)));
  }

  @Override
  public void begun(List<String> name, BooleanSupplier isUnderWay) {
    find(name)
        .ifPresent(
            table ->
                catalog().ifPresent(c -> c.hold(database(table), name(table), false, isUnderWay)));
  }

  /** This is empty for a table of another catalog. */
  Optional<TableIdentifier> find(List<String> name) {
    // This is a class in some Sparks, and an interface in others.
    Object catalogs = Reflection.call(session.sessionState(), "catalogManager");
    List<String> parts = new ArrayList<>(name);
    String catalog =
        parts.size() > 1 && (Boolean) Reflection.call(catalogs, "isCatalogRegistered", parts.get(0))
            ? parts.remove(0)
            : ((CatalogPlugin) Reflection.call(catalogs, "currentCatalog")).name();
    if (!catalog.equalsIgnoreCase(SESSION_CATALOG) || parts.size() > 2) {
      return Optional.empty();
    }
    String table = parts.remove(parts.size() - 1);
    return Optional.of(
        new TableIdentifier(table, Option.apply(parts.isEmpty() ? null : parts.get(0))));
  }

  String database(TableIdentifier table) {
    return stored(
        table.database().isDefined()
            ? table.database().get()
            : session.sessionState().catalog().getCurrentDatabase());
  }

  String name(TableIdentifier table) {
    return stored(table.table());
  }

  /** The name as Spark gives it to the catalog. */
  private String stored(String name) {
    return session.sessionState().conf().caseSensitiveAnalysis()
        ? name
        : name.toLowerCase(Locale.ROOT);
  }
}
