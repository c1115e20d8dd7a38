package envspark.launch.program;

import static java.nio.charset.StandardCharsets.UTF_8;

import envspark.launch.PythonSupport;
import envspark.launch.SettingNames;
import envspark.launch.application.Launcher;
import envspark.launch.application.SparkApplication;
import envspark.launch.application.State;
import envspark.launch.protocol.Client;
import envspark.launch.protocol.ToDriver;
import envspark.launch.protocol.ToWorker;
import envspark.launch.workspace.Workspace;
import envspark.packer.support.EnvsparkException;
import envspark.packer.support.Progress;
import java.io.Closeable;
import java.io.IOException;
import java.io.PrintStream;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.apache.commons.io.IOUtils;
import org.jspecify.annotations.Nullable;

/**
 * Starts one Spark application after another for a program, and ends the last when the program
 * ends. Each has a JVM of its own, so that all its settings count, the driver's memory too.
 */
public final class ProgramSpark implements Closeable {
  /** Longer than an executor's pause between two reports of what its tasks print. */
  private static final Duration LOOK = Duration.ofMillis(500);

  private static final String DEPLOY_MODE = "spark.submit.deployMode";

  private final Opener opener;
  private final Map<String, String> conf;
  private final Console console;
  private @Nullable Driver current;

  /** Opens the program's environment, with its code as it is now. */
  public interface Opener {
    Workspace open() throws IOException, InterruptedException;
  }

  private ProgramSpark(Opener opener, Map<String, String> conf, Console console) {
    this.opener = opener;
    this.conf = conf;
    this.console = console;
  }

  /**
   * Answers the requests on stdin, and returns when the program has ended. Its own settings count
   * over {@code conf}, as under spark-submit.
   */
  public static void serve(Opener opener, Map<String, String> conf, Console console)
      throws IOException {
    ProgramInput input = new ProgramInput();
    input.follow(System.in);
    try (ProgramSpark spark = new ProgramSpark(opener, conf, console)) {
      while (true) {
        Optional<SparkRequest> request = input.next(LOOK);
        if (request.isPresent()) {
          request.get().answer(spark.answer(request.get()));
        }
        spark.lookAfter();
      }
    } catch (InterruptedException programHasEnded) {
      // That is how this is meant to end.
    }
  }

  private Object answer(SparkRequest request) throws IOException, InterruptedException {
    try {
      return attach(request);
    } catch (IOException | RuntimeException e) {
      if (Thread.interrupted()) {
        throw new InterruptedException();
      }
      if (current != null && current.application.state() != State.RUNNING) {
        close();
      }
      return Map.of("failure", EnvsparkException.explain(e));
    } finally {
      console.report("", Progress.UNKNOWN);
    }
  }

  private ToWorker.Attachment attach(SparkRequest request)
      throws IOException, InterruptedException {
    Map<String, String> settings = new TreeMap<>(conf);
    settings.putAll(request.settings);
    if (!settings.getOrDefault(DEPLOY_MODE, "client").equals("client")) {
      throw new EnvsparkException(
          "This program is Spark's driver, so it runs in client mode. Remove "
              + DEPLOY_MODE
              + ", or use 'envspark submit'.");
    }
    if (current != null) {
      SparkApplication application = current.application;
      application.driver().catchUp(); // The program may just have stopped it.
      if (application.state() == State.RUNNING && request.client != Client.PYSPARK) {
        applyLate(application, request.settings);
        return application.attach(request.client);
      } else if (application.state() != State.LAUNCHED || !current.settings.equals(settings)) {
        close();
      }
    }
    Driver driver = current == null ? launch(request, settings) : current;
    current = driver;
    if (request.start) {
      driver.application.begin(driver.workspace, driver.workspace.settings(settings));
      driver.application.await();
      driver.application.announcement().forEach(console::status);
    }
    return driver.application.attach(request.client);
  }

  /** R asks again while Spark runs. pyspark settles that by itself. */
  private void applyLate(SparkApplication application, Map<String, String> settings)
      throws IOException, InterruptedException {
    List<String> refused =
        application.driver().call(new ToDriver.ApplyRuntimeSettings(settings)).names;
    if (!refused.isEmpty()) {
      console.status(
          "not applied, since Spark is already running: "
              + String.join(", ", refused)
              + ". To apply them, stop it first.");
    }
  }

  private Driver launch(SparkRequest request, Map<String, String> settings)
      throws IOException, InterruptedException {
    Workspace workspace = opener.open();
    try {
      if (request.client == Client.PYSPARK) {
        PythonSupport.require(workspace.environment().prefix(), workspace.spark());
      }
      workspace.spark().untestedNotice().ifPresent(console::status);
      SettingNames.advice(workspace.spark(), request.settings.keySet()).forEach(console::status);
      ProgramOutput output = new ProgramOutput(console, new PrintStream(System.out, true, UTF_8));
      SparkApplication application =
          new Launcher(request.name, request.folder, settings, "", output)
              .launchForProgram(workspace);
      return new Driver(request.client, settings, workspace, application, output);
    } catch (IOException | InterruptedException | RuntimeException e) {
      workspace.close();
      throw e;
    }
  }

  /** R cannot use a stopped Spark's JVM, whereas Python may still hold objects in it. */
  private void lookAfter() throws IOException {
    if (current != null) {
      current.output.countUnshown(current.application.takeUnshownLines());
      if (current.client != Client.PYSPARK && current.application.state().isFinal()) {
        close();
      }
    }
  }

  @Override
  public void close() throws IOException {
    Driver old = current;
    current = null;
    if (old != null) {
      old.output.countUnshown(old.application.takeUnshownLines());
      old.output.countUnshown(0);
      IOUtils.close(old.application, old.workspace);
    }
  }

  /** One JVM, and what it was launched with. */
  private static final class Driver {
    final Client client;
    final Map<String, String> settings;
    final Workspace workspace;
    final SparkApplication application;
    final ProgramOutput output;

    Driver(
        Client client,
        Map<String, String> settings,
        Workspace workspace,
        SparkApplication application,
        ProgramOutput output) {
      this.client = client;
      this.settings = settings;
      this.workspace = workspace;
      this.application = application;
      this.output = output;
    }
  }
}
