package envspark.session.worker;

import envspark.launch.process.Child;
import envspark.launch.protocol.ToWorker;
import envspark.session.execution.CellContext;
import java.io.IOException;

/** Scala has no process of its own. It runs in the driver, and ends with the application. */
public final class ScalaInDriver extends WorkerKind {
  private ScalaInDriver() {}

  public static Worker connect(
      ToWorker.Attachment driver, CellContext context, Runnable onUnattended) throws IOException {
    Inbox inbox = new Inbox(context, onUnattended);
    Child child = Child.connect(driver.port, driver.secret, inbox);
    return new Worker(new ScalaInDriver(), child, inbox, context, () -> {});
  }

  @Override
  String name() {
    return "Scala";
  }

  @Override
  String describeEnd(Child child) {
    return "Scala has ended with Spark's driver, and its variables are lost.";
  }

  @Override
  String describeKill() {
    return "The Scala code ignored two cancels, so Scala was given up and its variables are lost. "
        + "The other languages keep theirs. Code in a library may still be running in the driver, until a restart.";
  }
}
