package envspark.launch.protocol;

import com.fasterxml.jackson.databind.JsonNode;
import java.beans.ConstructorProperties;
import java.util.List;
import java.util.Map;

/**
 * What a worker sends without being asked. Any other message from it is one of Jupyter's, such as
 * {@code display_data}, and goes to the cell's output.
 */
public final class FromWorker {
  private FromWorker() {}

  /** Marks the end of a cell's output on stderr, so that the reply on stdout cannot overtake it. */
  public static final class Flushed implements Message {}

  /** The worker waits for the {@link ToWorker.Answer} with this number. */
  public abstract static class Question implements Message {
    public long number;
  }

  /** Starts Spark if need be. Answered with a {@link ToWorker.Attachment}. */
  public static final class NeedSpark extends Question {
    public final Client client;

    /** The settings that the user's code gave to Spark's builder, or to its counterpart in R. */
    public final Map<String, String> settings;

    /**
     * False where the worker only fetches modules, which leaves Spark's first use still to come.
     */
    public final boolean use;

    @ConstructorProperties({"client", "settings", "use"})
    public NeedSpark(Client client, Map<String, String> settings, boolean use) {
      this.client = client;
      this.settings = settings;
      this.use = use;
    }
  }

  /** Adds or removes packages. Answered with the new {@link ToWorker.Environment}. */
  public static final class Install extends Question {
    public final String tool;
    public final boolean remove;

    /** The words that the user typed after {@code install}, {@code uninstall} or {@code remove}. */
    public final List<String> words;

    /** The worker's working directory, which relative paths start from. */
    public final String folder;

    @ConstructorProperties({"tool", "remove", "words", "folder"})
    public Install(String tool, boolean remove, List<String> words, String folder) {
      this.folder = folder;
      this.remove = remove;
      this.tool = tool;
      this.words = words;
    }
  }

  /**
   * Answered with the conda tool's path for {@code conda}, and otherwise with a folder that has the
   * Python package of this name.
   */
  public static final class NeedTool extends Question {
    public final String name;

    @ConstructorProperties("name")
    public NeedTool(String name) {
      this.name = name;
    }
  }

  /** Runs SQL as a cell of that kind would, from within a Python cell. */
  public static final class RunSql extends Question {
    /** The options, written as on the first line of a cell. */
    public final String options;

    public final String text;

    /** Whether the rows are shown. */
    public final boolean show;

    @ConstructorProperties({"options", "text", "show"})
    public RunSql(String options, String text, boolean show) {
      this.options = options;
      this.text = text;
      this.show = show;
    }
  }

  /** Shows a form. Answered with its value. */
  public static final class Form extends Question {
    /** Its kind, name, default and options, and whether it is the whole note's. */
    public final JsonNode form;

    @ConstructorProperties("form")
    public Form(JsonNode form) {
      this.form = form;
    }
  }

  /** Tells the driver, if there is one, which Python modules an edit or an install has changed. */
  public static final class DropResults extends Question {
    public final ToDriver.DropResults changed;

    @ConstructorProperties("changed")
    public DropResults(ToDriver.DropResults changed) {
      this.changed = changed;
    }
  }

  /** Asks the user for a line. */
  public static final class Input extends Question {
    public final String prompt;

    public final boolean password;

    @ConstructorProperties({"prompt", "password"})
    public Input(String prompt, boolean password) {
      this.prompt = prompt;
      this.password = password;
    }
  }

  /** Calls a method of Zeppelin's {@code z}. */
  public static final class Z extends Question {
    public final String method;

    public final JsonNode arguments;

    @ConstructorProperties({"method", "arguments"})
    public Z(String method, JsonNode arguments) {
      this.method = method;
      this.arguments = arguments;
    }
  }
}
