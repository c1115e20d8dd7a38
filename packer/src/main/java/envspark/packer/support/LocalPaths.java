package envspark.packer.support;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URLDecoder;
import java.nio.file.Path;

/** Paths as users write them. */
public final class LocalPaths {
  private LocalPaths() {}

  /** Reads a path or a {@code file:} URL, relative to {@code folder} or to {@code ~}. */
  public static Path resolve(Path folder, String typed) {
    String path = typed;
    if (path.startsWith("file:")) {
      String escaped = path.replaceFirst("^file:(//(localhost)?)?", "").replace("+", "%2B");
      path = URLDecoder.decode(escaped.replaceAll("%(?!\\p{XDigit}{2})", "%25"), UTF_8);
    } else if (path.equals("~") || path.startsWith("~/")) {
      path = System.getProperty("user.home") + path.substring(1);
    }
    return folder.resolve(path).toAbsolutePath().normalize();
  }
}
