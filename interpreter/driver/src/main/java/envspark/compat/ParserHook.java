package envspark.compat;

import static java.util.stream.Collectors.joining;

import java.lang.reflect.Constructor;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.catalyst.parser.ParserInterface;
import org.codehaus.commons.compiler.CompileException;
import org.codehaus.janino.SimpleCompiler;

/**
 * Shows texts to a listener before Spark's parser gets them.
 *
 * <p>The parser's methods differ from one Spark to the next, so the class that stands before it is
 * compiled here, with the compiler that Spark has for queries. A dynamic proxy would wrap the
 * errors that those methods do not declare, and users would see the wrapper.
 */
public final class ParserHook {
  private static final Constructor<?> FORWARDER = compileForwarder();

  static {
    Reflection.method(Reflection.type("org.apache.spark.sql.DataFrameWriter"), "saveAsTable", 1);
  }

  private ParserHook() {}

  /** The {@code listener} gets each statement and expression, and may throw to refuse it. */
  public static void onSql(
      SparkSessionExtensions extensions, BiConsumer<SparkSession, String> listener) {
    extensions.injectParser(
        (session, parser) ->
            before(
                parser,
                (method, text) -> {
                  if (method.startsWith("parsePlan") || method.equals("parseExpression")) {
                    listener.accept(session, text);
                  }
                }));
  }

  /** Parsing the table's name is the first thing that {@code saveAsTable} does. */
  static void onSaveAsTable(SparkSessionExtensions extensions, Consumer<String> listener) {
    extensions.injectParser(
        (session, parser) ->
            before(
                parser,
                (method, text) -> {
                  if (method.equals("parseMultipartIdentifier") && isInSaveAsTable()) {
                    listener.accept(text);
                  }
                }));
  }

  private static boolean isInSaveAsTable() {
    return Arrays.stream(Thread.currentThread().getStackTrace())
        .anyMatch(
            frame ->
                frame.getMethodName().equals("saveAsTable")
                    && frame.getClassName().endsWith(".DataFrameWriter"));
  }

  /** The {@code listener} gets the name of each method that is called, and its text. */
  static ParserInterface before(ParserInterface parser, BiConsumer<String, String> listener) {
    return (ParserInterface) Reflection.create(FORWARDER, parser, listener);
  }

  private static Constructor<?> compileForwarder() {
    String source =
        ("public class Forwarder implements PARSER {"
                + " private final PARSER parser; private final LISTENER listener;"
                + " public Forwarder(PARSER p, LISTENER l) { parser = p; listener = l; }")
            .replace("PARSER", ParserInterface.class.getName())
            .replace("LISTENER", BiConsumer.class.getName());
    String methods =
        Arrays.stream(ParserInterface.class.getMethods())
            .filter(method -> !Modifier.isStatic(method.getModifiers()))
            .map(ParserHook::forwarding)
            .distinct()
            .collect(joining("\n"));
    try {
      SimpleCompiler compiler = new SimpleCompiler();
      compiler.setParentClassLoader(ParserInterface.class.getClassLoader());
      compiler.cook(source + methods + "}");
      return compiler.getClassLoader().loadClass("Forwarder").getConstructors()[0];
    } catch (CompileException | ClassNotFoundException e) {
      throw new LinkageError("The parser cannot be wrapped: " + e, e);
    }
  }

  private static String forwarding(Method method) {
    List<String> parameters = new ArrayList<>();
    List<String> arguments = new ArrayList<>();
    for (Class<?> type : method.getParameterTypes()) {
      parameters.add(type.getTypeName() + " a" + arguments.size());
      arguments.add("a" + arguments.size());
    }
    boolean takesText = !parameters.isEmpty() && method.getParameterTypes()[0] == String.class;
    String thrown =
        Arrays.stream(method.getExceptionTypes()).map(Class::getName).collect(joining(", "));
    return String.format(
        "public %1$s %2$s(%3$s) %4$s { %5$s %6$s parser.%2$s(%7$s); }",
        method.getReturnType().getTypeName(),
        method.getName(),
        String.join(", ", parameters),
        thrown.isEmpty() ? "" : "throws " + thrown,
        takesText ? "listener.accept(\"" + method.getName() + "\", a0);" : "",
        method.getReturnType() == void.class ? "" : "return",
        String.join(", ", arguments));
  }
}
