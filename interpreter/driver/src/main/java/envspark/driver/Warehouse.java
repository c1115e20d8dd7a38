package envspark.driver;

import java.io.IOException;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.spark.SparkConf;
import org.apache.spark.deploy.SparkHadoopUtil;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerApplicationEnd;
import org.apache.spark.sql.catalyst.catalog.CatalogDatabase;
import org.jspecify.annotations.Nullable;

/**
 * Gives a starting context a warehouse that the nodes share, where it has no Hive. Spark's own is
 * on the driver's disk, so each executor would write its part of a table to its own.
 */
public final class Warehouse extends SparkListener {
  private static final String SETTING = "spark.sql.warehouse.dir";

  private static volatile @Nullable Warehouse current;

  private @Nullable FileSystem files;
  private @Nullable Path folder;

  public Warehouse(SparkConf live) throws IOException {
    Configuration hadoop = SparkHadoopUtil.get().newConfiguration(live);
    if (!live.get("spark.master", "").equals("yarn")
        || live.contains(SETTING)
        || !hadoop.getPropsWithPrefix("hive.metastore.").isEmpty()
        || siteHasHive()) {
      return;
    }
    // Its own, since the next application's catalog is empty, and refuses a table whose folder
    // exists.
    Path home =
        Store.stagingHome(live, hadoop, UserGroupInformation.getCurrentUser().getShortUserName());
    files = home.getFileSystem(hadoop);
    folder = files.makeQualified(new Path(home, "spark-warehouse/" + live.getAppId()));
    live.set(SETTING, folder.toString());
    current = this;
  }

  static boolean siteHasHive() {
    return Thread.currentThread().getContextClassLoader().getResource("hive-site.xml") != null;
  }

  /**
   * The default {@code database} for a restart, in a new folder if the tables that it forgets have
   * left their files.
   */
  static CatalogDatabase afresh(CatalogDatabase database) throws IOException {
    Warehouse own = current;
    if (own == null
        || own.files == null
        || own.folder == null
        || !own.files.exists(own.folder)
        || own.files.listStatus(own.folder).length == 0) {
      return database;
    }
    Path next = new Path(own.folder, "restart-" + System.currentTimeMillis());
    return database.copy(
        database.name(), database.description(), next.toUri(), database.properties());
  }

  /** Spark makes the folder at the first query. Only an empty one goes. */
  @Override
  public void onApplicationEnd(SparkListenerApplicationEnd end) {
    try {
      if (files != null && folder != null) {
        files.delete(folder, false);
      }
    } catch (IOException holdsTables) {
      // They stay.
    }
  }
}
