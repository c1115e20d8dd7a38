package envspark.packer.model;

import com.google.auto.value.AutoValue;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** How one lock differs from another in one package. */
@AutoValue
public abstract class Change {
  /** What happens to the package. */
  public enum Kind {
    MOVE,
    REMOVE,
    ADD
  }

  /** Where the package comes from. */
  public enum Origin {
    CONDA(""),
    PIP(" (pip)"),
    R(" (from source)");

    private final String mark;

    Origin(String mark) {
      this.mark = mark;
    }
  }

  Change() {}

  public abstract Kind kind();

  public abstract String name();

  public abstract Origin origin();

  /** The version before; empty for an added package. */
  public abstract String before();

  /** The version after; empty for a removed package. */
  public abstract String after();

  /** In the order of their kinds, and then of their names. */
  public static List<Change> between(Lock before, Lock after) {
    List<Change> changes = new ArrayList<>();
    compare(condaRows(before), condaRows(after), Origin.CONDA, changes);
    compare(pipRows(before), pipRows(after), Origin.PIP, changes);
    compare(rRows(before), rRows(after), Origin.R, changes);
    changes.sort(Comparator.comparing(Change::kind).thenComparing(Change::name));
    return changes;
  }

  private static void compare(
      Map<String, Row> before, Map<String, Row> after, Origin origin, List<Change> changes) {
    after.forEach(
        (name, now) -> {
          Row then = before.remove(name);
          if (then == null) {
            changes.add(new AutoValue_Change(Kind.ADD, name, origin, "", now.version));
          } else if (!then.identity.equals(now.identity)) {
            changes.add(new AutoValue_Change(Kind.MOVE, name, origin, then.version, now.version));
          }
        });
    before.forEach(
        (name, then) ->
            changes.add(new AutoValue_Change(Kind.REMOVE, name, origin, then.version, "")));
  }

  /** Its name and the version that is added, or else the one that goes. */
  public final String label() {
    return name() + origin().mark + " " + (kind() == Kind.ADD ? after() : before());
  }

  public final String describe() {
    if (kind() == Kind.MOVE) {
      return label() + " -> " + (before().equals(after()) ? "another build" : after());
    }
    return label() + (kind() == Kind.ADD ? " added" : " removed");
  }

  private static Map<String, Row> condaRows(Lock lock) {
    Map<String, Row> rows = new HashMap<>();
    lock.conda().forEach(p -> rows.put(p.name(), new Row(p.version(), p.identity())));
    return rows;
  }

  private static Map<String, Row> pipRows(Lock lock) {
    Map<String, Row> rows = new HashMap<>();
    lock.pip().forEach(p -> rows.put(p.name(), new Row(p.version(), p.identity())));
    return rows;
  }

  private static Map<String, Row> rRows(Lock lock) {
    Map<String, Row> rows = new HashMap<>();
    lock.r()
        .forEach(p -> rows.put(RPackage.condaName(p.name()), new Row(p.version(), p.identity())));
    return rows;
  }

  private static final class Row {
    final String version;
    final String identity;

    Row(String version, String identity) {
      this.version = version;
      this.identity = identity;
    }
  }
}
