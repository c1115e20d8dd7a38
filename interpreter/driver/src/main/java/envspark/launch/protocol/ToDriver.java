package envspark.launch.protocol;

import java.beans.ConstructorProperties;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What the session says to a driver JVM. A request that fails is answered with a {@link
 * Replies.Failure}.
 */
public final class ToDriver {
  private ToDriver() {}

  /** Starts Spark, with what was not known when the JVM was launched. */
  public static final class Start implements Request<Replies.Started> {
    /** The YARN tag by which the application can be found before it has an id. */
    public final String tag;

    public final Map<String, String> settings;

    /**
     * Items to add to settings that are lists. spark-submit has resolved the items that are there.
     */
    public final Map<String, String> lists;

    /** The jars to add to the driver's own class path. */
    public final List<String> jars;

    /**
     * False for a program under {@code envspark exec}. It gets a plain SparkContext, and makes its
     * own SQL sessions.
     */
    public final boolean hasCells;

    @ConstructorProperties({"tag", "settings", "lists", "jars", "hasCells"})
    public Start(
        String tag,
        Map<String, String> settings,
        Map<String, String> lists,
        List<String> jars,
        boolean hasCells) {
      this.hasCells = hasCells;
      this.tag = tag;
      this.settings = settings;
      this.lists = lists;
      this.jars = jars;
    }
  }

  /** Opens the server through which a worker attaches. */
  public static final class OpenGateway implements Request<Replies.Gateway> {
    public final Client client;

    @ConstructorProperties("client")
    public OpenGateway(Client client) {
      this.client = client;
    }
  }

  /** Puts files into the store. An empty path stands for none. */
  public static final class Publish implements Request<Replies.Published> {
    public final String store;

    public final String jars;

    public final String archive;

    /** The YARN tag of the application that will use the files, so that nobody prunes them. */
    public final String tag;

    @ConstructorProperties({"store", "jars", "archive", "tag"})
    public Publish(String store, String jars, String archive, String tag) {
      this.store = store;
      this.jars = jars;
      this.archive = archive;
      this.tag = tag;
    }
  }

  /** Asks which of these local archives are in the store already. */
  public static final class FindPublished implements Request<Replies.Names> {
    public final String store;
    public final List<String> archives;

    @ConstructorProperties({"store", "archives"})
    public FindPublished(String store, List<String> archives) {
      this.store = store;
      this.archives = archives;
    }
  }

  /** Removes the user's unused files from the store, until the rest fits into this many bytes. */
  public static final class BoundStore implements Request<Replies.Done> {
    public final String store;

    public final long bytes;

    @ConstructorProperties({"store", "bytes"})
    public BoundStore(String store, long bytes) {
      this.store = store;
      this.bytes = bytes;
    }
  }

  /** Removes the user's files that were last used before a time, and lists the store. */
  public static final class ListStore implements Request<Replies.StoreListing> {
    public final String store;

    /** In milliseconds since 1970. */
    public final long before;

    @ConstructorProperties({"store", "before"})
    public ListStore(String store, long before) {
      this.store = store;
      this.before = before;
    }
  }

  /** Looks at a file on one of Hadoop's file systems. */
  public static final class Stat implements Request<Replies.FileState> {
    public final String uri;

    @ConstructorProperties("uri")
    public Stat(String uri) {
      this.uri = uri;
    }
  }

  /** Copies a file from one of Hadoop's file systems to this machine. */
  public static final class Download implements Request<Replies.Done> {
    public final String uri;

    public final String to;

    @ConstructorProperties({"uri", "to"})
    public Download(String uri, String to) {
      this.uri = uri;
      this.to = to;
    }
  }

  /** Sends changed packages and edited code to every executor, also those that start later. */
  public static final class Update implements Request<Replies.Done> {
    public final List<String> files;

    @ConstructorProperties("files")
    public Update(List<String> files) {
      this.files = files;
    }
  }

  /**
   * Has cached data computed again where it comes from a function that has changed. Answered with
   * the names of that data.
   */
  public static final class DropResults implements Request<Replies.Names> {
    public final boolean allPython;
    public final boolean allR;

    /** A Python function has changed if it names one of these modules. */
    public final List<String> packages;

    /**
     * It also has if it names both one of these changed modules and one of the {@link
     * #projectNames}.
     */
    public final List<String> projectModules;

    public final List<String> projectNames;

    @ConstructorProperties({"allPython", "allR", "packages", "projectModules", "projectNames"})
    public DropResults(
        boolean allPython,
        boolean allR,
        List<String> packages,
        List<String> projectModules,
        List<String> projectNames) {
      this.allPython = allPython;
      this.allR = allR;
      this.packages = packages;
      this.projectModules = projectModules;
      this.projectNames = projectNames;
    }
  }

  /** Gathers facts about this machine and the executors'. Empty prefixes leave out Python and R. */
  public static final class Probe implements Request<Replies.Machines> {
    public final String driverPrefix;

    public final String executorPrefix;

    @ConstructorProperties({"driverPrefix", "executorPrefix"})
    public Probe(String driverPrefix, String executorPrefix) {
      this.driverPrefix = driverPrefix;
      this.executorPrefix = executorPrefix;
    }
  }

  /** One of the doctor's questions to HDFS and YARN. */
  public static final class Check implements Request<Replies.Finding> {
    public final Subject subject;

    public final String store;

    @ConstructorProperties({"subject", "store"})
    public Check(Subject subject, String store) {
      this.subject = subject;
      this.store = store;
    }

    /** What is checked. */
    public enum Subject {
      CREDENTIALS,
      QUEUE,
      STORE
    }
  }

  /** Kills the application with this tag, whose own driver could not. */
  public static final class Withdraw implements Request<Replies.Done> {
    public final String tag;

    @ConstructorProperties("tag")
    public Withdraw(String tag) {
      this.tag = tag;
    }
  }

  /**
   * Clears all that the workers so far have left in the application. Answered with the files that
   * they have added, which cannot be cleared.
   */
  public static final class Reset implements Request<Replies.Names> {}

  /** Writes a YARN application's logs into a file of this machine. */
  public static final class FetchLogs implements Request<Replies.Done> {
    public final String application;

    /** Whether only the application master's are wanted, which in cluster mode runs the job. */
    public final boolean onlyMaster;

    /** How many bytes to take from the end of each log. */
    public final long bytes;

    public final String file;

    @ConstructorProperties({"application", "onlyMaster", "bytes", "file"})
    public FetchLogs(String application, boolean onlyMaster, long bytes, String file) {
      this.application = application;
      this.onlyMaster = onlyMaster;
      this.bytes = bytes;
      this.file = file;
    }
  }

  /** Does nothing. If Spark has stopped, {@link FromDriver.Ended} comes before the answer. */
  public static final class Ping implements Request<Replies.Done> {}

  /** Runs the probes of Spark's internals, which needs no application. */
  public static final class ListCapabilities implements Request<Replies.Capabilities> {}

  /** Replaces the Kerberos tokens that are due. The user may just have run kinit. */
  public static final class RenewTokens implements Request<Replies.Tokens> {}

  /** Runs one statement. */
  public static final class Sql implements Request<Replies.Rows> {
    public final String statement;

    /** What the Spark UI shows. */
    public final String label;

    public final @Nullable String pool;

    /** The most rows to return. Negative where none are wanted. */
    public final int limit;

    /** The file for the rows in the typed form. Empty without saveAs. */
    public final String saveTo;

    @ConstructorProperties({"statement", "label", "pool", "limit", "saveTo"})
    public Sql(String statement, String label, @Nullable String pool, int limit, String saveTo) {
      this.saveTo = saveTo;
      this.statement = statement;
      this.label = label;
      this.pool = pool;
      this.limit = limit;
    }
  }

  /** Makes a temporary view of the frame, or the Spark frame, in a file of the typed form. */
  public static final class MakeView implements Request<Replies.Done> {
    public final String name;
    public final String file;

    @ConstructorProperties({"name", "file"})
    public MakeView(String name, String file) {
      this.name = name;
      this.file = file;
    }
  }

  /** Drops these global views, and those of {@link MakeView} that no other view needs. */
  public static final class DropViews implements Request<Replies.Done> {
    public final List<String> globals;

    @ConstructorProperties("globals")
    public DropViews(List<String> globals) {
      this.globals = globals;
    }
  }

  /** Asks for names to complete: tables, the columns of those among the words, and functions. */
  public static final class Complete implements Request<Replies.Names> {
    public final List<String> words;

    @ConstructorProperties("words")
    public Complete(List<String> words) {
      this.words = words;
    }
  }

  /** Asks which of these names have been given a value with SQL's SET. */
  public static final class FindVariables implements Request<Replies.Names> {
    public final List<String> names;

    @ConstructorProperties("names")
    public FindVariables(List<String> names) {
      this.names = names;
    }
  }

  /** Asks for the lines of {@code status} that tell what the application has and does. */
  public static final class Describe implements Request<Replies.Names> {}

  /**
   * Says that the cell is over, and asks what to tell the user. Like {@link Ping}, its answer
   * follows an end of Spark.
   */
  public static final class EndCell implements Request<Replies.Summary> {
    /** Nobody wants to hear why a cell that has failed, or was cancelled, was slow. */
    public final boolean succeeded;

    @ConstructorProperties("succeeded")
    public EndCell(boolean succeeded) {
      this.succeeded = succeeded;
    }
  }

  /** Asks what the driver knows of a failed job, beyond its {@code report}. */
  public static final class Explain implements Request<Replies.Explanation> {
    public final String report;

    @ConstructorProperties("report")
    public Explain(String report) {
      this.report = report;
    }
  }

  /** Writes the input of the last function that failed into a file, or fails with the reason. */
  public static final class SaveFailedInput implements Request<Replies.Done> {
    /** The one that asks: "Python" or "R". */
    public final String language;

    public final String file;

    @ConstructorProperties({"language", "file"})
    public SaveFailedInput(String language, String file) {
      this.language = language;
      this.file = file;
    }
  }

  /** Asks which of these settings a running application can change. */
  public static final class FindModifiable implements Request<Replies.Names> {
    public final List<String> keys;

    @ConstructorProperties("keys")
    public FindModifiable(List<String> keys) {
      this.keys = keys;
    }
  }

  /** Changes all of these settings or, if a value is wrong, none. */
  public static final class Configure implements Request<Replies.Done> {
    public final Map<String, String> set;

    public final List<String> unset;

    @ConstructorProperties({"set", "unset"})
    public Configure(Map<String, String> set, List<String> unset) {
      this.set = set;
      this.unset = unset;
    }
  }

  /** From here on, work is that of a new cell. */
  public static final class BeginCell implements Message {
    /** The worker gets the same number, so that its threads can name the cell that started them. */
    public final long number;

    /** Whether its tasks are to measure where their functions spend time. */
    public final boolean profile;

    /** Whether somebody sees the cell run, and can cancel it. */
    public final boolean watched;

    @ConstructorProperties({"number", "profile", "watched"})
    public BeginCell(long number, boolean profile, boolean watched) {
      this.watched = watched;
      this.profile = profile;
      this.number = number;
    }
  }

  /**
   * Lets none of the cell's commands begin, and stops nothing yet. The session interrupts the
   * cell's code next, so that the code ends by that, and not by the failure of its job.
   */
  public static final class PrepareCancel implements Request<Replies.Cancelled> {
    /** The number from {@link BeginCell}. The driver ignores a cancel for any but the last cell. */
    public final long cell;

    @ConstructorProperties("cell")
    public PrepareCancel(long cell) {
      this.cell = cell;
    }
  }

  /** Stops the cell's work so far, except for overwrites that have begun. */
  public static final class CancelCell implements Request<Replies.Cancelled> {
    /** The number from {@link BeginCell}. The driver ignores a cancel for any but the last cell. */
    public final long cell;

    @ConstructorProperties("cell")
    public CancelCell(long cell) {
      this.cell = cell;
    }
  }

  /**
   * Makes new writes wait, until {@link ReleaseWrites} or {@link Reset}. Answered with those that
   * are under way.
   */
  public static final class HoldWrites implements Request<Replies.Names> {}

  /** Lets the writes begin that {@link HoldWrites} has kept waiting. */
  public static final class ReleaseWrites implements Request<Replies.Done> {}

  /**
   * Answered once the writes that {@link CancelCell} or {@link HoldWrites} has named are over, with
   * a sentence on how each went.
   */
  public static final class AwaitWrites implements Request<Replies.WritesOver> {}

  /** Stops the writes that {@link AwaitWrites} waits for, even if their tables lose rows. */
  public static final class AbandonWrites implements Request<Replies.Done> {}

  /** Answered once all the work that was cancelled has stopped. */
  public static final class AwaitCancelled implements Request<Replies.Done> {}

  /**
   * Applies those of a builder's settings that a running application can change. Answered with the
   * names of the others, unless they have the wanted value already.
   */
  public static final class ApplyRuntimeSettings implements Request<Replies.Names> {
    public final Map<String, String> settings;

    @ConstructorProperties("settings")
    public ApplyRuntimeSettings(Map<String, String> settings) {
      this.settings = settings;
    }
  }
}
