package envspark.compat;

import java.net.URL;
import org.apache.spark.util.MutableURLClassLoader;

/** Adds a jar to the driver after its launch, as sparklyr's, which comes with the environment. */
public final class DriverClassPath {
  private DriverClassPath() {}

  public static void add(URL jar) {
    ((MutableURLClassLoader) Thread.currentThread().getContextClassLoader()).addURL(jar);
  }
}
