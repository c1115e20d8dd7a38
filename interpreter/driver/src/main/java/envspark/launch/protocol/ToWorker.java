package envspark.launch.protocol;

import com.fasterxml.jackson.databind.JsonNode;
import java.beans.ConstructorProperties;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What the session says to a Python or R worker. Answers are the content of Jupyter's replies. */
public final class ToWorker {
  private ToWorker() {}

  /** Not sent, but given to Python as it starts, in the variable {@code ENVSPARK_WORKER}. */
  public static final class Setup {
    public final String host;

    /** Folders for Python's path, which come after the environment's own. */
    public final List<String> fallbackPath;

    public final Environment environment;

    /** A scratch folder for the worker's own files. */
    public final String folder;

    @ConstructorProperties({"host", "fallbackPath", "environment", "folder"})
    public Setup(String host, List<String> fallbackPath, Environment environment, String folder) {
      this.host = host;
      this.fallbackPath = fallbackPath;
      this.environment = environment;
      this.folder = folder;
    }
  }

  /** What a running worker needs in order to move to another environment. */
  public static final class Environment {
    public final String prefix;

    /** The folder of the project's code, which is a new folder after each edit. */
    public final String code;

    /** The process variables that activating the environment sets. */
    public final Map<String, String> variables;

    @ConstructorProperties({"prefix", "code", "variables"})
    public Environment(String prefix, String code, Map<String, String> variables) {
      this.prefix = prefix;
      this.code = code;
      this.variables = variables;
    }
  }

  /** A request that may run the user's code, and that an {@link Interrupt} can cancel. */
  public abstract static class CellRequest implements Request<JsonNode> {
    /** The cell's number, which the driver gets in {@link ToDriver.BeginCell}. */
    public final long cell;

    CellRequest(long cell) {
      this.cell = cell;
    }
  }

  /** Runs a cell. */
  public static final class Execute extends CellRequest {
    public final String code;

    /** The most rows in a table. */
    public final int limit;

    public final @Nullable String pool;

    /** The key of the application that is in use, or else empty. */
    public final String application;

    /** The application's key if it fetches Python modules as it starts, or else empty. */
    public final String modules;

    public final Environment environment;

    /**
     * What Jupyter's request adds, such as its header. For code that is no cell of the user's,
     * {@code hidden} names its purpose: LOOK, SETUP, UNATTENDED or AWAITED.
     */
    public final JsonNode jupyter;

    /** The file for the table that the cell shows, in the typed form. Empty without saveAs. */
    public final String saveTo;

    @ConstructorProperties({
      "cell",
      "code",
      "limit",
      "pool",
      "application",
      "modules",
      "environment",
      "jupyter",
      "saveTo"
    })
    public Execute(
        long cell,
        String code,
        int limit,
        @Nullable String pool,
        String application,
        String modules,
        Environment environment,
        JsonNode jupyter,
        String saveTo) {
      super(cell);
      this.code = code;
      this.limit = limit;
      this.pool = pool;
      this.application = application;
      this.modules = modules;
      this.environment = environment;
      this.jupyter = jupyter;
      this.saveTo = saveTo;
    }
  }

  /**
   * Has Python deal with changed packages and code now, before a cell of another language, and say
   * which of the views and SQL functions in that cell are out of date.
   */
  public static final class Follow extends CellRequest {
    public final String text;
    public final String application;
    public final Environment environment;

    @ConstructorProperties({"cell", "text", "application", "environment"})
    public Follow(long cell, String text, String application, Environment environment) {
      super(cell);
      this.text = text;
      this.application = application;
      this.environment = environment;
    }
  }

  /**
   * Writes variables in the typed form of {@link envspark.launch.protocol.value}. Python answers it
   * also in the middle of a cell.
   */
  public static final class Export implements Request<Exported> {
    /** The file to write for each variable, by the variable's name. */
    public final Map<String, String> files;

    @ConstructorProperties("files")
    public Export(Map<String, String> files) {
      this.files = files;
    }
  }

  /** The answer to an {@link Export}, without the variables that do not exist. */
  public static final class Exported {
    public final Map<String, Shared> values;

    @ConstructorProperties("values")
    public Exported(Map<String, Shared> values) {
      this.values = values;
    }
  }

  /** A value on its way to another language. */
  public static final class Shared {
    /** The path also identifies the value, so even a refused value has a file of its own. */
    public final String file;

    /**
     * Why the value could not be written, in words that follow "x cannot go to R: ". Else empty.
     */
    public final String refusal;

    @ConstructorProperties({"file", "refusal"})
    public Shared(String file, String refusal) {
      this.file = file;
      this.refusal = refusal;
    }
  }

  /** Sets all these variables or, if the language cannot hold one, none. */
  public static final class Receive extends CellRequest {
    public final Map<String, Shared> values;
    public final String application;
    public final Environment environment;

    @ConstructorProperties({"cell", "values", "application", "environment"})
    public Receive(
        long cell, Map<String, Shared> values, String application, Environment environment) {
      super(cell);
      this.values = values;
      this.application = application;
      this.environment = environment;
    }
  }

  /** Hands Python a comm message of Jupyter's, as widgets send them. */
  public static final class Comm extends CellRequest {
    public final JsonNode message;

    @ConstructorProperties({"cell", "message"})
    public Comm(long cell, JsonNode message) {
      super(cell);
      this.message = message;
    }
  }

  /** Completes code at its end. */
  public static final class Complete implements Request<JsonNode> {
    public final String code;

    @ConstructorProperties("code")
    public Complete(String code) {
      this.code = code;
    }
  }

  /**
   * Another of Jupyter's requests, such as {@code inspect_request}. It runs no code of the user's.
   */
  public static final class Jupyter implements Request<JsonNode> {
    public final String kind;

    public final JsonNode content;

    @ConstructorProperties({"kind", "content"})
    public Jupyter(String kind, JsonNode content) {
      this.kind = kind;
      this.content = content;
    }
  }

  /**
   * Asks for the {@code files} that the worker has loaded code from. It answers at any time, even
   * while it waits for an {@link Answer} itself.
   */
  public static final class ListLoaded implements Request<JsonNode> {}

  /** Cancels a cell. A worker ignores it unless that cell is the last one that it was given. */
  public static final class Interrupt implements Message {
    public final long cell;

    @ConstructorProperties("cell")
    public Interrupt(long cell) {
      this.cell = cell;
    }
  }

  /** Answers a {@link FromWorker.Question}. */
  public static final class Answer implements Message {
    public final long number;

    public final @Nullable Object value;

    /** An error's cause and remedy, which the worker raises in the cell. */
    public final @Nullable String failure;

    public final boolean cancelled;

    @ConstructorProperties({"number", "value", "failure", "cancelled"})
    public Answer(
        long number, @Nullable Object value, @Nullable String failure, boolean cancelled) {
      this.number = number;
      this.value = value;
      this.failure = failure;
      this.cancelled = cancelled;
    }
  }

  /** The answer to {@link FromWorker.NeedSpark}. */
  public static final class Attachment {
    public final int port;

    public final String secret;

    /** The application's key, by which the worker later tells whether it has been replaced. */
    public final String application;

    public final String executorPython;

    public final String name;

    public final String master;

    public final String version;

    @ConstructorProperties({
      "port",
      "secret",
      "application",
      "executorPython",
      "name",
      "master",
      "version"
    })
    public Attachment(
        int port,
        String secret,
        String application,
        String executorPython,
        String name,
        String master,
        String version) {
      this.port = port;
      this.secret = secret;
      this.application = application;
      this.executorPython = executorPython;
      this.name = name;
      this.master = master;
      this.version = version;
    }
  }
}
