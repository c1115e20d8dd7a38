package envspark.session;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.NullNode;
import envspark.launch.protocol.ToWorker;
import envspark.launch.protocol.value.Value;
import envspark.packer.cache.Cache;
import envspark.packer.support.EnvsparkException;
import envspark.packer.support.Json;
import envspark.session.api.Cell;
import envspark.session.api.Host;
import envspark.session.engine.Engine;
import envspark.session.execution.CellContext;
import envspark.session.worker.Worker;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.commons.io.IOUtils;
import org.jspecify.annotations.Nullable;

/**
 * What {@code z.put} shares, as files in the typed form. In Zeppelin plain data also goes into the
 * resource pool for other interpreters, and what they put there later wins.
 */
final class SharedValues implements Closeable {
  /** The variables of the notebook's parameters cell that SQL names. */
  final Map<String, ToWorker.Shared> parameters = new HashMap<>();

  private final Host host;
  private final CellContext context;
  private final Map<String, Entry> entries = new HashMap<>();

  /** What saveAs has kept, each with the text of the table that its cell showed. */
  private final Map<String, Entry> tables = new HashMap<>();

  /** The values of z.angularBind, outside Zeppelin. */
  private final Map<String, JsonNode> bound = new HashMap<>();

  private Cache.@Nullable Scratch scratch;

  SharedValues(Host host, CellContext context) {
    this.host = host;
    this.context = context;
  }

  /** An empty file for a value, which only this user can read. */
  Path newFile() throws IOException, InterruptedException {
    if (scratch == null || !Files.exists(scratch.folder)) {
      IOUtils.close(scratch);
      scratch = Cache.open(host.variables()).scratch();
    }
    return Files.createTempFile(scratch.folder, "value", "");
  }

  /** Answers a call of a worker's {@code z}. */
  @Nullable Object call(String method, JsonNode arguments)
      throws IOException, InterruptedException {
    String name = arguments.path(0).asText();
    switch (method) {
      case "file":
        return newFile().toString();
      case "table":
        return table(name).orElse(null);
      case "put":
        forget(tables, name);
        put(
            name,
            arguments.path(1),
            new ToWorker.Shared(arguments.path(2).asText(), arguments.path(3).asText()));
        return null;
      case "get":
        return get(name).orElse(null);
      case "remove":
        pool("remove", name);
        forget(tables, name);
        forget(entries, name);
        return null;
      case "contains":
        return pool("contains", name).asBoolean() || get(name).isPresent();
      default:
        return context
            .output()
            .z(method, arguments)
            .orElseGet(() -> withoutPage(method, arguments));
    }
  }

  /** Outside Zeppelin no page shows what is bound, but later cells can still read it. */
  private JsonNode withoutPage(String method, JsonNode arguments) {
    String name = arguments.path(0).asText();
    switch (method) {
      case "angular":
        return bound.getOrDefault(name, NullNode.getInstance());
      case "angularBind":
        bound.put(name, arguments.path(1));
        return NullNode.getInstance();
      case "angularUnbind":
        bound.remove(name);
        return NullNode.getInstance();
      default:
        throw new EnvsparkException("z." + method + " works only in Zeppelin.");
    }
  }

  /** The {@code plain} value is for Zeppelin's other interpreters, which get nothing for a null. */
  void put(String name, JsonNode plain, ToWorker.Shared value) throws IOException {
    pool(plain.isNull() ? "remove" : "put", name, plain);
    forget(entries, name);
    entries.put(name, new Entry(value, pool("get", name)));
  }

  Optional<ToWorker.Shared> get(String name) throws IOException, InterruptedException {
    JsonNode pooled = pool("get", name);
    Entry own = entries.get(name);
    if (own != null && own.pooled.equals(pooled)) {
      return Optional.of(own.value);
    }
    forget(entries, name);
    if (pooled.isNull()) {
      return Optional.empty();
    }
    ToWorker.Shared value = write(Value.of(pooled));
    entries.put(name, new Entry(value, pooled));
    return Optional.of(value);
  }

  /** Takes over the {@code file} into which a cell with saveAs has written its table, if any. */
  void saveTable(String name, Path file, boolean succeeded) throws IOException {
    forget(tables, name);
    if (!succeeded || Files.size(file) == 0) {
      Files.deleteIfExists(file);
      return;
    }
    Value table = Value.read(file);
    String refusal = table.kind == Value.Kind.FRAME ? "" : String.valueOf(table.items.get(0));
    tables.put(
        name,
        new Entry(
            new ToWorker.Shared(file.toString(), refusal), Json.of(context.output().tableText())));
  }

  /**
   * What saveAs has kept. Zeppelin puts the cell's text into its pool once the cell has ended, so
   * any other text there is that of a later paragraph.
   */
  Optional<ToWorker.Shared> table(String name) {
    Entry saved = tables.get(name);
    if (saved == null) {
      return Optional.empty();
    }
    JsonNode pooled = pool("get", name);
    boolean isCurrent =
        host.kind() != Host.Kind.ZEPPELIN
            || pooled.equals(saved.pooled)
            || (pooled.isArray() && pooled.valueStream().anyMatch(saved.pooled::equals));
    return isCurrent ? Optional.of(saved.value) : Optional.empty();
  }

  /**
   * Has a language write each of these variables into a new file. Those that it lacks are left out.
   */
  Map<String, ToWorker.Shared> export(Engine engine, Cell.Kind kind, Set<String> names)
      throws IOException, InterruptedException {
    Optional<Worker> worker = engine.workers.ifAlive(kind);
    if (worker.isEmpty()) {
      return Map.of();
    }
    Map<String, String> files = new HashMap<>();
    try {
      for (String name : names) {
        files.put(name, newFile().toString());
      }
      Map<String, ToWorker.Shared> values =
          worker.get().call(new ToWorker.Export(Map.copyOf(files))).values;
      files.keySet().removeAll(values.keySet());
      return values;
    } finally {
      for (String file : files.values()) {
        Files.deleteIfExists(Path.of(file));
      }
    }
  }

  ToWorker.Shared write(Value value) throws IOException, InterruptedException {
    Path file = newFile();
    value.write(file);
    return new ToWorker.Shared(file.toString(), "");
  }

  /** Calls Zeppelin's resource pool. Outside Zeppelin the answer is JSON's null. */
  private JsonNode pool(String method, Object... arguments) {
    return context
        .output()
        .z(method, Json.of(Arrays.asList(arguments)))
        .orElse(NullNode.getInstance());
  }

  private static void forget(Map<String, Entry> from, String name) throws IOException {
    Entry old = from.remove(name);
    if (old != null) {
      Files.deleteIfExists(Path.of(old.value.file));
    }
  }

  /**
   * Forgets the values at a restart. Those that Zeppelin's pool has too are kept, with their types.
   */
  void clear() throws IOException {
    bound.clear();
    if (host.kind() != Host.Kind.ZEPPELIN) {
      for (String name : new ArrayList<>(tables.keySet())) {
        forget(tables, name);
      }
    }
    for (String name : new ArrayList<>(entries.keySet())) {
      if (Optional.ofNullable(entries.get(name)).orElseThrow().pooled.isNull()) {
        forget(entries, name);
      }
    }
  }

  @Override
  public void close() throws IOException {
    IOUtils.close(scratch);
  }

  private static final class Entry {
    final ToWorker.Shared value;

    /** What the pool gave for the name just after this was put. */
    final JsonNode pooled;

    Entry(ToWorker.Shared value, JsonNode pooled) {
      this.value = value;
      this.pooled = pooled;
    }
  }
}
