package envspark.driver.repl;

import com.fasterxml.jackson.databind.node.ObjectNode;
import envspark.compat.DriverClassPath;
import envspark.compat.ScalaCompiler;
import envspark.driver.support.Wire;
import envspark.launch.protocol.ToWorker;
import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.net.URISyntaxException;
import java.net.URL;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.apache.spark.SparkContext;
import scala.Console;

/** One interpreter with its variables. Only one thread may use it. */
final class Repl {
  /** The names that spark-shell and Zeppelin define, and display as Python has it. */
  private static final String PRELUDE =
      "@transient val spark = org.apache.spark.sql.SparkSession.active\n"
          + "@transient val sc = spark.sparkContext\n"
          + "@transient val sqlContext = spark.sqlContext\n"
          + "@transient val sqlc = sqlContext\n"
          + "@transient val z = envspark.driver.repl.ZeppelinContext.current\n"
          + "def display(value: Any): Unit = z.show(value)\n"
          + "implicit class Displayed(data: org.apache.spark.sql.Dataset[_]) { def display(): Unit = z.show(data) }\n"
          + "import org.apache.spark.SparkContext._\n"
          + "import spark.implicits._\n"
          + "import spark.sql\n"
          + "import org.apache.spark.sql.functions._";

  private static final Pattern COMMENT = Pattern.compile("//.*|(?s:/\\*.*?\\*/)");

  /** An interpreter that was given up leaves its classes, so the next needs other names. */
  private static final AtomicInteger STARTED = new AtomicInteger();

  private final Channel channel;
  private final ZeppelinContext z;
  private final SparkContext context = SparkContext.getOrCreate();
  private final ScalaCompiler compiler;
  private final PrintStream out;
  private final PrintStream err;

  Repl(Channel channel) throws IOException, URISyntaxException {
    this.channel = channel;
    out = channel.printer("stdout");
    err = channel.printer("stderr");
    z = ZeppelinContext.start(channel);
    // Spark knows a cell's classes by names of this form.
    int earlier = STARTED.getAndIncrement();
    String prefix = earlier == 0 ? "$line" : "$line" + earlier + "00000";
    List<String> jars = new ArrayList<>();
    for (URL jar : DriverClassPath.added()) {
      if (jar.getProtocol().equals("file") && !jar.getPath().endsWith("/loaded/")) {
        jars.add(new File(jar.toURI()).getPath());
      }
    }
    CellClasses classes = new CellClasses(prefix, context);
    compiler =
        new ScalaCompiler(String.join(File.pathSeparator, jars), classes.compiled, prefix, classes);
    if (compiler.interpret(PRELUDE) != ScalaCompiler.Result.SUCCESS) {
      throw new IOException("Scala could not start: " + compiler.takeReport());
    }
    String unused = compiler.takeReport();
  }

  /** Runs a cell, shows what it has to show, and tells whether it succeeded. */
  boolean run(ToWorker.Execute request, RunningCell cell) {
    z.beginCell(request);
    context.setLocalProperty("spark.scheduler.pool", request.pool);
    // A Scala task has no worker process that a cancel could end, so it must be interrupted.
    context.setLocalProperty("spark.job.interruptOnCancel", "true");
    // Scala refuses a cell of comments alone, without a word.
    if (COMMENT.matcher(request.code).replaceAll("").trim().isEmpty()) {
      return true;
    }
    ScalaCompiler.Result result = interpretPrinting(request.code);
    if (result == ScalaCompiler.Result.INCOMPLETE) {
      String unused = compiler.takeReport();
      return fail("The cell ends in the middle of a statement. Check its brackets and quotes.");
    }
    String report =
        Reports.withCellsLines(Reports.withoutCounts(compiler.takeReport()), request.code);
    if (result == ScalaCompiler.Result.SUCCESS) {
      channel.print("stdout", report);
      return true;
    }
    return fail(
        cell.wasCancelled()
            ? "Cancelled."
            : String.join("\n", Reports.withoutSparksFrames(report)));
  }

  boolean fail(String text) {
    ObjectNode error = Wire.JSON.createObjectNode().put("ename", "ScalaError").put("evalue", text);
    // The driver must also learn that a streaming query's error has been shown.
    if (Reports.tellsOfADeath(text) || text.contains("=== Streaming Query ===")) {
      // The session then puts the cause of a death in the place of this text.
      error.put("spark", text).putArray("traceback");
    } else {
      error.putArray("traceback").add(text);
    }
    channel.show("error", error);
    return false;
  }

  /** Java's streams are taken over too, or their lines would come out of order or go to the log. */
  private ScalaCompiler.Result interpretPrinting(String code) {
    PrintStream driversOut = System.out;
    PrintStream driversErr = System.err;
    System.setOut(out);
    System.setErr(new PrintStream(forThisThread(err, driversErr), true));
    try {
      return Console.withOut(
          out, later(() -> Console.withErr(err, later(() -> compiler.interpret(code)))));
    } finally {
      out.flush();
      err.flush();
      System.setOut(driversOut);
      System.setErr(driversErr);
    }
  }

  /** What Spark's other threads write to stderr belongs in the driver's log. */
  private static OutputStream forThisThread(PrintStream own, PrintStream others) {
    Thread thread = Thread.currentThread();
    return new OutputStream() {
      @Override
      public void write(int oneByte) {
        write(new byte[] {(byte) oneByte}, 0, 1);
      }

      @Override
      public void write(byte[] bytes, int start, int length) {
        (Thread.currentThread().equals(thread) ? own : others).write(bytes, start, length);
      }
    };
  }

  private static <T> scala.Function0<T> later(Supplier<T> work) {
    return work::get;
  }

  ObjectNode complete(String code) {
    ObjectNode reply = Wire.JSON.createObjectNode();
    List<String> names = compiler.complete(code, start -> reply.put("cursor_start", start));
    names.stream()
        .filter(name -> !name.isEmpty())
        .distinct()
        .forEach(reply.putArray("matches")::add);
    return reply;
  }
}
