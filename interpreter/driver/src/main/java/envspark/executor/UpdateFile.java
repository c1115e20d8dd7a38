package envspark.executor;

import java.io.File;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * One update, as Spark has copied it to an executor. Its name is {@code envspark-NUMBER-SIZE-KIND}.
 * NUMBER has six digits and gives the order, and SIZE is the length of the whole file. Every update
 * gives later tasks new workers, and some kinds do more.
 */
final class UpdateFile {
  /** The file holds a change to the environment, which builds on the earlier changes. */
  static final String PACKAGES = "packages";

  /** The file is a .tar.gz of all the project's code. */
  static final String CODE = "code";

  /** The notebook has been restarted. The file is empty. */
  static final String RESET = "reset";

  private static final Pattern NAME = Pattern.compile("envspark-(\\d+)-(\\d+)-(.+)");

  final File file;
  final long number;
  final String kind;

  private UpdateFile(File file, long number, String kind) {
    this.file = file;
    this.number = number;
    this.kind = kind;
  }

  boolean keepsPackages() {
    return kind.equals(CODE) || kind.equals(RESET);
  }

  /** Returns a folder's updates in order. It stops before one that Spark is still copying. */
  static List<UpdateFile> arrivedIn(File folder) throws IOException {
    File[] files = folder.listFiles();
    if (files == null) {
      throw new IOException(folder + " cannot be read");
    }
    Arrays.sort(files);
    List<UpdateFile> updates = new ArrayList<>();
    for (File file : files) {
      Matcher name = NAME.matcher(file.getName());
      if (name.matches()) {
        if (file.length() != Long.parseLong(name.group(2))) {
          break;
        }
        updates.add(new UpdateFile(file, Long.parseLong(name.group(1)), name.group(3)));
      }
    }
    return updates;
  }
}
