package envspark.session;

import static org.assertj.core.api.Assertions.assertThat;
import static org.mockito.ArgumentMatchers.any;
import static org.mockito.Mockito.doAnswer;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.when;
import static org.mockito.Mockito.withSettings;

import envspark.launch.SparkSettings;
import envspark.launch.application.SparkApplication;
import envspark.launch.application.State;
import envspark.launch.driver.DriverClient;
import envspark.launch.protocol.Message;
import envspark.launch.protocol.Replies;
import envspark.launch.protocol.ToDriver;
import envspark.launch.workspace.Contents;
import envspark.launch.workspace.Workspace;
import envspark.packer.support.EnvsparkException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;

/** A Spark application and its driver, with no JVM behind them. */
final class FakeApplication {
  final SparkApplication mock = mock(SparkApplication.class, withSettings().stubOnly());
  final Map<String, String> settings;

  /** The types of the messages that its driver got. */
  final List<String> messages = new CopyOnWriteArrayList<>();

  /** What its executors have. */
  volatile Contents contents;

  /** The notebook's settings as the session believes them to be, at first and now. */
  private Map<String, String> atStart = Map.of();

  private Map<String, String> applied = Map.of();

  volatile State state = State.LAUNCHED;
  volatile boolean closed;

  /** What is wrong with its Kerberos tokens. */
  volatile Optional<Replies.Tokens> tokens = Optional.empty();

  /** Those that are under way. */
  volatile List<String> overwrites = List.of();

  /** Decides how SQL and the wait for cancelled work go. */
  volatile Hook hook = request -> {};

  interface Hook {
    void on(Message request) throws InterruptedException;
  }

  FakeApplication(Map<String, String> user, Set<String> lacking, boolean startsSlowly)
      throws Exception {
    settings = new ConcurrentHashMap<>(user);
    DriverClient driver =
        mock(
            DriverClient.class,
            withSettings()
                .stubOnly()
                .defaultAnswer(
                    call ->
                        call.getArguments().length > 0
                                && call.getArgument(0) instanceof Message message
                            ? answer(message)
                            : null));
    when(mock.driver()).thenReturn(driver);
    when(mock.key()).thenReturn(UUID.randomUUID().toString());
    when(mock.state()).thenAnswer(call -> state);
    when(mock.cause()).thenReturn("The application has ended.");
    when(mock.hasItsFiles()).thenReturn(true);
    when(mock.has(any()))
        .thenAnswer(
            call -> state == State.STARTING || !lacking.contains(call.<String>getArgument(0)));
    when(mock.renewTokens()).thenAnswer(call -> tokens);
    when(mock.ui()).thenReturn("");
    when(mock.lastRError()).thenReturn("");
    when(mock.announcement()).thenReturn(List.of("application started"));
    doAnswer(
            call -> {
              if (state == State.LAUNCHED) {
                contents = call.<Workspace>getArgument(0).contents();
                atStart = call.<SparkSettings>getArgument(1).asMap();
                applied = atStart;
                state =
                    "nope".equals(user.get("spark.yarn.queue"))
                        ? State.FAILED
                        : startsSlowly ? State.STARTING : State.RUNNING;
              }
              return null;
            })
        .when(mock)
        .begin(any(), any());
    doAnswer(
            call -> {
              if (state == State.FAILED) {
                throw new EnvsparkException("Spark did not start.");
              } else if (state == State.STARTING) {
                state = State.RUNNING;
              }
              return null;
            })
        .when(mock)
        .await();
    when(mock.contents()).thenAnswer(call -> contents);
    when(mock.settings()).thenAnswer(call -> applied);
    doAnswer(call -> follow(call.getArgument(0), call.<SparkSettings>getArgument(1).asMap()))
        .when(mock)
        .follow(any(), any(), any());
    when(mock.reset())
        .thenAnswer(
            call -> {
              messages.add("Reset");
              applied = atStart;
              settings.clear();
              settings.putAll(user);
              return Optional.empty();
            });
    doAnswer(call -> closed = true).when(mock).close();
  }

  private Object follow(Workspace next, Map<String, String> wanted) throws InterruptedException {
    if (!wanted.equals(applied)) {
      Map<String, String> set = new HashMap<>(wanted);
      set.entrySet().removeAll(applied.entrySet());
      List<String> unset =
          applied.keySet().stream().filter(key -> !wanted.containsKey(key)).toList();
      assertThat(Stream.concat(set.keySet().stream(), unset.stream()))
          .allMatch(FakeApplication::isModifiable);
      answer(new ToDriver.Configure(set, unset));
      applied = wanted;
    }
    if (contents.needsUpdateFor(next.contents())) {
      messages.add("Update");
    }
    contents = next.contents();
    return null;
  }

  private static boolean isModifiable(String key) {
    return key.startsWith("spark.sql.");
  }

  private Object answer(Message message) throws InterruptedException {
    messages.add(message.getClass().getSimpleName());
    hook.on(message);
    if (message instanceof ToDriver.FindModifiable find) {
      return new Replies.Names(find.keys.stream().filter(FakeApplication::isModifiable).toList());
    } else if (message instanceof ToDriver.ApplyRuntimeSettings offer) {
      return new Replies.Names(
          offer.settings.keySet().stream()
              .filter(
                  key -> !isModifiable(key) && !offer.settings.get(key).equals(settings.get(key)))
              .toList());
    } else if (message instanceof ToDriver.Configure configure) {
      if (configure.set.containsValue("wrong")) {
        throw new DriverClient.Failure("That value is wrong.", "");
      }
      settings.putAll(configure.set);
      configure.unset.forEach(settings::remove);
    } else if (message instanceof ToDriver.CancelCell
        || message instanceof ToDriver.PrepareCancel) {
      return Optional.of(new Replies.Cancelled(overwrites, !overwrites.isEmpty()));
    } else if (message instanceof ToDriver.HoldWrites) {
      return Optional.of(new Replies.Names(overwrites));
    } else if (message instanceof ToDriver.AwaitWrites) {
      overwrites = List.of();
      return new Replies.WritesOver(List.of("it is over."), true, List.of());
    } else if (message instanceof ToDriver.EndCell || message instanceof ToDriver.Explain) {
      return Optional.empty();
    } else if (message instanceof ToDriver.DropResults) {
      return new Replies.Names(List.of());
    } else if (message instanceof ToDriver.Sql) {
      return new Replies.Rows(List.of(), List.of(), false);
    }
    return null;
  }
}
