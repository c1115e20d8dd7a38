package envspark.driver.support;

import java.io.IOException;
import java.io.OutputStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hdfs.DistributedFileSystem;

/**
 * Writes envspark's own files to a file system of Hadoop's.
 *
 * <p>To close a file, HDFS's client asks the NameNode whether the last block has arrived. The
 * answer is often a few milliseconds short of yes, and the client then sleeps for 0.4 s. Here it
 * asks again sooner, and gives up no sooner. That takes a client of its own, since the user's jobs
 * share the one that Hadoop caches.
 */
public final class OwnFiles {
  private static final String DELAY =
      "dfs.client.block.write.locateFollowingBlock.initial.delay.ms";
  private static final String RETRIES = "dfs.client.block.write.locateFollowingBlock.retries";
  private static final int SHORT_DELAY_MILLIS = 10;

  private OwnFiles() {}

  /** Creates the {@code file}, which must not exist. */
  public static void write(FileSystem files, Path file, Content content) throws IOException {
    try (FileSystem own =
            files instanceof DistributedFileSystem
                ? FileSystem.newInstance(files.getUri(), askingSooner(files.getConf()))
                : null;
        OutputStream out = (own == null ? files : own).create(file, false)) {
      content.writeTo(out);
    }
  }

  /** The delay doubles with each retry, so every halving of the first takes one more retry. */
  static Configuration askingSooner(Configuration hadoop) {
    int delay = hadoop.getInt(DELAY, 400);
    int retries = hadoop.getInt(RETRIES, 5);
    for (; delay > SHORT_DELAY_MILLIS; retries++) {
      delay = (delay + 1) / 2;
    }
    Configuration sooner = new Configuration(hadoop);
    sooner.setInt(DELAY, delay);
    sooner.setInt(RETRIES, retries);
    return sooner;
  }

  /** Writes the bytes of a file. */
  public interface Content {
    void writeTo(OutputStream out) throws IOException;
  }
}
