package envspark.session.spark;

import envspark.packer.Environments;
import envspark.packer.cache.Cache;
import envspark.packer.support.Command;
import envspark.packer.support.Digests;
import envspark.packer.support.EnvsparkException;
import envspark.packer.support.Folders;
import envspark.packer.support.Progress;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** A cached copy of a file on HDFS, fetched by Spark's Hadoop client, since we have none. */
final class RemoteFile implements Closeable {
  final Path file;
  private final Closeable lease;

  RemoteFile(String uri, Environments environments, Map<String, String> host, Progress progress)
      throws IOException, InterruptedException {
    Cache cache = environments.cache();
    try (SparkHome spark = SparkHome.find(host, Optional.empty(), environments, progress)) {
      progress.report("Fetching " + uri, Progress.UNKNOWN);
      String state = shell(spark, host, uri, "-stat", "%b %Y", uri).strip();
      Path folder = cache.folder("downloads").resolve(Digests.key(List.of(uri, state)));
      file = folder.resolve(uri.substring(uri.lastIndexOf('/') + 1));
      lease = cache.use(folder);
      try (Closeable unused = cache.build(folder, progress);
          Cache.Scratch scratch = cache.scratch()) {
        if (!Files.exists(file) || !state.startsWith(Files.size(file) + " ")) {
          Path draft = scratch.folder.resolve("download");
          shell(spark, host, uri, "-get", uri, draft.toUri().toString());
          Files.createDirectories(folder);
          Folders.replace(draft, file);
        }
        Folders.write(folder.resolve("source"), uri);
      } catch (IOException | InterruptedException | RuntimeException e) {
        lease.close();
        throw e;
      }
    }
  }

  private static String shell(
      SparkHome spark, Map<String, String> host, String uri, String... arguments)
      throws IOException, InterruptedException {
    Command.Result result =
        spark.runClass("org.apache.hadoop.fs.FsShell", List.of(arguments), host);
    if (result.exit != 0) {
      throw new EnvsparkException(
          uri + " cannot be read. Check the path, and HADOOP_CONF_DIR.\n" + result.tail());
    }
    return result.out;
  }

  @Override
  public void close() throws IOException {
    lease.close();
  }
}
