package envspark.packer.format;

import envspark.packer.model.PipPackage;
import envspark.packer.support.Inputs;
import envspark.packer.support.LocalPaths;
import envspark.packer.support.SourceTree;
import java.io.IOException;
import java.nio.file.Path;
import java.util.regex.Pattern;

/** The one check on a pip row of any lock format. */
final class PipRows {
  private static final Pattern COMMIT = Pattern.compile("\\w+\\+\\w+://.*@\\p{XDigit}{40}(#.*)?");

  private PipRows() {}

  /** Refuses a row that cannot be pinned, such as a branch of a repository. */
  static PipPackage pinned(Text text, int line, String name, String url, String sha256)
      throws IOException {
    if (!name.matches("\\w[\\w.-]*")
        || !url.matches("[^\\n\\r]+")
        || !sha256.matches("(\\p{XDigit}{64}|\\p{XDigit}{40})?")) {
      throw text.error(
          line,
          "this pip package's name, URL or SHA-256 is malformed. Lock the environment again.");
    }
    if (url.startsWith("file:") || !(url.contains("://") || url.startsWith("$"))) {
      Path path = LocalPaths.resolve(text.folder, url);
      if (sha256.isEmpty() && !Inputs.exists(path)) {
        throw text.error(line, path + " does not exist, and the lock needs it. Put it there.");
      }
      return PipPackage.of(
          name, path.toUri().toString(), sha256.isEmpty() ? SourceTree.digest(path) : sha256);
    }
    if (url.matches("\\w+\\+\\w+://.*") && sha256.length() == 40) {
      // conda-lock gives a repository's commit as its digest.
      return PipPackage.of(
          name,
          COMMIT.matcher(url).matches() ? url : url.replaceFirst("(@[^/@]*)?$", "@" + sha256),
          "");
    }
    if (sha256.isEmpty() && !url.startsWith("http") && !COMMIT.matcher(url).matches()) {
      throw text.error(
          line,
          "the pip package "
              + name
              + " names no commit, so the lock does not pin it. Lock it again, or ship it with code=.");
    }
    return PipPackage.of(name, url, sha256);
  }
}
