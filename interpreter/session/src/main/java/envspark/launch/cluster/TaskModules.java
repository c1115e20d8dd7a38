package envspark.launch.cluster;

import envspark.launch.process.Payload;
import envspark.packer.support.Zips;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * The zip with task.py, and with the uses of Spark's internals that it and task.R need. They travel
 * as one file, since YARN uploads and fetches each file by itself.
 */
final class TaskModules {
  /** task.R knows this name too. */
  static final String ZIP = "envspark-modules.zip";

  /** The module that Spark is to start. */
  static final String MAIN = "envspark_task";

  private TaskModules() {}

  static Path write(Path folder) throws IOException {
    Path loose = folder.resolve("envspark-modules");
    SortedMap<String, Path> files = new TreeMap<>();
    files.put(MAIN + ".py", Payload.copy("python/task.py", loose));
    for (String name :
        List.of("python/envspark_compat.py", "r/sparkr_compat.R", "r/sparklyr_compat.R")) {
      Path copy = Payload.copy(name, loose);
      files.put(copy.getFileName().toString(), copy);
    }
    Zips.write(files, "", folder.resolve(ZIP));
    return folder.resolve(ZIP);
  }
}
