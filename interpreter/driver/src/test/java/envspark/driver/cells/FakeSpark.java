package envspark.driver.cells;

import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;

/** Local properties for each thread, a list of the cancelled jobs, and the running executions. */
final class FakeSpark implements Scheduler {
  final List<Integer> cancelled = new CopyOnWriteArrayList<>();
  final Set<Long> executions = ConcurrentHashMap.newKeySet();
  final Set<Thread> savingRdds = ConcurrentHashMap.newKeySet();
  private final Map<Thread, Map<String, String>> properties = new ConcurrentHashMap<>();

  Map<String, String> propertiesOf(Thread thread) {
    return properties.computeIfAbsent(thread, unused -> new ConcurrentHashMap<>());
  }

  @Override
  public boolean isUp() {
    return true;
  }

  @Override
  public String property(String key) {
    return propertiesOf(Thread.currentThread()).get(key);
  }

  @Override
  public void setProperty(String key, String value) {
    propertiesOf(Thread.currentThread()).put(key, value);
  }

  @Override
  public void cancelJob(int job) {
    cancelled.add(job);
  }

  @Override
  public boolean isRunning(long execution) {
    return executions.contains(execution);
  }

  @Override
  public boolean isSavingRdd(Thread thread) {
    return savingRdds.contains(thread);
  }
}
