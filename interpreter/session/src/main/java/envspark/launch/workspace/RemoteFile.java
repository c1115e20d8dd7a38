package envspark.launch.workspace;

import envspark.launch.Remedies;
import envspark.launch.Site;
import envspark.launch.driver.DriverClient;
import envspark.launch.driver.UtilityDriver;
import envspark.launch.protocol.Replies;
import envspark.launch.protocol.ToDriver;
import envspark.packer.Environments;
import envspark.packer.cache.Cache;
import envspark.packer.cache.CacheLayout;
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

  private RemoteFile(Path file, Closeable lease) {
    this.file = file;
    this.lease = lease;
  }

  static RemoteFile fetch(
      String uri,
      Optional<Site> installed,
      Environments environments,
      Map<String, String> user,
      Map<String, String> host,
      Progress progress)
      throws IOException, InterruptedException {
    Cache cache = environments.cache();
    try (Site site = Site.choose(installed, host, Optional.empty(), environments, progress);
        UtilityDriver utility = UtilityDriver.launch(site, site.settings(user), Map.of(), cache)) {
      progress.report("Fetching " + uri, Progress.UNKNOWN);
      Replies.FileState state = utility.driver.call(new ToDriver.Stat(uri));
      Path folder =
          cache
              .folder(CacheLayout.DOWNLOADS)
              .resolve(Digests.key(List.of(state.uri, state.bytes + " " + state.time)));
      Path file = folder.resolve(uri.substring(uri.lastIndexOf('/') + 1));
      Closeable lease = cache.use(folder);
      try (Closeable unused = cache.build(folder, progress);
          Cache.Scratch scratch = cache.scratch()) {
        if (!Files.exists(file) || Files.size(file) != state.bytes) {
          Path draft = scratch.folder.resolve("download");
          utility.driver.call(new ToDriver.Download(uri, draft.toString()));
          Files.createDirectories(folder);
          Folders.replace(draft, file);
        }
        Folders.write(folder.resolve("source"), uri);
        return new RemoteFile(file, lease);
      } catch (IOException | InterruptedException | RuntimeException e) {
        lease.close();
        throw e;
      }
    } catch (DriverClient.Failure e) {
      throw new EnvsparkException(
          uri
              + " cannot be read. Check the path, and HADOOP_CONF_DIR.\n"
              + Remedies.after(String.valueOf(e.getMessage())),
          e);
    }
  }

  @Override
  public void close() throws IOException {
    lease.close();
  }
}
