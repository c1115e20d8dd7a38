package envspark.driver.sql;

import static java.util.stream.Collectors.toList;

import com.fasterxml.jackson.core.JsonProcessingException;
import envspark.compat.Capability;
import envspark.compat.SettingKinds;
import envspark.driver.support.Wire;
import envspark.launch.protocol.Replies;
import envspark.launch.protocol.ToDriver;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkContext;
import org.apache.spark.sql.RuntimeConfig;
import org.apache.spark.sql.SparkSession;

/** Changes the settings of a running application. */
public final class LiveSettings {
  /** Spark lets these be set at any time, and reads them only as it starts. */
  private static final Pattern READ_AT_START =
      Pattern.compile(
          "spark\\.(app|master|hadoop|executor|executorEnv|driver|yarn|local|scheduler|envspark)(\\..*)?|hive\\.metastore\\..*");

  private LiveSettings() {}

  /** Gives Python the context's settings and this JVM's as pairs, in one call rather than many. */
  public static String json() throws JsonProcessingException {
    return Wire.JSON.writeValueAsString(
        Stream.of(SparkContext.getOrCreate().getConf(), new SparkConf())
            .flatMap(conf -> Arrays.stream(conf.getAll()))
            .map(pair -> Arrays.asList(pair._1(), pair._2()))
            .collect(toList()));
  }

  /** Sets those that can still take effect. Returns the keys of the others whose value differs. */
  public static Replies.Names apply(ToDriver.ApplyRuntimeSettings request) {
    RuntimeConfig conf = SparkSession.active().conf();
    Map<String, String> possible = new HashMap<>();
    List<String> refused = new ArrayList<>();
    new TreeMap<>(request.settings)
        .forEach(
            (key, value) -> {
              if (conf.isModifiable(key) || !mayBeReadAtStart(key)) {
                possible.put(key, value);
              } else if (!value.equals(conf.get(key, ""))
                  && !value.equals(System.getProperty(key))
                  && !value.equals(System.getProperty("spark.hadoop." + key))) {
                refused.add(key);
              }
            });
    configure(new ToDriver.Configure(possible, Collections.emptyList()));
    return new Replies.Names(refused);
  }

  private static boolean mayBeReadAtStart(String key) {
    return READ_AT_START.matcher(key).matches()
        || !Capability.KNOW_SETTINGS.isAvailable()
        || SettingKinds.isSparks(key);
  }

  public static Replies.Names modifiable(ToDriver.FindModifiable request) {
    return new Replies.Names(
        request.keys.stream().filter(SparkSession.active().conf()::isModifiable).collect(toList()));
  }

  public static Replies.Done configure(ToDriver.Configure request) {
    // A wrong value is refused before any setting has changed.
    if (Capability.KNOW_SETTINGS.isAvailable()) {
      request.set.forEach(SettingKinds::validate);
    }
    RuntimeConfig conf = SparkSession.active().conf();
    request.set.forEach(conf::set);
    request.unset.forEach(conf::unset);
    return new Replies.Done();
  }
}
