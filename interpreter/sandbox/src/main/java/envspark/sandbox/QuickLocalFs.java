package envspark.sandbox;

import java.io.IOException;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.Files;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.DelegateToFileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.RawLocalFileSystem;
import org.apache.hadoop.fs.permission.FsPermission;

/**
 * The local file system with permissions set in-process. Without libhadoop, which real nodes have,
 * Hadoop runs {@code chmod} once per file, and unpacking an environment takes a minute.
 */
public final class QuickLocalFs extends DelegateToFileSystem {
  public QuickLocalFs(URI uri, Configuration configuration) throws IOException, URISyntaxException {
    super(URI.create("file:///"), new InProcess(), configuration, "file", false);
  }

  @Override
  public boolean isValidName(String name) {
    return true;
  }

  private static final class InProcess extends RawLocalFileSystem {
    @Override
    public void setPermission(Path path, FsPermission permission) throws IOException {
      Files.setAttribute(pathToFile(path).toPath(), "unix:mode", (int) permission.toShort());
    }
  }
}
