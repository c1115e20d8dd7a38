package envspark.session.state;

import com.google.auto.value.AutoValue;
import envspark.launch.workspace.Workspace;
import envspark.packer.model.Additions;
import envspark.session.api.Cell;
import envspark.session.api.Host;
import envspark.session.settings.Settings;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Predicate;

/**
 * What a notebook's env cell, installs and session cells ask for. Each change gives a new value.
 */
@AutoValue
abstract class DesiredState {
  static final DesiredState EMPTY =
      new AutoValue_DesiredState(Optional.empty(), Additions.NONE, Map.of());

  /** Takes the place of a cell's id for the settings that code has given. A restart drops them. */
  static final String FROM_CODE = " code";

  /** The env cell, without the options that apply to only one run of it. */
  abstract Optional<Cell> environment();

  /** What installs have added and removed. */
  abstract Additions additions();

  /** The settings by the id of their cell. The cell that was edited last comes last, and wins. */
  abstract Map<String, Map<String, String>> settings();

  /** Keeps the installs, unless the env cell has been edited. */
  final DesiredState withEnvironment(Cell cell) {
    boolean unchanged =
        environment()
            .filter(
                old ->
                    old.body().equals(cell.body())
                        && Objects.equals(old.options().get("file"), cell.options().get("file")))
            .isPresent();
    return new AutoValue_DesiredState(
        Optional.of(cell.lasting().withLock("")),
        unchanged ? additions() : Additions.NONE,
        settings());
  }

  final DesiredState withAdditions(Additions all) {
    return new AutoValue_DesiredState(environment(), all, settings());
  }

  /**
   * Keeps only the installs that were {@code built}, since an edit of the file may overrule some.
   */
  final DesiredState withAdditionsIn(Workspace built) {
    return built.additions().map(this::withAdditions).orElse(this);
  }

  final DesiredState withEnvironmentOf(DesiredState other) {
    return new AutoValue_DesiredState(other.environment(), other.additions(), settings());
  }

  /** Running a cell again as it is changes nothing, not even which of two cells wins. */
  final DesiredState withSettings(String id, Map<String, String> values) {
    if (values.equals(settings().get(id))) {
      return this;
    }
    Map<String, Map<String, String>> all = new LinkedHashMap<>(settings());
    all.remove(id);
    all.put(id, Map.copyOf(values));
    return new AutoValue_DesiredState(environment(), additions(), all);
  }

  /** Adds what code has given to Spark's builder, which wins over every cell. */
  final DesiredState withSettingsFromCode(Map<String, String> given) {
    Map<String, String> values = new HashMap<>(settings().getOrDefault(FROM_CODE, Map.of()));
    // spark-submit drops other names, which the builder would have given to Hadoop and Hive.
    given.forEach(
        (key, value) -> values.put(key.startsWith("spark.") ? key : "spark.hadoop." + key, value));
    return withoutSettings(FROM_CODE::equals).withSettings(FROM_CODE, values);
  }

  final DesiredState withoutSettings(Predicate<String> ids) {
    Map<String, Map<String, String>> all = new LinkedHashMap<>(settings());
    all.keySet().removeIf(ids);
    return new AutoValue_DesiredState(environment(), additions(), all);
  }

  /** The notebook's settings win over the admin's, and those of a command line win over both. */
  final Settings over(Host host) {
    Map<String, String> values = new HashMap<>(host.settings());
    settings().values().forEach(values::putAll);
    values.putAll(host.overrides());
    return new Settings(values);
  }
}
