package envspark.packer.support;

/**
 * The name of every process variable of envspark's own. Those at the top are for users, and stand
 * in docs/reference.md too.
 *
 * <p>Scripts and the driver cannot import this class, and so spell the names out. {@code
 * EnvsparkVariablesTest} checks that they use no name that is missing here.
 */
public final class EnvsparkVariables {
  /** The cache's folder. */
  public static final String CACHE_DIR = "ENVSPARK_CACHE_DIR";

  /** The cache's size limit, such as {@code 30G}. */
  public static final String CACHE_MAX = "ENVSPARK_CACHE_MAX";

  /** The conda tool to run. */
  public static final String CONDA = "ENVSPARK_CONDA";

  /** With {@code false}, no installed Spark is looked for when SPARK_HOME is not set. */
  public static final String FIND_SPARK = "ENVSPARK_FIND_SPARK";

  /** The Java that envspark itself runs on. Only the start scripts read it. */
  public static final String JAVA_HOME = "ENVSPARK_JAVA_HOME";

  /** The seconds that a solve may take. */
  public static final String TIMEOUT = "ENVSPARK_TIMEOUT";

  /** The channel that IPython, pip, uv and Spark come from when the user has none. */
  public static final String TOOL_CHANNEL = "ENVSPARK_TOOL_CHANNEL";

  private EnvsparkVariables() {}

  /** Variables that one of our processes sets for another. Users never set them. */
  public static final class Internal {
    /**
     * The prefix that has been activated, so that child processes do not activate it again.
     * Archives that users have stored set and read it, so the name must not change.
     */
    public static final String ACTIVE = "ENVSPARK_ACTIVE";

    /**
     * The user's own BASH_ENV, while one of our scripts takes its place and runs it. Stored
     * archives read this one too.
     */
    public static final String BASH_ENV = "ENVSPARK_BASH_ENV";

    /** For the Python of a link: the script that started it, which becomes its sys.executable. */
    public static final String EXECUTABLE = "ENVSPARK_EXECUTABLE";

    /** For run_nothing.sh: the prefix of another CPU, whose packages' scripts must not run. */
    public static final String FOREIGN_PREFIX = "ENVSPARK_FOREIGN_PREFIX";

    /** The path of site_probe.sh, which bash reads before the site's spark-submit. */
    public static final String PROBE = "ENVSPARK_PROBE";

    /** The path of share_classes.sh, which bash reads before the driver's spark-submit. */
    public static final String HOOK = "ENVSPARK_HOOK";

    /** For share_classes.sh: the cache's folder of shared classes. */
    public static final String CLASSES = "ENVSPARK_CLASSES";

    /** For share_classes.sh: the file in which the driver is to list the classes that it loads. */
    public static final String CLASS_LIST = "ENVSPARK_CLASS_LIST";

    /** For the driver and the workers: the mark that tells their messages from other output. */
    public static final String FRAME = "ENVSPARK_FRAME";

    /** For the driver: the user who is logged in to Zeppelin, and for whom it is to act. */
    public static final String LOGIN = "ENVSPARK_LOGIN";

    /** For the Python worker, its setup as JSON. For an R worker, the folder of its scripts. */
    public static final String WORKER = "ENVSPARK_WORKER";

    /** For the Python worker: the file descriptor by which packed files name their environment. */
    public static final String PREFIX_DESCRIPTOR = "ENVSPARK_PREFIX_DESCRIPTOR";

    /** For the Python worker: the connection file of Jupyter's kernel. */
    public static final String CONNECTION_FILE = "ENVSPARK_CONNECTION_FILE";

    /** For an R worker: the kind of host, such as {@code ZEPPELIN}. */
    public static final String HOST = "ENVSPARK_HOST";

    /** For an R worker: {@code sparkr} or {@code sparklyr}. */
    public static final String CLIENT = "ENVSPARK_CLIENT";

    /** For a program under exec: the folder with its hooks and its attach script. */
    public static final String PROGRAM = "ENVSPARK_PROGRAM";

    /** For task.py, which Spark starts as its Python daemon: the module that it stands in for. */
    public static final String PYTHON_MODULE = "ENVSPARK_PYTHON_MODULE";

    /** For an R task: the folder into which it prints. */
    public static final String OUTPUT = "ENVSPARK_OUTPUT";

    private Internal() {}
  }
}
