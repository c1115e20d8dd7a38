package envspark.driver.sql;

import static java.util.Objects.requireNonNull;

import envspark.driver.cells.WriteGate;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.parser.ParserInterface;

/**
 * Stands before Spark's parser. It refuses SQL with a <code>${name}</code> that has no value, which
 * Spark would make empty text, and tells {@link WriteGate} of table names.
 */
public final class VariableCheck implements InvocationHandler {
  /** Quotes are matched so that no comment is seen in them. */
  private static final Pattern QUOTE_OR_COMMENT =
      Pattern.compile(
          "(?s)('(?:[^'\\\\]++|\\\\.)*+'|\"(?:[^\"\\\\]++|\\\\.)*+\"|`[^`]*+`)|--[^\n]*+|/\\*(?!\\+).*?\\*/");

  /**
   * Those that Spark looks up among its settings. It leaves others as they are if they have no
   * value.
   */
  private static final Pattern VARIABLE =
      Pattern.compile("\\$\\{(?:(?:spark|sparkconf|hivevar|hiveconf):|(?!\\w+:))(\\S+?)}");

  private final SparkSession session;
  private final ParserInterface parser;

  private VariableCheck(SparkSession session, ParserInterface parser) {
    this.session = session;
    this.parser = parser;
  }

  /** A proxy, since the parser's methods differ from one Spark to the next. */
  public static ParserInterface around(SparkSession session, ParserInterface parser) {
    return (ParserInterface)
        Proxy.newProxyInstance(
            ParserInterface.class.getClassLoader(),
            new Class<?>[] {ParserInterface.class},
            new VariableCheck(session, parser));
  }

  @Override
  public Object invoke(Object proxy, Method method, Object[] arguments) throws Throwable {
    if (method.getName().matches("parsePlan.*|parseExpression")
        && ((String) arguments[0]).contains("${")
        && Boolean.parseBoolean(session.conf().get("spark.sql.variable.substitute"))) {
      check((String) arguments[0], name -> session.conf().getOption(name).isDefined());
    }
    if (method.getName().equals("parseMultipartIdentifier")) {
      WriteGate.onParsingTableName((String) arguments[0]);
    }
    try {
      return method.invoke(parser, arguments);
    } catch (InvocationTargetException e) {
      throw requireNonNull(e.getCause());
    }
  }

  static void check(String sql, Predicate<String> hasValue) {
    for (Matcher variable = VARIABLE.matcher(QUOTE_OR_COMMENT.matcher(sql).replaceAll("$1"));
        variable.find(); ) {
      if (!hasValue.test(variable.group(1))) {
        throw new IllegalArgumentException(
            variable.group()
                + " has no value. Run SET "
                + variable.group(1)
                + "=... first or, to keep it as text, SET spark.sql.variable.substitute=false.");
      }
    }
  }
}
