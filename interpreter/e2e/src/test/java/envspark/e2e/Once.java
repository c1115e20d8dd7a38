package envspark.e2e;

import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.FutureTask;

/** Makes each shared thing once. Only the tests that need that same thing wait for it. */
final class Once<T> {
  private final Map<Object, FutureTask<T>> made = new ConcurrentHashMap<>();

  T get(Object key, Callable<T> make) throws Exception {
    FutureTask<T> task = made.computeIfAbsent(key, unused -> new FutureTask<>(make));
    task.run();
    return task.get();
  }
}
