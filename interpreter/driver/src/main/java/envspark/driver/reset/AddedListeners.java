package envspark.driver.reset;

import envspark.compat.PrivateFields;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import org.apache.spark.scheduler.LiveListenerBus;
import scala.Tuple2;

/**
 * The listeners that a context has gained since this object was made. One that is written in Python
 * is a proxy, which sends even {@code equals} to its process. That process has ended by the time of
 * a restart, so listeners are compared only by identity.
 */
final class AddedListeners {
  /** These pass events on to the listeners that one SQL session has for queries and for streams. */
  private static final Pattern OF_A_SESSION =
      Pattern.compile("org\\.apache\\.spark\\..*\\.(Execution|StreamingQuery)ListenerBus");

  /** Spark offers these for user code to add. */
  private static final Pattern FOR_USERS =
      Pattern.compile("org\\.apache\\.spark\\.(scheduler\\.StatsReport|Spill)Listener");

  /** Spark and envspark add some of their own only when they first need them. */
  private static final Pattern OWN = Pattern.compile("(org\\.apache\\.spark|envspark)\\..*");

  private final LiveListenerBus bus;
  private final Set<Object> first = Collections.newSetFromMap(new IdentityHashMap<>());

  AddedListeners(LiveListenerBus bus) {
    this.bus = bus;
    first.addAll(bus.listeners());
  }

  /**
   * Those that are not safe to remove. A Java library may remember that it has added its listener,
   * and would then go on without it.
   */
  List<String> lastingChanges() {
    List<String> changes = new ArrayList<>();
    for (Object listener : bus.listeners()) {
      String name = listener.getClass().getName();
      if (!first.contains(listener) && !isRemovable(listener) && !OWN.matcher(name).matches()) {
        changes.add("the listener " + name);
      }
    }
    return changes;
  }

  /** Through the lists of Spark's queues, since its own method for this calls {@code equals}. */
  void remove() throws ReflectiveOperationException {
    for (Object queue : PrivateFields.get(bus, "queues", List.class)) {
      List<?> entries =
          PrivateFields.get(
              queue, "org$apache$spark$util$ListenerBus$$listenersPlusTimers", List.class);
      entries.removeIf(entry -> isRemovable(((Tuple2<?, ?>) entry)._1()));
    }
  }

  private boolean isRemovable(Object listener) {
    String name = listener.getClass().getName();
    return OF_A_SESSION.matcher(name).matches()
        || (!first.contains(listener)
            && (Proxy.isProxyClass(listener.getClass()) || FOR_USERS.matcher(name).matches()));
  }
}
