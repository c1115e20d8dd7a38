package envspark.launch.protocol;

import java.beans.ConstructorProperties;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A driver's answers to the requests in {@link ToDriver}. */
public final class Replies {
  private Replies() {}

  /** Success, with nothing to tell. */
  public static final class Done {}

  /** In place of the answer: Spark or Hadoop threw an exception. */
  public static final class Failure {
    /** The exception's message, without stack frames. */
    public final String message;

    public final String trace;

    @ConstructorProperties({"message", "trace"})
    public Failure(String message, String trace) {
      this.message = message;
      this.trace = trace;
    }
  }

  /** The application has started. */
  public static final class Started {
    public final String id;

    /** The address of the Spark UI. Empty if that is off. */
    public final String ui;

    public final List<Capability> capabilities;

    @ConstructorProperties({"id", "ui", "capabilities"})
    public Started(String id, String ui, List<Capability> capabilities) {
      this.id = id;
      this.ui = ui;
      this.capabilities = capabilities;
    }
  }

  /**
   * Something that needs Spark's internals, and whether the driver has found them in this Spark.
   */
  public static final class Capability {
    /** Without it, a restart starts a new application. */
    public static final String RESET_SESSION = "reset the session";

    /** Without it, an install or a code edit waits for a restart and a new application. */
    public static final String UPDATE_EXECUTORS = "update executors";

    /** Without one of these, that R library cannot be used, and says so when a cell tries. */
    public static final String SERVE_SPARKR = "serve SparkR";

    public static final String SERVE_SPARKLYR = "serve sparklyr";

    public final String name;

    public final boolean available;

    /** What happens where it is not available, in words for the user. */
    public final String fallback;

    @ConstructorProperties({"name", "available", "fallback"})
    public Capability(String name, boolean available, String fallback) {
      this.name = name;
      this.available = available;
      this.fallback = fallback;
    }
  }

  /** What a cancel has left running. */
  public static final class Cancelled {
    /** The overwrites that go on, each in words such as "the overwrite of table t". */
    public final List<String> overwrites;

    /** Whether the cell's own code is waiting for one of them, and not just a background thread. */
    public final boolean blocksCell;

    @ConstructorProperties({"overwrites", "blocksCell"})
    public Cancelled(List<String> overwrites, boolean blocksCell) {
      this.overwrites = overwrites;
      this.blocksCell = blocksCell;
    }
  }

  /** How the writes went that a cancel or a restart has waited for. */
  public static final class WritesOver {
    /** A sentence on how each write went. */
    public final List<String> outcomes;

    public final boolean allSucceeded;

    /** The writes that threads have asked for during the wait. A restart drops them. */
    public final List<String> heldBack;

    @ConstructorProperties({"outcomes", "allSucceeded", "heldBack"})
    public WritesOver(List<String> outcomes, boolean allSucceeded, List<String> heldBack) {
      this.outcomes = outcomes;
      this.allSucceeded = allSucceeded;
      this.heldBack = heldBack;
    }
  }

  /** How an application's Kerberos tokens stand after a try to renew them. */
  public static final class Tokens {
    /** A whole status line with its remedy. Empty if all is well. */
    public final String problem;

    public final boolean expired;

    @ConstructorProperties({"problem", "expired"})
    public Tokens(String problem, boolean expired) {
      this.problem = problem;
      this.expired = expired;
    }
  }

  /** The server, on loopback, through which a worker attaches to Spark. */
  public static final class Gateway {
    public final int port;

    public final String secret;

    @ConstructorProperties({"port", "secret"})
    public Gateway(int port, String secret) {
      this.port = port;
      this.secret = secret;
    }
  }

  /** Where the files lie in the store. A path is empty if that file was not published. */
  public static final class Published {
    public final String jars;

    public final String archive;

    /** The YARN tags by which an application shows that it uses these files. */
    public final List<String> tags;

    /** Why the store cannot be used, or else empty. */
    public final String obstacle;

    @ConstructorProperties({"jars", "archive", "tags", "obstacle"})
    public Published(String jars, String archive, List<String> tags, String obstacle) {
      this.jars = jars;
      this.archive = archive;
      this.tags = tags;
      this.obstacle = obstacle;
    }
  }

  /** The store's content. */
  public static final class StoreListing {
    public final String root;

    public final List<StoredFile> files;

    @ConstructorProperties({"root", "files"})
    public StoreListing(String root, List<StoredFile> files) {
      this.root = root;
      this.files = files;
    }
  }

  /** A file in the store. */
  public static final class StoredFile {
    public final String name;

    public final long bytes;

    public final long lastUse;

    public final boolean inUse;

    public final boolean removed;

    @ConstructorProperties({"name", "bytes", "lastUse", "inUse", "removed"})
    public StoredFile(String name, long bytes, long lastUse, boolean inUse, boolean removed) {
      this.name = name;
      this.bytes = bytes;
      this.lastUse = lastUse;
      this.inUse = inUse;
      this.removed = removed;
    }
  }

  /** The size and time of a file, which tell whether a cached copy is still good. */
  public static final class FileState {
    public final String uri;

    public final long bytes;

    public final long time;

    @ConstructorProperties({"uri", "bytes", "time"})
    public FileState(String uri, long bytes, long time) {
      this.uri = uri;
      this.bytes = bytes;
      this.time = time;
    }
  }

  /**
   * The same facts for the driver and for each kind of executor: architecture, glibc, Python and R.
   */
  public static final class Machines {
    public final Map<String, String> driver;

    public final List<Map<String, String>> executors;

    @ConstructorProperties({"driver", "executors"})
    public Machines(Map<String, String> driver, List<Map<String, String>> executors) {
      this.driver = driver;
      this.executors = executors;
    }
  }

  /** The results of all the driver's probes. */
  public static final class Capabilities {
    public final List<Capability> all;

    @ConstructorProperties("all")
    public Capabilities(List<Capability> all) {
      this.all = all;
    }
  }

  /** What a check found, in one line. */
  public static final class Finding {
    public final String text;

    @ConstructorProperties("text")
    public Finding(String text) {
      this.text = text;
    }
  }

  /** The first rows of a frame, as text or null. */
  public static final class Rows {
    public final List<String> columns;

    public final List<List<@Nullable String>> rows;

    public final boolean more;

    /** Whether some binary value was too long, and shows only its start and its size. */
    public final boolean shortened;

    public Rows(List<String> columns, List<List<@Nullable String>> rows, boolean more) {
      this(columns, rows, more, false);
    }

    @ConstructorProperties({"columns", "rows", "more", "shortened"})
    public Rows(
        List<String> columns, List<List<@Nullable String>> rows, boolean more, boolean shortened) {
      this.shortened = shortened;
      this.columns = columns;
      this.rows = rows;
      this.more = more;
    }
  }

  /** A list of names. */
  public static final class Names {
    public final List<String> names;

    @ConstructorProperties("names")
    public Names(List<String> names) {
      this.names = names;
    }
  }

  /** One thing to tell the user. */
  public static final class Note {
    public final String text;

    /** The page of the Spark UI that shows it, such as "stages/stage/?id=3&attempt=0", or empty. */
    public final String page;

    /** The report of a failure, whose cause the session adds to the text, or empty. */
    public final String report;

    public Note(String text, String page) {
      this(text, page, "");
    }

    @ConstructorProperties({"text", "page", "report"})
    public Note(String text, String page, String report) {
      this.report = report;
      this.text = text;
      this.page = page;
    }
  }

  /** What a cell says as it ends. */
  public static final class Summary {
    public final List<Note> notes;

    /** The costliest functions, as text. Empty unless the cell has profile=true. */
    public final String profile;

    @ConstructorProperties({"notes", "profile"})
    public Summary(List<Note> notes, String profile) {
      this.notes = notes;
      this.profile = profile;
    }
  }

  /** What the driver knows of a failed job. Each text may be empty. */
  public static final class Explanation {
    /** Why a worker or an executor died, or which limit was met. */
    public final String death;

    /** How to get the input on which the user's function failed. */
    public final String input;

    /** R's error and call stack for that same input, which Spark's report lacks. */
    public final String rError;

    @ConstructorProperties({"death", "input", "rError"})
    public Explanation(String death, String input, String rError) {
      this.rError = rError;
      this.death = death;
      this.input = input;
    }
  }
}
