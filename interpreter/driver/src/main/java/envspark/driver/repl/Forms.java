package envspark.driver.repl;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import envspark.compat.PublicApi;
import envspark.driver.support.Wire;
import envspark.launch.protocol.FromWorker;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import scala.Tuple2;
import scala.collection.Iterable;

/** Shows forms. A form holds text, so each option's own value is found again by its text. */
final class Forms {
  private final Channel channel;
  private final boolean wholeNote;

  Forms(Channel channel, boolean wholeNote) {
    this.channel = channel;
    this.wholeNote = wholeNote;
  }

  String text(String kind, String name, Object standard) throws InterruptedException {
    return ask(kind, name, String.valueOf(standard), new ArrayList<>()).asText();
  }

  @Nullable Object select(String name, Iterable<?> options, @Nullable Object standard)
      throws InterruptedException {
    List<List<String>> labels = new ArrayList<>();
    Map<String, Object> values = read(options, labels);
    String first =
        values.containsKey(String.valueOf(standard)) || labels.isEmpty()
            ? String.valueOf(standard)
            : labels.get(0).get(0);
    return values.getOrDefault(ask("select", name, first, labels).asText(), values.get(first));
  }

  /** As in Zeppelin, all are checked at first where {@code checked} is null. */
  scala.collection.immutable.List<Object> checkbox(
      String name, Iterable<?> options, @Nullable Iterable<?> checked) throws InterruptedException {
    List<List<String>> labels = new ArrayList<>();
    Map<String, Object> values = read(options, labels);
    List<String> standard = new ArrayList<>();
    (checked == null ? values.values() : PublicApi.itemsOf(checked))
        .forEach(value -> standard.add(String.valueOf(value)));
    List<Object> chosen = new ArrayList<>();
    for (JsonNode text : ask("checkbox", name, standard, labels)) {
      if (values.containsKey(text.asText())) {
        chosen.add(values.get(text.asText()));
      }
    }
    return PublicApi.scalaList(chosen);
  }

  /** Whether these are options with their labels, rather than plain values. */
  static boolean areLabelled(Iterable<?> items) {
    return PublicApi.itemsOf(items).stream().anyMatch(item -> item instanceof Tuple2);
  }

  private static Map<String, Object> read(Iterable<?> options, List<List<String>> labels) {
    Map<String, Object> values = new LinkedHashMap<>();
    for (Object option : PublicApi.itemsOf(options)) {
      Tuple2<?, ?> pair =
          option instanceof Tuple2 ? (Tuple2<?, ?>) option : new Tuple2<>(option, option);
      values.put(String.valueOf(pair._1()), pair._1());
      labels.add(Arrays.asList(String.valueOf(pair._1()), String.valueOf(pair._2())));
    }
    return values;
  }

  private JsonNode ask(String kind, String name, Object standard, List<List<String>> labels)
      throws InterruptedException {
    ObjectNode form = Wire.JSON.createObjectNode().put("kind", kind).put("name", name);
    form.put("note", wholeNote).set("default", Wire.JSON.valueToTree(standard));
    return channel.ask(new FromWorker.Form(form.set("options", Wire.JSON.valueToTree(labels))));
  }
}
