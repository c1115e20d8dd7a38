package envspark.packer.model;

import com.google.auto.value.AutoValue;
import java.util.Locale;

/** One R package of a lock that is built from its source, since no channel has it. */
@AutoValue
public abstract class RPackage {
  /** In a prefix. R looks there before it looks among conda's packages. */
  public static final String LIBRARY = "lib/R/site-library";

  /** As R allows them. */
  public static final String NAME = "[A-Za-z][A-Za-z0-9.]*";

  RPackage() {}

  public abstract String name();

  public abstract String version();

  public abstract String url();

  public abstract String sha256();

  public static RPackage of(String name, String version, String url, String sha256) {
    return new AutoValue_RPackage(name, version, url, sha256.toLowerCase(Locale.ROOT));
  }

  /** What conda calls the R package of this name. */
  public static String condaName(String name) {
    return "r-" + name.toLowerCase(Locale.ROOT);
  }

  public final RPackage at(String url) {
    return of(name(), version(), url, sha256());
  }

  public final String identity() {
    return "r " + name() + " " + sha256();
  }
}
