package envspark.driver.store;

import envspark.driver.support.HadoopSettings;
import envspark.launch.protocol.Replies;
import envspark.launch.protocol.ToDriver;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Paths;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;

/**
 * Fetches a file for the session from any file system that Hadoop can read, such as HDFS or S3. It
 * uses the settings and credentials that Spark has.
 */
public final class Downloads {
  private Downloads() {}

  public static Replies.FileState stat(ToDriver.Stat request) throws IOException {
    Path file = new Path(request.uri);
    FileStatus status = files(file).getFileStatus(file);
    return new Replies.FileState(
        status.getPath().toString(), status.getLen(), status.getModificationTime());
  }

  public static Replies.Done copy(ToDriver.Download request) throws IOException {
    Path file = new Path(request.uri);
    try (InputStream in = files(file).open(file)) {
      Files.copy(in, Paths.get(request.to));
    }
    return new Replies.Done();
  }

  private static FileSystem files(Path file) throws IOException {
    return file.getFileSystem(HadoopSettings.ofThisJvm());
  }
}
