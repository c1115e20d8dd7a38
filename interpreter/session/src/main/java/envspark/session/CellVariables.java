package envspark.session;

import static java.util.stream.Collectors.joining;

import envspark.launch.protocol.ToWorker;
import envspark.packer.support.EnvsparkException;
import envspark.session.api.Cell;
import envspark.session.engine.Engine;
import envspark.session.worker.Worker;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;

/** Moves variables into and out of an R cell that starts with {@code -i a,b -o c}. */
final class CellVariables {
  /** No R code starts like this. */
  private static final Pattern FLAGS =
      Pattern.compile("\\s*(-[io]|--(in|out)put)[ \\t]+[\\p{L}_.]");

  private static final Pattern NAME = Pattern.compile("[\\p{L}_][\\p{L}\\w]*");

  private final Set<String> inputs = new LinkedHashSet<>();
  private final Set<String> outputs = new LinkedHashSet<>();

  /** The cell without its line of flags. */
  final Cell cell;

  CellVariables(Cell given) {
    boolean isR = given.kind() == Cell.Kind.R || given.kind() == Cell.Kind.SPARKLYR;
    if (!isR || !FLAGS.matcher(given.body()).lookingAt()) {
      cell = given;
      return;
    }
    String[] lines = (given.body().stripLeading() + "\n").split("\n", 2);
    cell = Cell.of(given.kind(), given.options(), lines[1]).withId(given.id());
    String[] words = lines[0].strip().replaceAll("\\s*,\\s*", ",").split("\\s+", -1);
    for (int at = 0; at < words.length; at += 2) {
      if (!words[at].matches("-[io]|--(in|out)put") || at + 1 == words.length) {
        throw refusal(words[at]);
      }
      for (String name : words[at + 1].split(",", -1)) {
        if (!NAME.matcher(name).matches()) {
          throw refusal(words[at] + " " + name);
        }
        (words[at].contains("i") ? inputs : outputs).add(name);
      }
    }
  }

  private static EnvsparkException refusal(String words) {
    return new EnvsparkException(
        "'"
            + words
            + "' is not understood. An R cell takes -i a,b for Python's variables and -o c,d for R's, with names that Python allows.");
  }

  /** Runs the cell, and tells whether it and the moves succeeded. */
  boolean run(Engine engine, SharedValues shared, Worker.Requests requests)
      throws IOException, InterruptedException {
    return move(inputs, Cell.Kind.PYSPARK, cell.kind(), engine, shared, requests)
        && engine.run(cell, requests)
        && move(outputs, cell.kind(), Cell.Kind.PYSPARK, engine, shared, requests);
  }

  private static boolean move(
      Set<String> names,
      Cell.Kind from,
      Cell.Kind to,
      Engine engine,
      SharedValues shared,
      Worker.Requests requests)
      throws IOException, InterruptedException {
    if (names.isEmpty()) {
      return true;
    }
    Map<String, ToWorker.Shared> values = shared.export(engine, from, names);
    try {
      String absent =
          names.stream().filter(name -> !values.containsKey(name)).collect(joining(", "));
      if (!absent.isEmpty()) {
        throw new EnvsparkException(
            from == Cell.Kind.PYSPARK
                ? "Python has no variable " + absent + " for -i. Run the cell that sets it first."
                : "R has no variable " + absent + " for -o. Set it in this cell.");
      }
      return engine.receive(to, values, requests);
    } finally {
      for (ToWorker.Shared value : values.values()) {
        Files.deleteIfExists(Path.of(value.file));
      }
    }
  }
}
