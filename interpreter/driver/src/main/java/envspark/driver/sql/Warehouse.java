package envspark.driver.sql;

import envspark.compat.Capability;
import envspark.compat.catalog.CatalogExtension;
import envspark.driver.support.HadoopSettings;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.spark.SparkConf;
import org.apache.spark.scheduler.SparkListener;

/**
 * Where a site has no Hive, gives a starting context a lasting place for saved tables. It is a
 * listener only because Spark hands those its settings, after a job's own code has had its say.
 */
public final class Warehouse extends SparkListener {
  private static final String FOLDER = "spark.sql.warehouse.dir";
  private static final String CATALOG = "spark.sql.catalogImplementation";
  private static final String EXTENSIONS = "spark.sql.extensions";

  public Warehouse(SparkConf live) throws IOException {
    Configuration hadoop = HadoopSettings.of(live);
    String catalog = live.get(CATALOG, "");
    boolean metastore =
        hadoop.getPropsWithPrefix("hive.metastore.").keySet().stream()
            .anyMatch(key -> !key.equals("warehouse.dir"));
    if ((metastore || siteHasHive()) && !catalog.equals("in-memory")) {
      return;
    }
    if (Capability.SAVE_TABLES.isAvailable()) {
      // It wraps the parser. So it comes after envspark's other extension, whose hooks it precedes,
      // and before the user's: Iceberg expects its own parser to be the outermost.
      List<String> names = new ArrayList<>(Arrays.asList(live.get(EXTENSIONS, "").split(",", -1)));
      names.add(names.get(0).startsWith("envspark.") ? 1 : 0, CatalogExtension.class.getName());
      names.removeIf(name -> name.trim().isEmpty());
      live.set(EXTENSIONS, String.join(",", names));
    }
    // Spark's own folder is on the driver's disk, so each executor would write to its own disk.
    if (live.get("spark.master", "").equals("yarn")
        && !live.contains(FOLDER)
        && hadoop.get("hive.metastore.warehouse.dir") == null) {
      Path home =
          HadoopSettings.stagingHome(
              live, hadoop, UserGroupInformation.getCurrentUser().getShortUserName());
      // Hive deletes a dropped database's whole folder, so it must not share one with our tables.
      Path folder =
          new Path(home, "spark-warehouse" + (catalog.equals("hive") ? "/embedded-hive" : ""));
      live.set(FOLDER, home.getFileSystem(hadoop).makeQualified(folder).toString());
    }
  }

  public static boolean siteHasHive() {
    return Thread.currentThread().getContextClassLoader().getResource("hive-site.xml") != null;
  }
}
