package envspark.packer.model;

import com.google.auto.value.AutoValue;
import envspark.packer.support.Credentials;
import envspark.packer.support.LocalPaths;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** One pip package of a lock: a file with its digest, or a commit of a repository. */
@AutoValue
public abstract class PipPackage {
  PipPackage() {}

  public abstract String name();

  public abstract String url();

  /** Empty for a commit, which its URL pins, and until a file has been pinned. */
  public abstract String sha256();

  public static PipPackage of(String name, String url, String sha256) {
    return new AutoValue_PipPackage(normalize(name), url, sha256.toLowerCase(Locale.ROOT));
  }

  /** A distribution's name as PEP 503 compares it. */
  public static String normalize(String name) {
    return name.toLowerCase(Locale.ROOT).replaceAll("[-_.]+", "-");
  }

  /** The normalized name that a requirement starts with. */
  public static String requirementName(String line) {
    return normalize(line.strip().replaceFirst("(?s)[^\\w.-].*", ""));
  }

  public final PipPackage at(String url) {
    return of(name(), url, sha256());
  }

  /** Where it is, if on this machine. */
  public final Optional<Path> localPath() {
    return url().startsWith("file:")
        ? Optional.of(LocalPaths.resolve(Path.of("/"), url().replaceFirst("#.*", "")))
        : Optional.empty();
  }

  /** The version in the file's name, or else the start of what pins it. */
  public final String version() {
    Matcher file =
        Pattern.compile("-(\\d[^-/]*?)(-[^/]*\\.whl|\\.tar\\.gz|\\.zip)$").matcher(url());
    String pin = sha256().isEmpty() ? url().substring(url().lastIndexOf('@') + 1) : sha256();
    return file.find() ? file.group(1) : pin.substring(0, Math.min(12, pin.length()));
  }

  final String identity() {
    return "pip " + name() + " " + (sha256().isEmpty() ? Credentials.strip(url()) : sha256());
  }

  /** Its line in a requirements file. */
  public final String line() {
    String separator = url().contains("#") ? "&" : "#";
    return name() + " @ " + url() + (sha256().isEmpty() ? "" : separator + "sha256=" + sha256());
  }
}
