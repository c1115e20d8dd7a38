package envspark.packer.cache;

/**
 * Everything that lies at the top of the cache. {@link Cache#folder} and {@link Cache#path} turn
 * these into paths. The names are those of users' existing caches, so they must not change.
 */
public enum CacheLayout {
  /**
   * Small answers that are kept for good: the lock that a spec was solved to (KEY.lock), what uv or
   * Poetry made of a project's files (KEY.export), and the digest of a URL (KEY.sha256).
   */
  SPECS("specs", false),

  /**
   * A folder for each environment (HASH), with its prefix, its archives and where it came from.
   * HASH-N holds a clean prefix while a notebook that has written into the first is using it.
   */
  ENVS("envs", true),

  /** Files from HDFS, and the sources of R packages. */
  DOWNLOADS("downloads", true),

  /** Compressed layers, which all archives share. */
  LAYERS("layers", true),

  /** Other things that we build: projects' wheels, R packages, and copies of Spark and Java. */
  CODE("code", true),

  /** The classes that the JVMs of one Spark and one Java share, so as to start sooner. */
  CLASSES("classes", true),

  /** The records from which {@code envspark exec} starts a command with no JVM. */
  PROGRAMS("programs", true),

  /** A marker for each command that runs under {@code envspark exec}. */
  RUNNING("running", false),

  /** The channels' indexes, for conda. */
  REPODATA("repodata", false),

  /** The logs of the last drivers, and the traces of unexpected errors. */
  LOGS("logs", false),

  /** Scratch folders, each held by a living process. */
  TMP("tmp", false),

  /** The files of a sandbox that was left running. */
  SANDBOX("envspark-sandbox", false),

  /** The file on which all processes take their locks. */
  LOCKS("locks", false),

  /** No file has this name. It is locked by whoever uses the conda tool's own package cache. */
  PACKAGES("packages", false),

  /** A file with the glibc and the GPU driver of the first host that solved a spec. */
  FIRST_HOST("first-host", false),

  /** An empty file, which says that the older prefixes have been cleaned of passwords. */
  SECRETS_REMOVED("secrets-removed", false);

  /** Its name on disk. */
  public final String fileName;

  /** Whether its entries count towards the cache's size limit, and go when that is reached. */
  final boolean isPruned;

  CacheLayout(String fileName, boolean isPruned) {
    this.fileName = fileName;
    this.isPruned = isPruned;
  }
}
