package envspark.driver.support;

import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.BiConsumer;
import java.util.function.Consumer;

/** The settings that were set, changed or removed between two moments. */
public final class SettingChanges {
  private final Map<String, String> before;
  private final Map<String, String> now;
  private final Set<String> keys = new TreeSet<>();

  public SettingChanges(Map<String, String> before, Map<String, String> now) {
    this.before = before;
    this.now = now;
    keys.addAll(before.keySet());
    keys.addAll(now.keySet());
    keys.removeIf(key -> Objects.equals(before.get(key), now.get(key)));
  }

  public Set<String> keys() {
    return keys;
  }

  /** Returns the keys that were set or changed, but not those that were removed. */
  public Set<String> setKeys() {
    Set<String> set = new TreeSet<>(keys);
    set.retainAll(now.keySet());
    return set;
  }

  /** Touches no other setting, since Spark's own threads go on reading those. */
  public void undo(BiConsumer<String, String> set, Consumer<String> remove) {
    for (String key : keys) {
      String value = before.get(key);
      if (value == null) {
        remove.accept(key);
      } else {
        set.accept(key, value);
      }
    }
  }
}
