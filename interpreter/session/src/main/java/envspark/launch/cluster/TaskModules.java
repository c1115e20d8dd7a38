package envspark.launch.cluster;

import envspark.launch.process.Payload;
import envspark.packer.support.Zips;
import java.io.IOException;
import java.nio.file.Path;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * The zip with task.py, and with the modules and scripts that it and task.R need. They travel as
 * one file, since YARN uploads and fetches each file by itself.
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
    files.put("envspark_compat.py", Payload.copy("python/envspark_compat.py", loose));
    for (Path module : Payload.copyAll("python/envspark_tasks", loose)) {
      files.put("envspark_tasks/" + module.getFileName(), module);
    }
    for (Path script : Payload.copyAll("r", loose)) {
      files.put(script.getFileName().toString(), script);
    }
    Zips.write(files, "", folder.resolve(ZIP));
    return folder.resolve(ZIP);
  }
}
