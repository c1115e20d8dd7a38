package envspark.session.worker;

import envspark.launch.process.Child;
import java.io.IOException;

/** What differs between running workers: how one is interrupted, and how its end is told. */
abstract class WorkerKind {
  abstract String name();

  /** Gets the attention of a worker that cannot read the cancel which is sent next. */
  void interrupt(Child child) throws IOException {}

  String describeEnd(Child child) {
    return "The " + name() + " process " + child.fate() + ", and its variables are lost.";
  }

  String describeKill() {
    return "The "
        + name()
        + " code ignored two cancels, so its process was killed and its variables are lost.";
  }
}
