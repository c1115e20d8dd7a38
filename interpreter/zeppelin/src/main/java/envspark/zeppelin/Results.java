package envspark.zeppelin;

import static java.util.stream.Collectors.toList;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.zeppelin.interpreter.InterpreterContext;
import org.apache.zeppelin.interpreter.InterpreterResult;
import org.apache.zeppelin.interpreter.InterpreterResultMessage;
import org.apache.zeppelin.interpreter.remote.RemoteInterpreterEventClient;
import org.jspecify.annotations.Nullable;

/**
 * A paragraph's list of results, sent to the page as it grows. Zeppelin's own stream is not used:
 * it takes a line of data that starts with {@code %html} for an order, makes a call per line, and
 * cannot take a result back.
 */
final class Results {
  /**
   * Plots are large, so tables and other displays together get this many times the text's limit.
   */
  private static final int DISPLAY_FACTOR = 500;

  private final InterpreterContext context;
  private final String note;
  private final String paragraph;
  private final int limit;
  private final Runnable afterReset;
  private final List<Item> items = new ArrayList<>();
  private volatile long textSize;
  private long displaySize;
  private volatile boolean cut;

  Results(InterpreterContext context, int limit, Runnable afterReset) {
    this.afterReset = afterReset;
    this.context = context;
    this.note = context.getNoteId();
    this.paragraph = context.getParagraphId();
    this.limit = limit;
  }

  /** Adds the user's output, as far as the limit allows. */
  void print(String text) {
    if (textSize >= limit) {
      noticeCut();
      return;
    }
    String shown = text.substring(0, (int) Math.min(text.length(), limit - textSize));
    long grown = textSize + append(shown);
    items.get(items.size() - 1).hasPrinted |= !shown.isBlank();
    textSize = grown;
    if (shown.length() < text.length()) {
      textSize = limit;
      noticeCut();
    }
  }

  /** Adds a line of envspark's own, whatever the limit. */
  void line(String line) {
    StringBuilder last = items.isEmpty() ? new StringBuilder() : items.get(items.size() - 1).data;
    append(
        (isText() && last.length() > 0 && last.charAt(last.length() - 1) != '\n' ? "\n" : "")
            + line
            + "\n");
  }

  /** Adds a result. With an {@code id} it can be changed or removed later. */
  void display(InterpreterResult.Type type, String data, String id) {
    if (displaySize + data.length() > (long) DISPLAY_FACTOR * limit) {
      noticeCut();
      return;
    }
    displaySize += data.length() + 1000;
    add(type, data, id);
  }

  /** Adds a result whatever the limit, as envspark's own must be. */
  void add(InterpreterResult.Type type, String data, String id) {
    items.add(new Item(type, data, id));
    send(items.size() - 1);
  }

  /** Replaces the results with this id, and tells whether there was one. */
  boolean update(InterpreterResult.Type type, String data, String id) {
    int[] found =
        IntStream.range(0, items.size()).filter(i -> id.equals(items.get(i).id)).toArray();
    for (int index : found) {
      items.set(index, new Item(type, data, id));
      send(index);
    }
    return found.length > 0;
  }

  void remove(String id) {
    if (items.removeIf(item -> id.equals(item.id))) {
      reset();
    }
  }

  void clear() {
    items.clear();
    textSize = 0;
    displaySize = 0;
    cut = false;
    reset();
  }

  /** Has the server clear the paragraph, its job links too, and sends all results again. */
  void reset() {
    page().onInterpreterOutputUpdateAll(note, paragraph, messages());
    afterReset.run();
  }

  boolean isFull() {
    return cut && textSize >= limit;
  }

  List<InterpreterResultMessage> messages() {
    return items.stream()
        .map(item -> new InterpreterResultMessage(item.type, item.data.toString()))
        .collect(toList());
  }

  /**
   * Makes each table's position independent of envspark's own lines, which differ from run to run.
   * Zeppelin keeps the chart that was chosen for a table by that position. So a result of only such
   * lines moves to the end, and text that a progress line has split is joined.
   */
  void settle() {
    int end = items.size();
    while (end > 0 && items.get(end - 1).type != InterpreterResult.Type.TABLE) {
      end--;
    }
    List<Item> settled = new ArrayList<>();
    List<Item> moved = new ArrayList<>();
    for (Item item : items.subList(0, end)) {
      if (item.id == null && !settled.isEmpty() && settled.get(settled.size() - 1).id == null) {
        settled.get(settled.size() - 1).data.append(item.data);
      } else {
        (item.id == null && !item.hasPrinted ? moved : settled).add(item);
      }
    }
    settled.addAll(items.subList(end, items.size()));
    settled.addAll(moved);
    items.clear();
    items.addAll(settled);
  }

  /** Returns by how much the text grew, which is nothing for a progress bar that redraws itself. */
  private int append(String text) {
    if (!isText()) {
      items.add(new Item(InterpreterResult.Type.TEXT, "", null));
      send(items.size() - 1);
    }
    StringBuilder data = items.get(items.size() - 1).data;
    int before = data.length();
    for (int i = 0; i < text.length(); i++) {
      if (data.length() > 0 && data.charAt(data.length() - 1) == '\r' && text.charAt(i) != '\r') {
        data.setLength(text.charAt(i) == '\n' ? data.length() - 1 : data.lastIndexOf("\n") + 1);
      }
      data.append(text.charAt(i));
    }
    page().onInterpreterOutputAppend(note, paragraph, items.size() - 1, text);
    return data.length() - before;
  }

  /** Asked for each time: a server that recovers after a restart puts in a new one. */
  private RemoteInterpreterEventClient page() {
    return context.getIntpEventClient();
  }

  private boolean isText() {
    return !items.isEmpty() && items.get(items.size() - 1).id == null;
  }

  private void noticeCut() {
    if (!cut) {
      cut = true;
      line(
          "envspark: the output is cut here, at zeppelin.interpreter.output.limit ("
              + limit
              + "). The code runs on.");
    }
  }

  private void send(int index) {
    page()
        .onInterpreterOutputUpdate(
            note, paragraph, index, items.get(index).type, items.get(index).data.toString());
  }

  private static final class Item {
    final InterpreterResult.Type type;
    final StringBuilder data;

    /** None for printed text, which grows. */
    final @Nullable String id;

    /** Whether the text has any of the user's. */
    boolean hasPrinted;

    Item(InterpreterResult.Type type, String data, @Nullable String id) {
      this.type = type;
      this.data = new StringBuilder(data);
      this.id = id;
    }
  }
}
