package envspark.compat;

import java.io.PrintWriter;
import java.io.StringWriter;
import java.lang.reflect.Constructor;
import java.lang.reflect.Method;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntConsumer;
import org.apache.spark.sql.catalyst.encoders.OuterScopes;
import scala.tools.nsc.Settings;

/**
 * Scala's own interpreter, set up as spark-shell does it. Scala 2.13 has rearranged its classes, so
 * they are reached by name.
 */
public final class ScalaCompiler {
  private static final String PACKAGE = "scala.tools.nsc.interpreter.";
  private static final boolean IS_2_12 =
      scala.util.Properties.versionNumberString().startsWith("2.12.");
  private static final Class<?> MAIN = Reflection.type(PACKAGE + "IMain");
  private static final Constructor<?> NEW_MAIN =
      Reflection.constructor(
          MAIN,
          Settings.class,
          IS_2_12 ? PrintWriter.class : Reflection.type(PACKAGE + "ReplReporter"));
  private static final Class<?> COMPLETER =
      Reflection.type(
          PACKAGE + (IS_2_12 ? "PresentationCompilerCompleter" : "shell.ReplCompletion"));
  private static final Method INTERPRET = Reflection.overload(MAIN, "interpret", String.class);
  private static final Method COMPLETE =
      Reflection.overload(COMPLETER, "complete", String.class, int.class);

  private final StringWriter said = new StringWriter();
  private final Object main;

  /** How a piece of code went. */
  public enum Result {
    SUCCESS,
    ERROR,
    INCOMPLETE
  }

  /**
   * Each piece of code becomes classes in a package of its own under {@code output}, whose name is
   * the {@code prefix} and a number. They are asked of the {@code loader} before they run.
   */
  public ScalaCompiler(String classPath, Path output, String prefix, ClassLoader loader) {
    System.setProperty("scala.repl.name.line", prefix);
    Settings settings = new Settings();
    List<String> options =
        Arrays.asList(
            "-usejavacp",
            "-classpath",
            classPath,
            "-Yrepl-class-based",
            "-Yrepl-outdir",
            output.toString());
    Reflection.run(settings, "processArguments", ScalaValues.toSeq(options), true);
    settings.embeddedDefaults(loader);
    PrintWriter writer = new PrintWriter(said, true);
    Object reporter =
        IS_2_12
            ? writer
            : Reflection.create(
                Reflection.constructor(
                    Reflection.type(PACKAGE + "shell.ReplReporterImpl"),
                    Settings.class,
                    PrintWriter.class),
                settings,
                writer);
    main = Reflection.create(NEW_MAIN, settings, reporter);
  }

  /**
   * Spark makes an instance of a cell's case class from the object that holds the cell. By itself
   * it finds that only once the cell has ended.
   */
  public static void showToSpark(Object wrapper) {
    OuterScopes.addOuterScope(wrapper);
  }

  /** Compiles the code, and runs it on this thread. */
  public Result interpret(String code) {
    String result = Reflection.call(INTERPRET, main, code).toString();
    return result.equals("Success")
        ? Result.SUCCESS
        : result.equals("Incomplete") ? Result.INCOMPLETE : Result.ERROR;
  }

  /** Returns what it has said since the last call: new values, warnings and errors. */
  public String takeReport() {
    String report = said.toString();
    said.getBuffer().setLength(0);
    return report;
  }

  /**
   * Returns the names that could end the code. It gives {@code start} the place where they begin.
   */
  public List<String> complete(String code, IntConsumer start) {
    Object completer =
        IS_2_12
            ? Reflection.create(Reflection.constructor(COMPLETER, MAIN), main)
            : Reflection.create(
                COMPLETER.getConstructors()[0],
                main,
                Reflection.create(
                    Reflection.constructor(Reflection.type(PACKAGE + "shell.Accumulator"))));
    Object found = Reflection.call(COMPLETE, completer, code, code.length());
    start.accept((Integer) Reflection.call(found, "cursor"));
    List<String> names = new ArrayList<>();
    for (Object candidate : ScalaValues.toList(Reflection.call(found, "candidates"))) {
      // In Scala 2.13 a candidate is a case class, whose first field is its name.
      names.add(
          String.valueOf(IS_2_12 ? candidate : ((scala.Product) candidate).productElement(0)));
    }
    return names;
  }
}
