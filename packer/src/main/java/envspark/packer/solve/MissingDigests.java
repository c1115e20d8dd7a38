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
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.net.URLConnection;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.commons.codec.digest.DigestUtils;

/**
 * Gives a digest to each pip row that lacks one, as pixi writes those of direct URLs. The first
 * digest seen for a URL is kept, so one hash never means two environments.
 */
public final class MissingDigests {
  private static final int TIMEOUT_MILLIS = 60_000;

  private MissingDigests() {}

  public static Lock complete(Lock lock, Credentials credentials, Cache cache, Progress progress)
      throws IOException {
    List<PipPackage> pip = new ArrayList<>();
    for (PipPackage row : lock.pip()) {
      if (!row.sha256().isEmpty() || !row.url().startsWith("http")) {
        pip.add(row);
        continue;
      }
      Path kept =
          cache.folder(CacheLayout.SPECS).resolve(Digests.key(List.of(row.url())) + ".sha256");
      if (!Files.exists(kept)) {
        progress.report("Pinning " + row.name(), Progress.UNKNOWN);
        Folders.write(kept, digest(row, credentials));
      }
      pip.add(PipPackage.of(row.name(), row.url(), Files.readString(kept)));
    }
    return lock.withPip(pip);
  }

  private static String digest(PipPackage row, Credentials credentials) {
    try {
      URLConnection connection =
          URI.create(credentials.forDownload(row.url())).toURL().openConnection();
      connection.setConnectTimeout(TIMEOUT_MILLIS);
      connection.setReadTimeout(TIMEOUT_MILLIS);
      try (InputStream in = connection.getInputStream()) {
        return DigestUtils.sha256Hex(in);
      }
    } catch (IOException | IllegalArgumentException e) {
      throw new EnvsparkException(
          credentials.redactOutput(
              "The lock has no SHA-256 for the pip package "
                  + row.name()
                  + ", and "
                  + row.url()
                  + " cannot be read to take one ("
                  + e
                  + "). Add its sha256 to the lock."),
          e);
    }
  }
}
