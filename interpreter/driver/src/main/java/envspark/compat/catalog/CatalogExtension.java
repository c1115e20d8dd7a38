package envspark.compat.catalog;

import envspark.compat.Reflection;
import envspark.compat.SaveCalls;
import envspark.driver.catalog.Records;
import envspark.driver.catalog.SharedFiles;
import java.io.IOException;
import java.lang.reflect.Field;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.catalyst.catalog.ExternalCatalogEventListener;
import org.apache.spark.sql.catalyst.catalog.ExternalCatalogWithListener;
import org.apache.spark.sql.internal.SharedState;
import org.slf4j.LoggerFactory;
import scala.runtime.AbstractFunction1;
import scala.runtime.BoxedUnit;

/**
 * Puts the catalog of files in the place of Spark's in-memory one, through {@code
 * spark.sql.extensions}. Spark has no setting for that, so this sets a private field. If this Spark
 * is built otherwise, it keeps its own catalog, which lasts until the application ends.
 */
public final class CatalogExtension extends AbstractFunction1<SparkSessionExtensions, BoxedUnit> {
  private static final Field CATALOG =
      Reflection.field(SharedState.class, "externalCatalog", ExternalCatalogWithListener.class);
  private static final Field COMPUTED = Reflection.field(SharedState.class, "bitmap$0", byte.class);

  @Override
  public BoxedUnit apply(SparkSessionExtensions extensions) {
    // A session makes its parser before anything can ask it for a table.
    extensions.injectParser(
        (session, parser) -> {
          try {
            install(session.sharedState());
          } catch (IOException | ReflectiveOperationException | RuntimeException | LinkageError e) {
            LoggerFactory.getLogger(CatalogExtension.class)
                .warn("With this Spark, saved tables are forgotten when the application ends.", e);
          }
          return SaveCalls.watch(parser, new TableTurns(session));
        });
    extensions.injectResolutionRule(MissingTableRule::new);
    extensions.injectPreCBORule(WriteRule::new);
    return BoxedUnit.UNIT;
  }

  /** Reads and writes no file, so that the start takes no longer. */
  private static void install(SharedState shared) throws IOException, ReflectiveOperationException {
    if (!shared.conf().get("spark.sql.catalogImplementation", "in-memory").equals("in-memory")) {
      return;
    }
    // Scala computes a lazy field under this monitor.
    synchronized (shared) {
      ExternalCatalogWithListener present = (ExternalCatalogWithListener) CATALOG.get(shared);
      if (present == null || !(present.unwrapped() instanceof CatalogAdapter)) {
        setLazyField(shared, create(shared));
      }
    }
  }

  private static ExternalCatalogWithListener create(SharedState shared) throws IOException {
    Records records =
        new Records(
            new SharedFiles(shared.hadoopConf()),
            new Path(shared.conf().get("spark.sql.warehouse.dir")),
            UserGroupInformation.getCurrentUser().getShortUserName());
    ExternalCatalogWithListener catalog =
        new ExternalCatalogWithListener(
            new CatalogAdapter(new FileCatalog(records, shared.conf(), shared.hadoopConf())));
    catalog.addListener(
        (ExternalCatalogEventListener) event -> shared.sparkContext().listenerBus().post(event));
    return catalog;
  }

  /** Scala has one bit for each lazy field, which says that the field has been computed. */
  private static void setLazyField(SharedState shared, ExternalCatalogWithListener catalog)
      throws ReflectiveOperationException {
    int bit = 1;
    for (Field earlier : SharedState.class.getDeclaredFields()) {
      if (earlier.equals(CATALOG)) {
        break;
      }
      bit <<= 1;
    }
    byte before = COMPUTED.getByte(shared);
    CATALOG.set(shared, catalog);
    COMPUTED.setByte(shared, (byte) (before | bit));
    boolean taken = false;
    try {
      taken = shared.externalCatalog().equals(catalog);
    } finally {
      if (!taken) {
        COMPUTED.setByte(shared, before);
      }
    }
    if (!taken) {
      throw new NoSuchFieldException("the bit for " + CATALOG);
    }
  }
}
