package envspark.packer.lock;

import envspark.packer.support.LocalPaths;
import java.util.regex.Pattern;

/** The one check on a pip row of any lock format. */
final class PipRows {
  private static final Pattern COMMIT = Pattern.compile("\\w+\\+\\w+://.*@\\p{XDigit}{40}(#.*)?");

  private PipRows() {}

  /** Refuses a row that could install different code on different days. */
  static PipPackage pinned(Text text, int line, String name, String url, String sha256) {
    if (sha256.isEmpty() && !COMMIT.matcher(url).matches()) {
      throw text.error(
          line,
          "the pip package "
              + name
              + " has no SHA-256 and names no commit, so the lock does not pin it. Lock it again, or ship it with code=.");
    }
    return PipPackage.of(
        name,
        url.contains("://") || url.startsWith("$")
            ? url
            : LocalPaths.resolve(text.folder, url).toUri().toString(),
        sha256);
  }
}
