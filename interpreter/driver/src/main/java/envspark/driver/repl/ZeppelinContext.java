package envspark.driver.repl;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import envspark.compat.PublicApi;
import envspark.driver.sql.SavedRows;
import envspark.driver.sql.Tables;
import envspark.driver.support.Wire;
import envspark.launch.protocol.FromWorker;
import envspark.launch.protocol.ToWorker;
import envspark.launch.protocol.value.Value;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.jspecify.annotations.Nullable;
import scala.Tuple2;
import scala.collection.Iterable;
import scala.collection.immutable.List;

/** Scala's {@code z}, with the methods that it has in Zeppelin's own Spark interpreter. */
public final class ZeppelinContext {
  private static final String TABLE = "application/vnd.envspark.table+json";
  private static volatile @Nullable ZeppelinContext current;

  private final Channel channel;
  private final Forms forms;
  private final Forms noteForms;

  /** What {@link #put} was given, with its file. Scala gets the very same object back. */
  private final Map<String, Tuple2<String, Object>> kept = new ConcurrentHashMap<>();

  private volatile int limit;
  private volatile String saveTo = "";

  private ZeppelinContext(Channel channel) {
    this.channel = channel;
    forms = new Forms(channel, false);
    noteForms = new Forms(channel, true);
  }

  static ZeppelinContext start(Channel channel) {
    current = new ZeppelinContext(channel);
    return current();
  }

  public static ZeppelinContext current() {
    return requireNonNull(current);
  }

  void beginCell(ToWorker.Execute request) {
    limit = request.limit;
    saveTo = request.saveTo;
  }

  public int getMaxResult() {
    return limit;
  }

  public void show(Object value) throws IOException {
    show(value, limit);
  }

  /** Shows a Dataset as a table, and prints anything else. */
  public void show(Object value, int rows) throws IOException {
    if (!(value instanceof Dataset)) {
      channel.print("stdout", value + "\n");
      return;
    } else if (rows < 1 || rows >= 1_000_000) {
      throw new IllegalArgumentException(
          "z.show takes a number of rows from 1 to below a million.");
    }
    Dataset<Row> frame = ((Dataset<?>) value).toDF();
    ObjectNode content = Wire.JSON.createObjectNode();
    content
        .putObject("data")
        .putPOJO(
            TABLE, Tables.of(saveTo.isEmpty() ? frame : SavedRows.keep(frame, rows, saveTo), rows));
    channel.show("display_data", content);
  }

  public String input(String name) throws InterruptedException {
    return textbox(name);
  }

  public String input(String name, Object standard) throws InterruptedException {
    return textbox(name, standard);
  }

  public String textbox(String name) throws InterruptedException {
    return textbox(name, "");
  }

  public String textbox(String name, Object standard) throws InterruptedException {
    return forms.text("textbox", name, standard);
  }

  public String password(String name) throws InterruptedException {
    return forms.text("password", name, "");
  }

  public @Nullable Object select(String name, Iterable<?> options) throws InterruptedException {
    return forms.select(name, options, null);
  }

  public @Nullable Object select(String name, Object one, Object other)
      throws InterruptedException {
    return select(forms, name, one, other);
  }

  public List<Object> checkbox(String name, Iterable<?> options) throws InterruptedException {
    return forms.checkbox(name, options, null);
  }

  public List<Object> checkbox(String name, Iterable<?> one, Iterable<?> other)
      throws InterruptedException {
    return checkbox(forms, name, one, other);
  }

  public String noteTextbox(String name) throws InterruptedException {
    return noteTextbox(name, "");
  }

  public String noteTextbox(String name, Object standard) throws InterruptedException {
    return noteForms.text("textbox", name, standard);
  }

  public String notePassword(String name) throws InterruptedException {
    return noteForms.text("password", name, "");
  }

  public @Nullable Object noteSelect(String name, Iterable<?> options) throws InterruptedException {
    return noteForms.select(name, options, null);
  }

  public @Nullable Object noteSelect(String name, Object one, Object other)
      throws InterruptedException {
    return select(noteForms, name, one, other);
  }

  public List<Object> noteCheckbox(String name, Iterable<?> options) throws InterruptedException {
    return noteForms.checkbox(name, options, null);
  }

  public List<Object> noteCheckbox(String name, Iterable<?> one, Iterable<?> other)
      throws InterruptedException {
    return checkbox(noteForms, name, one, other);
  }

  /** Zeppelin takes the default before the options and, since 0.9, after them too. */
  private static @Nullable Object select(Forms forms, String name, Object one, Object other)
      throws InterruptedException {
    return one instanceof Iterable
        ? forms.select(name, (Iterable<?>) one, other)
        : forms.select(name, (Iterable<?>) other, one);
  }

  private static List<Object> checkbox(Forms forms, String name, Iterable<?> one, Iterable<?> other)
      throws InterruptedException {
    return Forms.areLabelled(other)
        ? forms.checkbox(name, other, one)
        : forms.checkbox(name, one, other);
  }

  public void put(String name, @Nullable Object value) throws IOException, InterruptedException {
    String file = call("file").asText();
    String refusal = "";
    try {
      SharedValues.toValue(value).write(Paths.get(file));
    } catch (IllegalArgumentException e) { // Scala itself can still get it.
      refusal = String.valueOf(e.getMessage());
    }
    boolean isPlain =
        value instanceof String
            || value instanceof Boolean
            || value instanceof Integer
            || value instanceof Long
            || (value instanceof Double && Double.isFinite((Double) value));
    call("put", name, isPlain ? value : null, file, refusal);
    kept.put(name, new Tuple2<>(file, value));
  }

  public @Nullable Object get(String name) throws IOException, InterruptedException {
    JsonNode shared = call("get", name);
    Tuple2<String, Object> own = kept.get(name);
    if (own != null && own._1().equals(shared.path("file").asText())) {
      return own._2();
    }
    kept.remove(name);
    try {
      if (!shared.path("refusal").asText().isEmpty()) {
        throw new IllegalArgumentException(shared.path("refusal").asText());
      }
      Path file = Paths.get(shared.path("file").asText());
      return shared.has("file") ? SharedValues.toScala(Value.read(file), Files.size(file)) : null;
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException(name + " cannot go to Scala: " + e.getMessage());
    }
  }

  public void remove(String name) throws InterruptedException {
    kept.remove(name);
    call("remove", name);
  }

  public boolean containsKey(String name) throws InterruptedException {
    return call("contains", name).asBoolean();
  }

  public @Nullable Object angular(String name) throws IOException, InterruptedException {
    return SharedValues.toScala(Value.of(call("angular", name)), 0);
  }

  public void angularBind(String name, Object value) throws InterruptedException {
    call("angularBind", name, plain(value));
  }

  /** Jackson here knows Java's collections, and not Scala's. */
  private static @Nullable Object plain(@Nullable Object value) {
    if (value instanceof scala.collection.Map) {
      Map<String, @Nullable Object> entries = new LinkedHashMap<>();
      for (Object pair : PublicApi.itemsOf(value)) {
        entries.put("" + ((Tuple2<?, ?>) pair)._1(), plain(((Tuple2<?, ?>) pair)._2()));
      }
      return entries;
    }
    return value instanceof Iterable
        ? PublicApi.itemsOf(value).stream().map(ZeppelinContext::plain).toArray()
        : value;
  }

  public void angularUnbind(String name) throws InterruptedException {
    call("angularUnbind", name);
  }

  public void run(String paragraph) throws InterruptedException {
    call("run", paragraph);
  }

  public void run(String note, String paragraph) throws InterruptedException {
    call("run", note, paragraph);
  }

  public void runNote(String note) throws InterruptedException {
    call("runNote", note);
  }

  public void runAll() throws InterruptedException {
    runNote("");
  }

  public Place getInterpreterContext() throws InterruptedException {
    return new Place(call("getInterpreterContext"));
  }

  /** The note and the paragraph that are running. */
  public static final class Place {
    private final JsonNode names;

    private Place(JsonNode names) {
      this.names = names;
    }

    public String getNoteId() {
      return names.path("noteId").asText();
    }

    public String getNoteName() {
      return names.path("noteName").asText();
    }

    public String getParagraphId() {
      return names.path("paragraphId").asText();
    }
  }

  @CanIgnoreReturnValue
  private JsonNode call(String method, @Nullable Object... arguments) throws InterruptedException {
    return channel.ask(new FromWorker.Z(method, Wire.JSON.valueToTree(Arrays.asList(arguments))));
  }
}
