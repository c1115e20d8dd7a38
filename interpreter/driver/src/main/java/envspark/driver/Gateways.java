package envspark.driver;

import com.fasterxml.jackson.databind.node.ObjectNode;
import org.apache.spark.SparkConf;
import org.apache.spark.api.python.Py4JServer;
import org.jspecify.annotations.Nullable;

/**
 * The servers through which workers attach. They are Spark's own, as its shells use them: on
 * loopback, and with a secret.
 */
final class Gateways {
  private @Nullable Py4JServer python;

  synchronized ObjectNode python() {
    if (python == null) {
      python = new Py4JServer(new SparkConf());
      python.start();
    }
    return Wire.object().put("port", python.getListeningPort()).put("secret", python.secret());
  }
}
