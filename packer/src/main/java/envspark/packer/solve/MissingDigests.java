package envspark.packer.solve;

import envspark.packer.cache.Cache;
import envspark.packer.cache.CacheLayout;
import envspark.packer.model.Lock;
import envspark.packer.model.PipPackage;
import envspark.packer.support.Credentials;
import envspark.packer.support.Digests;
import envspark.packer.support.EnvsparkException;
import envspark.packer.support.Folders;
import envspark.packer.support.Progress;
import envspark.packer.tool.Downloader;
import envspark.packer.tool.Tools;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * Gives a digest to each pip row that lacks one, as pixi writes those of direct URLs. The first
 * digest seen for a URL is kept, so one hash never means two environments.
 */
public final class MissingDigests {
  private MissingDigests() {}

  public static Lock complete(Lock lock, Credentials credentials, Tools tools, Progress progress)
      throws IOException, InterruptedException {
    Downloader downloader = new Downloader(tools, credentials, progress);
    List<PipPackage> pip = new ArrayList<>();
    for (PipPackage row : lock.pip()) {
      if (!row.sha256().isEmpty() || !row.url().startsWith("http")) {
        pip.add(row);
        continue;
      }
      Path kept =
          tools
              .cache
              .folder(CacheLayout.SPECS)
              .resolve(Digests.key(List.of(row.url())) + ".sha256");
      if (!Files.exists(kept)) {
        progress.report("Pinning " + row.name(), Progress.UNKNOWN);
        Folders.write(kept, digest(row, downloader, tools.cache));
      }
      pip.add(PipPackage.of(row.name(), row.url(), Files.readString(kept)));
    }
    return lock.withPip(pip);
  }

  private static String digest(PipPackage row, Downloader downloader, Cache cache)
      throws IOException, InterruptedException {
    try (Cache.Scratch scratch = cache.scratch()) {
      Path file = scratch.folder.resolve("package");
      downloader.fetch(row.url(), file);
      return Digests.ofFile(file);
    } catch (Downloader.Failure e) {
      throw new EnvsparkException(
          "The lock has no SHA-256 for the pip package "
              + row.name()
              + ", and its file cannot be read to take one. Check the network, or add its sha256 to the lock.\n"
              + e.getMessage(),
          e);
    }
  }
}
