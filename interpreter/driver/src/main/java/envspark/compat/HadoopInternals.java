package envspark.compat;

import java.io.IOException;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.security.UserGroupInformation;

/** What Hadoop keeps private, and a restart must put back. */
public final class HadoopInternals {
  private static final Field RESOURCES =
      Reflection.field(Configuration.class, "resources", List.class);
  private static final Field CACHE = Reflection.field(FileSystem.class, "CACHE", Object.class);
  private static final Field OPEN = Reflection.field(CACHE.getType(), "map", Map.class);
  private static final Field USER =
      Reflection.field(
          Reflection.type(CACHE.getType().getName() + "$Key"), "ugi", UserGroupInformation.class);

  private HadoopInternals() {}

  /** Returns the live list of the files that these settings are loaded from. */
  public static List<?> filesOf(Configuration settings) {
    return (List<?>) Reflection.value(RESOURCES, settings);
  }

  /** Returns this user's open file systems. Spark opens others while it renews tokens. */
  public static List<FileSystem> openFileSystems() throws IOException {
    Object cache = Reflection.value(CACHE, null);
    Map<?, ?> all;
    synchronized (cache) {
      all = new HashMap<Object, Object>((Map<?, ?>) Reflection.value(OPEN, cache));
    }
    List<FileSystem> systems = new ArrayList<>();
    for (Map.Entry<?, ?> entry : all.entrySet()) {
      if (UserGroupInformation.getCurrentUser().equals(Reflection.read(USER, entry.getKey()))) {
        systems.add((FileSystem) entry.getValue());
      }
    }
    return systems;
  }
}
