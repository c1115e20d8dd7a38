package envspark.driver;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Paths;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.spark.SparkConf;
import org.apache.spark.deploy.SparkHadoopUtil;

/** Reads a file from one of Hadoop's file systems, with Spark's settings and credentials. */
final class Downloads {
  private Downloads() {}

  static ObjectNode stat(JsonNode request) throws IOException {
    Path file = new Path(request.path("uri").asText());
    FileStatus status = files(file).getFileStatus(file);
    return Wire.object()
        .put("uri", status.getPath().toString())
        .put("bytes", status.getLen())
        .put("time", status.getModificationTime());
  }

  static ObjectNode copy(JsonNode request) throws IOException {
    Path file = new Path(request.path("uri").asText());
    try (InputStream in = files(file).open(file)) {
      Files.copy(in, Paths.get(request.path("to").asText()));
    }
    return Wire.object();
  }

  private static FileSystem files(Path file) throws IOException {
    return file.getFileSystem(SparkHadoopUtil.get().newConfiguration(new SparkConf()));
  }
}
