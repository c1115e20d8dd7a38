package envspark.driver;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import envspark.compat.Capability;
import envspark.compat.ConsoleLog;
import envspark.driver.cells.Cells;
import envspark.driver.doctor.ClusterChecks;
import envspark.driver.doctor.NodeFacts;
import envspark.driver.gateway.Gateways;
import envspark.driver.kerberos.TokenRenewal;
import envspark.driver.sql.FrameViews;
import envspark.driver.sql.LiveSettings;
import envspark.driver.sql.Queries;
import envspark.driver.sql.StaleResults;
import envspark.driver.status.Overview;
import envspark.driver.store.Downloads;
import envspark.driver.store.Publishing;
import envspark.driver.store.StorePruning;
import envspark.driver.support.Failures;
import envspark.driver.support.Threads;
import envspark.driver.support.Wire;
import envspark.driver.yarn.YarnLogs;
import envspark.driver.yarn.YarnWatch;
import envspark.executor.Updates;
import envspark.launch.protocol.Codec;
import envspark.launch.protocol.CtrlC;
import envspark.launch.protocol.FromDriver;
import envspark.launch.protocol.Message;
import envspark.launch.protocol.Replies;
import envspark.launch.protocol.Request;
import envspark.launch.protocol.ToDriver;
import java.io.BufferedReader;
import java.io.ByteArrayInputStream;
import java.io.Closeable;
import java.io.File;
import java.io.IOException;
import java.io.InputStreamReader;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import org.apache.hadoop.yarn.exceptions.YarnException;
import org.apache.spark.SparkConf;

/**
 * Serves one session's requests from stdin. The end of stdin ends the application, so it never
 * outlives its notebook, even one that was killed.
 */
public final class DriverMain {
  private static final long MOST_SHUTDOWN_SECONDS = 20;

  private final Cells cells = Cells.OF_THIS_JVM;
  private final Findings findings = new Findings();
  private final Application application = new Application(findings);
  private final Map<Class<?>, Handler<Object, ?>> handlers = new HashMap<>();

  /** Every cell waits for its summary, and should not also wait for a thread to start. */
  private final Executor summaries = Executors.newCachedThreadPool(Threads::newDaemon);

  private DriverMain() {
    Gateways gateways = new Gateways();
    on(ToDriver.Start.class, application::start);
    on(
        ToDriver.Reset.class,
        request -> {
          cells.cancelAll();
          if (gateways.hasRunScala()) {
            return new Replies.Names(
                Collections.singletonList("what Scala has loaded and started"));
          }
          StaleResults.forget();
          findings.forget();
          gateways.close();
          try {
            return application.reset();
          } finally {
            cells.writes.release();
          }
        });
    on(ToDriver.RenewTokens.class, request -> TokenRenewal.renewNow());
    on(ToDriver.Ping.class, request -> Ending.report());
    on(ToDriver.AwaitCancelled.class, request -> cells.awaitCancelled());
    on(ToDriver.HoldWrites.class, request -> cells.writes.hold());
    on(ToDriver.ReleaseWrites.class, request -> cells.writes.release());
    on(ToDriver.AwaitWrites.class, request -> cells.writes.await());
    on(ToDriver.AbandonWrites.class, request -> cells.writes.abandonAwaited());
    on(ToDriver.OpenGateway.class, gateways::open);
    on(ToDriver.Publish.class, Publishing::publish);
    on(ToDriver.FindPublished.class, Publishing::find);
    on(ToDriver.ListStore.class, StorePruning::list);
    on(ToDriver.BoundStore.class, StorePruning::bound);
    on(ToDriver.Stat.class, Downloads::stat);
    on(ToDriver.Download.class, Downloads::copy);
    on(ToDriver.Update.class, Updates::send);
    on(ToDriver.DropResults.class, StaleResults::drop);
    on(ToDriver.FetchLogs.class, YarnLogs::fetch);
    on(ToDriver.Probe.class, NodeFacts::compare);
    on(
        ToDriver.ListCapabilities.class,
        request -> new Replies.Capabilities(Capability.describeAll()));
    on(ToDriver.Check.class, ClusterChecks::check);
    on(ToDriver.Withdraw.class, request -> YarnWatch.kill(request.tag, new SparkConf()));
    on(ToDriver.Sql.class, Queries::sql);
    on(ToDriver.MakeView.class, FrameViews::make);
    on(ToDriver.DropViews.class, FrameViews::drop);
    on(ToDriver.Complete.class, Queries::complete);
    on(ToDriver.FindVariables.class, Queries::variables);
    on(ToDriver.Describe.class, request -> new Replies.Names(Overview.lines()));
    on(ToDriver.Explain.class, findings::explain);
    on(ToDriver.SaveFailedInput.class, findings.inputs::save);
    on(ToDriver.FindModifiable.class, LiveSettings::modifiable);
    on(ToDriver.ApplyRuntimeSettings.class, LiveSettings::apply);
    on(ToDriver.Configure.class, LiveSettings::configure);
  }

  private <Q extends Request<R>, R> void on(Class<Q> type, Handler<Q, R> handler) {
    handlers.put(type, request -> handler.answer(type.cast(request)));
  }

  public static void main(String[] arguments) throws IOException, InterruptedException {
    if (Capability.CONSOLE_LOG.isAvailable()) {
      ConsoleLog.keepOffStdout();
    }
    Login.assume();
    Wire.event(new FromDriver.Ready());
    DriverMain driver = new DriverMain();
    // The session made this folder for this JVM alone, and may not be there to remove it.
    File temporary = new File(System.getProperty("java.io.tmpdir"));
    if (temporary.getName().startsWith("envspark-local")) {
      temporary.deleteOnExit();
    }
    // Ctrl-C also reaches the session, which turns it into a cancel.
    CtrlC.ignore();
    // Jupyter sends SIGTERM to the whole process group, and so to this JVM.
    Runtime.getRuntime().addShutdownHook(new Thread(driver.application::abandonStart));
    BufferedReader requests = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    // Code in this JVM that asks for input must not get the session's requests, or wait for them.
    System.setIn(new ByteArrayInputStream(new byte[0]));
    for (String line = requests.readLine(); line != null; line = requests.readLine()) {
      JsonNode json = Wire.JSON.readTree(line);
      Message message =
          Codec.decode(ToDriver.class, json)
              .orElseThrow(() -> new IOException("Unknown message " + json.path("type")));
      driver.receive(json.path("id").asLong(), message);
    }
    Threads.daemon(
        () -> {
          driver.application.abandonStart();
          // Spark's shutdown hook stops the context, which ends the application as a success.
          System.exit(0);
        });
    TimeUnit.SECONDS.sleep(MOST_SHUTDOWN_SECONDS);
    Runtime.getRuntime().halt(1);
  }

  /** Messages about cells take effect in their order. Other requests are answered side by side. */
  private void receive(long id, Message message) throws InterruptedException {
    if (message instanceof ToDriver.BeginCell) {
      ToDriver.BeginCell cell = (ToDriver.BeginCell) message;
      findings.beginCell(cell);
      cells.begin(cell.number, cell.profile);
      IdleWatch.cell(true);
    } else if (message instanceof ToDriver.EndCell) {
      IdleWatch.cell(false);
      summaries.execute(
          () -> Wire.reply(id, orFailure(() -> findings.summarize((ToDriver.EndCell) message))));
    } else if (message instanceof ToDriver.PrepareCancel) {
      Wire.reply(id, cells.prepareCancel(((ToDriver.PrepareCancel) message).cell));
    } else if (message instanceof ToDriver.CancelCell) {
      Wire.reply(id, cells.cancel(((ToDriver.CancelCell) message).cell));
    } else if (message instanceof ToDriver.Sql || message instanceof ToDriver.Probe) {
      answerAsWork(id, message);
    } else {
      Threads.daemon(() -> Wire.reply(id, answer(message)));
    }
  }

  /** Returns once the request counts as the cell's work, so that the next cancel cannot miss it. */
  private void answerAsWork(long id, Message request) throws InterruptedException {
    CountDownLatch entered = new CountDownLatch(1);
    Threads.daemon(
        () -> {
          Object reply;
          try (Closeable unused = cells.enter("SQL")) {
            entered.countDown();
            reply = answer(request);
          } catch (IOException e) {
            reply = Failures.describe(e);
          }
          Wire.reply(id, reply);
        });
    entered.await();
  }

  private Object answer(Message request) {
    return orFailure(
        () -> {
          try (Closeable unused = cells.idle.makeWay()) {
            return requireNonNull(handlers.get(request.getClass())).answer(request);
          }
        });
  }

  private static Object orFailure(Callable<?> work) {
    try {
      return work.call();
    } catch (Throwable failure) {
      // Scala throws checked exceptions unannounced, and a mismatched Spark throws errors.
      return Failures.describe(failure);
    }
  }

  private interface Handler<Q, R> {
    R answer(Q request) throws IOException, InterruptedException, YarnException;
  }
}
