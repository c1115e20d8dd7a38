package envspark.compat;

import java.net.URL;
import org.apache.spark.util.MutableURLClassLoader;

/** The driver's own class path, to which sparklyr's jar and Scala's cells are added. */
public final class DriverClassPath {
  private DriverClassPath() {}

  public static void add(URL jarOrFolder) {
    loader().addURL(jarOrFolder);
  }

  /** Returns the jars that spark-submit and envspark have added to the JVM's own. */
  public static URL[] added() {
    return loader().getURLs();
  }

  private static MutableURLClassLoader loader() {
    return (MutableURLClassLoader) Thread.currentThread().getContextClassLoader();
  }
}
