package envspark.driver.support;

import java.io.PrintStream;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Properties;
import java.util.TimeZone;
import java.util.regex.Pattern;

/** What a whole JVM shares and user code can set, as it was when this object was made. */
public final class JvmDefaults {
  /** Spark sets this when YARN's application master reports, which may be at any time. */
  private static final String SET_BY_SPARK = "spark.ui.proxyBase";

  /** Java reads these once, at the first secure connection or login. */
  private static final Pattern READ_ONCE =
      Pattern.compile("(javax\\.net\\.ssl|javax?\\.security|sun\\.security|jdk\\.tls)\\..*");

  // The zone is read before the properties, since asking for it sets one.
  private final TimeZone zone = TimeZone.getDefault();
  private final Locale locale = Locale.getDefault();
  private final Locale display = Locale.getDefault(Locale.Category.DISPLAY);
  private final Locale format = Locale.getDefault(Locale.Category.FORMAT);
  private final PrintStream out = System.out;
  private final PrintStream err = System.err;
  private final Map<String, String> properties = properties();

  /** Names the changes that would still have their effect after {@link #restore}. */
  public List<String> lastingChanges() {
    List<String> changes = new ArrayList<>();
    for (String key : new SettingChanges(properties, properties()).keys()) {
      if (READ_ONCE.matcher(key).matches()) {
        changes.add("the system property " + key);
      }
    }
    return changes;
  }

  public void restore() {
    new SettingChanges(properties, properties()).undo(System::setProperty, System::clearProperty);
    TimeZone.setDefault(zone);
    Locale.setDefault(locale);
    Locale.setDefault(Locale.Category.DISPLAY, display);
    Locale.setDefault(Locale.Category.FORMAT, format);
    System.setOut(out);
    System.setErr(err);
  }

  private static Map<String, String> properties() {
    Properties copy = (Properties) System.getProperties().clone();
    Map<String, String> values = new HashMap<>();
    copy.stringPropertyNames().forEach(key -> values.put(key, copy.getProperty(key)));
    values.remove(SET_BY_SPARK);
    return values;
  }
}
