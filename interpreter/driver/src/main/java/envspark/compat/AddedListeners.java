package envspark.compat;

import java.lang.reflect.Field;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import org.apache.spark.SparkContext;
import org.apache.spark.scheduler.AsyncEventQueue;
import org.apache.spark.scheduler.LiveListenerBus;
import scala.Tuple2;

/**
 * The listeners that a context has gained since this object was made. One that is written in Python
 * is a proxy, which sends even {@code equals} to its process. That process has ended by the time of
 * a restart, so listeners are compared only by identity.
 */
public final class AddedListeners {
  /** These pass events on to the listeners that one SQL session has for queries and for streams. */
  private static final Pattern OF_A_SESSION =
      Pattern.compile("org\\.apache\\.spark\\..*\\.(Execution|StreamingQuery)ListenerBus");

  /** Spark offers these for user code to add. */
  private static final Pattern FOR_USERS =
      Pattern.compile("org\\.apache\\.spark\\.(scheduler\\.StatsReport|Spill)Listener");

  /** Spark and envspark add some of their own only when they first need them. */
  private static final Pattern OWN = Pattern.compile("(org\\.apache\\.spark|envspark)\\..*");

  private static final Field QUEUES = Reflection.field(LiveListenerBus.class, "queues", List.class);
  private static final Field LISTENERS =
      Reflection.field(AsyncEventQueue.class, "listenersPlusTimers", List.class);

  private final LiveListenerBus bus;
  private final Set<Object> first = Collections.newSetFromMap(new IdentityHashMap<>());

  public AddedListeners(SparkContext context) {
    bus = context.listenerBus();
    first.addAll(bus.listeners());
  }

  /**
   * Names those that are not safe to remove. A Java library may remember that it has added its
   * listener, and would then go on without it.
   */
  public List<String> lastingChanges() {
    List<String> changes = new ArrayList<>();
    for (Object listener : bus.listeners()) {
      String name = listener.getClass().getName();
      if (!first.contains(listener) && !isRemovable(listener) && !OWN.matcher(name).matches()) {
        changes.add("the listener " + name);
      }
    }
    return changes;
  }

  /** Removes them from the lists of Spark's queues, since its own method calls {@code equals}. */
  public void remove() {
    for (Object queue : (List<?>) Reflection.value(QUEUES, bus)) {
      List<?> entries = (List<?>) Reflection.value(LISTENERS, queue);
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
