package envspark.compat;

import org.apache.spark.internal.config.ConfigEntry;
import org.apache.spark.sql.internal.SQLConf;

/** What Spark knows of its own settings. */
public final class SettingKinds {
  private SettingKinds() {}

  /** Whether this is one of Spark's own keys, rather than a user's or a library's. */
  public static boolean isSparks(String key) {
    return SQLConf.isStaticConfigKey(key) || ConfigEntry.findEntry(key) != null;
  }

  /** Throws if Spark would not take this value for an SQL setting. It changes nothing. */
  public static void validate(String key, String value) {
    new SQLConf().setConfString(key, value);
  }
}
