package envspark.driver;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import org.apache.spark.SparkConf;
import org.apache.spark.api.python.Py4JServer;
import org.apache.spark.api.r.RAuthHelper;
import org.apache.spark.api.r.RBackend;
import org.jspecify.annotations.Nullable;

/** The servers through which workers attach. Each is on loopback, and wants a secret. */
final class Gateways {
  private @Nullable Py4JServer python;
  private @Nullable ObjectNode sparkr;
  private @Nullable SparklyrServer sparklyr;

  synchronized ObjectNode python() {
    if (python == null) {
      python = new Py4JServer(new SparkConf());
      python.start();
    }
    return Wire.object().put("port", python.getListeningPort()).put("secret", python.secret());
  }

  synchronized ObjectNode sparkr() {
    if (sparkr == null) {
      RBackend backend = new RBackend();
      scala.Tuple2<Object, RAuthHelper> bound = backend.init();
      DriverMain.daemon(backend::run);
      sparkr = Wire.object().put("port", (Integer) bound._1()).put("secret", bound._2().secret());
    }
    return sparkr;
  }

  synchronized ObjectNode sparklyr() throws IOException, ReflectiveOperationException {
    if (sparklyr == null) {
      sparklyr = new SparklyrServer();
    }
    return Wire.object().put("port", sparklyr.port()).put("secret", sparklyr.secret);
  }
}
