package envspark.driver.reset;

import envspark.compat.HadoopInternals;
import envspark.driver.support.SettingChanges;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.security.UserGroupInformation;

/**
 * Hadoop's settings, user and open file systems, as they were when this object was made. Hadoop
 * keeps each file system that it has opened, with the settings and keys that it had then.
 */
final class HadoopState {
  /** Spark sets this when SQL is first used. */
  private static final String WAREHOUSE = "hive.metastore.warehouse.dir";

  private final Configuration live;
  private final Configuration first;
  private final UserGroupInformation user = UserGroupInformation.getLoginUser();
  private final IdentityHashMap<FileSystem, Path> workingFolders = new IdentityHashMap<>();

  HadoopState(Configuration live) throws IOException {
    this.live = live;
    first = new Configuration(live);
    // The local one must never be closed, which would delete the temporary files of libraries.
    workingFolders.put(FileSystem.getLocal(live), FileSystem.getLocal(live).getWorkingDirectory());
    HadoopInternals.openFileSystems()
        .forEach(system -> workingFolders.put(system, system.getWorkingDirectory()));
  }

  /**
   * Names the changes that {@link #restore} cannot undo. Executors keep their file systems too, so
   * on a cluster that includes one which was opened with settings of the user's.
   *
   * @param otherKeys the names of the other settings that have changed, which Spark passes to
   *     Hadoop
   */
  List<String> lastingChanges(boolean cluster, Set<String> otherKeys) throws IOException {
    List<String> changes = new ArrayList<>();
    if (!UserGroupInformation.getLoginUser().equals(user)) {
      changes.add("the login as " + UserGroupInformation.getLoginUser().getUserName());
    }
    boolean configured =
        changes().keys().stream().anyMatch(HadoopState::isForFileSystems)
            || otherKeys.stream().anyMatch(HadoopState::isForFileSystems);
    for (FileSystem system : HadoopInternals.openFileSystems()) {
      String scheme = system.getUri().getScheme();
      if (cluster && configured && !workingFolders.containsKey(system) && !scheme.equals("file")) {
        changes.add("the executors' connection to " + scheme + "://" + host(system));
      }
    }
    return changes;
  }

  /** The {@code copy} is one that Spark may have made since, with the user's changes in it. */
  void restore(Configuration copy) throws IOException {
    SettingChanges changes = changes();
    // Files that code has added would come back when Hadoop next reloads its settings.
    int files = HadoopInternals.filesOf(first).size();
    for (Configuration settings : new Configuration[] {live, copy}) {
      List<?> resources = HadoopInternals.filesOf(settings);
      resources.subList(Math.min(files, resources.size()), resources.size()).clear();
      changes.undo(settings::set, settings::unset);
    }
    for (FileSystem system : HadoopInternals.openFileSystems()) {
      Path folder = workingFolders.get(system);
      if (folder == null) {
        system.close();
      } else if (!folder.equals(system.getWorkingDirectory())) {
        system.setWorkingDirectory(folder);
      }
    }
  }

  private SettingChanges changes() {
    return new SettingChanges(values(first), values(live));
  }

  private static Map<String, String> values(Configuration settings) {
    Map<String, String> values = new HashMap<>();
    settings.forEach(setting -> values.put(setting.getKey(), setting.getValue()));
    values.remove(WAREHOUSE);
    return values;
  }

  private static boolean isForFileSystems(String key) {
    return key.matches("(spark\\.hadoop\\.)?d?fs\\..*");
  }

  /** Leaves out the user and the secret key that an address may hold. */
  private static String host(FileSystem system) {
    return String.valueOf(system.getUri().getAuthority()).replaceFirst(".*@", "");
  }
}
