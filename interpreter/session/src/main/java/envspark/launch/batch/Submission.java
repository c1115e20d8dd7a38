package envspark.launch.batch;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.stream.Collectors.toList;

import envspark.launch.PythonSupport;
import envspark.launch.RSupport;
import envspark.launch.SettingNames;
import envspark.launch.SparkDefaults;
import envspark.launch.SparkSettings;
import envspark.launch.SubmitArguments;
import envspark.launch.cluster.Cluster;
import envspark.launch.driver.DriverCommand;
import envspark.launch.driver.Logs;
import envspark.launch.driver.UtilityDriver;
import envspark.launch.process.Payload;
import envspark.launch.workspace.Workspace;
import envspark.packer.cache.Cache;
import envspark.packer.support.Command;
import envspark.packer.support.EnvsparkException;
import envspark.packer.support.Progress;
import envspark.packer.support.Tasks;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Runs spark-submit or one of Spark's shells on an environment, in the user's own terminal. */
public final class Submission {
  /** In cluster mode spark-submit's own status is 1, whatever the job's was. */
  private static final Pattern JOB_STATUS =
      Pattern.compile("User application exited with (?:status )?(\\d+)");

  private static final Pattern FAILED =
      Pattern.compile("Application (application_\\w+) finished with failed status");
  private static final long STOP_SECONDS = 20;

  /** What the user should hear before the job starts. */
  public final List<String> notes = new ArrayList<>();

  private final Workspace workspace;
  private final SubmitArguments arguments;
  private final SparkSettings settings;
  private final String program;
  private final Cluster cluster;
  private final boolean clusterMode;

  /** The application's id, once it has failed in cluster mode. */
  private volatile String application = "";

  private Submission(
      Workspace workspace, SubmitArguments arguments, SparkSettings settings, String program) {
    this.program = program;
    this.workspace = workspace;
    this.arguments = arguments;
    this.settings = settings;
    cluster = Cluster.of(settings, workspace.site());
    // A shell is always a client, whatever the site's default is.
    clusterMode =
        program.equals("spark-submit") && settings.get("spark.submit.deployMode").equals("cluster");
  }

  /**
   * Works out the settings for a {@code program} of Spark's {@code bin}, and publishes what it
   * needs.
   */
  public static Submission prepare(
      Workspace workspace, SubmitArguments arguments, String program, Progress progress)
      throws IOException, InterruptedException {
    Submission submission =
        new Submission(workspace, arguments, workspace.settings(arguments.settings()), program);
    submission.prepare(progress);
    return submission;
  }

  private void prepare(Progress progress) throws IOException, InterruptedException {
    notes.addAll(workspace.record());
    workspace.spark().untestedNotice().ifPresent(notes::add);
    notes.addAll(SettingNames.advice(workspace.spark(), arguments.settings().keySet()));
    checkLanguage();
    if (clusterMode) {
      cluster.checkClusterMode();
    }
    settings.usePython(workspace.environment().prefix());
    settings.useR(workspace.environment().prefix(), clusterMode);
    settings.put("spark.submit.deployMode", clusterMode ? "cluster" : "client");
    if (clusterMode) {
      settings.put("spark.pyspark.driver.python", settings.get("spark.pyspark.python"));
    }
    arguments.archives().ifPresent(cluster::shipArchives);
    settings.refuseOtherEnvironment();
    boolean turnsHiveOn =
        !program.equals("spark-submit") || arguments.job().orElse("").matches("(?i).*\\.r");
    if (turnsHiveOn
        && !HiveUse.isLikely(
            settings, arguments.rest(), workspace.site().variables(), Path.of(""))) {
      settings.putIfAbsent("spark.sql.catalogImplementation", "in-memory");
    }
    cluster.shipForJob(workspace, asUser(), progress).ifPresent(notes::add);
    if (!clusterMode) {
      SparkDefaults.forClient(settings);
    }
  }

  public String describe() throws IOException {
    return cluster.describe(workspace, "");
  }

  /** Returns the job's exit status. */
  public int run() throws IOException, InterruptedException {
    try (Cache.Scratch scratch = workspace.environments().cache().scratch()) {
      addListeners(scratch.folder);
      List<String> line =
          new ArrayList<>(List.of(workspace.spark().folder.resolve("bin/" + program).toString()));
      line.addAll(
          List.of(
              "--properties-file",
              settings.write(scratch.folder.resolve("spark.properties")).toString()));
      line.addAll(
          List.of(
              "--master",
              settings.get("spark.master"),
              "--deploy-mode",
              clusterMode ? "cluster" : "client"));
      line.addAll(arguments.rest());
      ProcessBuilder builder = new ProcessBuilder(line).inheritIO();
      builder.environment().clear();
      builder.environment().putAll(workspace.variablesWithCode(settings));
      DriverCommand.passKerberosSettings(builder.environment());
      if (clusterMode) { // Spark 3.3 and some sites log to stdout.
        builder
            .redirectOutput(ProcessBuilder.Redirect.PIPE)
            .redirectError(ProcessBuilder.Redirect.PIPE);
      }
      Process process = builder.start();
      try {
        Future<Integer> out =
            Tasks.start("submit", () -> relay(process.getInputStream(), System.out));
        Future<Integer> err =
            Tasks.start("submit", () -> relay(process.getErrorStream(), System.err));
        int status = process.waitFor();
        int jobs = Math.max(Tasks.await(out), Tasks.await(err));
        if (status != 0 && isScript() && !application.isEmpty()) {
          showLastWords();
        }
        return status != 0 && jobs != 0 ? jobs : status;
      } finally {
        // SIGTERM first, on which Spark ends its application.
        List<ProcessHandle> descendants = process.descendants().collect(toList());
        process.destroy();
        process.onExit().completeOnTimeout(process, STOP_SECONDS, TimeUnit.SECONDS).join();
        Command.kill(process);
        descendants.forEach(ProcessHandle::destroy);
      }
    }
  }

  /**
   * Puts our jar on the driver's class path, with the listener that a notebook has too. Without
   * that one, saved tables would be empty or forgotten.
   */
  private void addListeners(Path scratch) throws IOException {
    String key = "spark.driver.extraClassPath";
    Path jar = Payload.copy("envspark-driver.jar", scratch);
    if (clusterMode) {
      settings.append("spark.yarn.dist.files", SparkSettings.uri(jar));
    }
    settings.put(
        key,
        (settings.get(key).isEmpty() ? "" : settings.get(key) + ":")
            + (clusterMode ? jar.getFileName() : jar));
    settings.append("spark.extraListeners", "envspark.driver.sql.Warehouse");
  }

  private boolean isScript() {
    return arguments.job().orElse("").matches("(?i).*\\.(py|r)");
  }

  /** In cluster mode the job's own error is only in the log of its container. */
  private void showLastWords() throws IOException, InterruptedException {
    Cache cache = workspace.environments().cache();
    try (UtilityDriver utility =
        UtilityDriver.launch(workspace.site(), settings, asUser(), cache)) {
      String words = Logs.lastWords(utility.driver, application, cache);
      System.err.print(
          "envspark: the job failed. For all its logs, run: envspark logs "
              + application
              + "\n"
              + words);
    } catch (EnvsparkException e) {
      System.err.println(
          "envspark: the job failed, and its log could not be fetched. " + e.getMessage());
    }
  }

  private Map<String, String> asUser() {
    return arguments.proxyUser().map(user -> Map.of("HADOOP_PROXY_USER", user)).orElse(Map.of());
  }

  public static boolean isPython(String program, SubmitArguments arguments) {
    return program.equals("pyspark")
        || arguments.job().orElse("").toLowerCase(Locale.ROOT).endsWith(".py");
  }

  private void checkLanguage() throws IOException {
    String job = arguments.job().orElse("").toLowerCase(Locale.ROOT);
    Path prefix = workspace.environment().prefix();
    if ((program.equals("sparkR") || job.endsWith(".r"))
        && (!RSupport.isIn(prefix) || workspace.spark().sparkrZip().isEmpty())) {
      throw new EnvsparkException(
          "The environment cannot run SparkR. Add r-base and r-sparkr to its dependencies.");
    } else if (isPython(program, arguments)) {
      PythonSupport.require(prefix, workspace.spark());
    }
  }

  /** Passes the log on, and returns the job's status if it tells of one. */
  private int relay(InputStream log, PrintStream to) throws IOException {
    int status = 0;
    boolean script = isScript();
    BufferedReader lines = new BufferedReader(new InputStreamReader(log, ISO_8859_1));
    for (String line = lines.readLine(); line != null; line = lines.readLine()) {
      Matcher failed = FAILED.matcher(line);
      if (failed.find()) {
        application = failed.group(1);
      }
      // For a script, these lines show only how Spark waited for it.
      if (!(script && (Logs.isJvmFrame(line) || line.contains(" finished with failed status")))) {
        to.write((line + "\n").getBytes(ISO_8859_1));
      }
      Matcher exit = JOB_STATUS.matcher(line);
      status = exit.find() ? Integer.parseInt(exit.group(1)) : status;
    }
    return status;
  }
}
