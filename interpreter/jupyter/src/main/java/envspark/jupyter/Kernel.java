package envspark.jupyter;

import com.fasterxml.jackson.databind.JsonNode;
import envspark.packer.cache.TraceLog;
import envspark.packer.support.EnvsparkException;
import envspark.packer.support.EnvsparkVariables;
import envspark.packer.support.Json;
import envspark.packer.support.Tasks;
import envspark.packer.support.Traces;
import envspark.session.Session;
import envspark.session.api.Host;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.OptionalLong;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;

/** Runs the kernel: requests one at a time, and control messages whenever they come. */
public final class Kernel {
  private final Sockets sockets;
  private final Session session;
  private final Requests requests;
  private final BlockingQueue<Message> waiting = new LinkedBlockingQueue<>();
  private final OptionalLong launcher;

  private Kernel(Sockets sockets, Session session, PlainLanguage language) {
    this.sockets = sockets;
    this.session = session;
    this.requests = new Requests(sockets, session, waiting, SavedLocks.ofThisKernel(), language);
    // Jupyter sets this for a kernel that is to end with it.
    this.launcher = System.getenv("JPY_PARENT_PID") == null ? OptionalLong.empty() : parent();
  }

  /** Returns when Jupyter asks for that or is gone, with the application ended. */
  public static void run(Path connectionFile, PlainLanguage language)
      throws IOException, InterruptedException {
    Traces.keepWith(new TraceLog(System.getenv()));
    JsonNode connection = Json.MAPPER.readTree(Files.readAllBytes(connectionFile));
    String notebook =
        System.getenv().getOrDefault("JPY_SESSION_NAME", "Jupyter").replaceFirst(".*/", "");
    Map<String, String> variables = new HashMap<>(System.getenv());
    variables.put(
        EnvsparkVariables.Internal.CONNECTION_FILE, connectionFile.toAbsolutePath().toString());
    try (Session session =
        new Session(
            Host.builder(Host.Kind.JUPYTER, notebook, Path.of("")).variables(variables).build())) {
      Sockets sockets = new Sockets(connection);
      Kernel kernel = new Kernel(sockets, session, language);
      Tasks.daemon("jupyter-shell", kernel::work).start();
      Tasks.await(
          Tasks.start(
              "jupyter-sockets",
              () -> {
                try (sockets) {
                  sockets.serve(kernel::receive, kernel::checkLauncher);
                }
                return kernel;
              }));
    }
  }

  private void receive(Sockets.Channel channel, Message message) {
    if (channel == Sockets.Channel.STDIN) {
      requests.current().ifPresent(output -> output.answer(message.content.path("value").asText()));
    } else if (message.type().equals("shutdown_request")) {
      requests.respond(
          channel,
          message,
          () -> Json.object().put("restart", message.content.path("restart").asBoolean()));
      sockets.stop();
    } else if (message.type().equals("interrupt_request")) {
      requests.current().ifPresent(session::cancel);
      requests.respond(channel, message, Json::object);
    } else if (channel == Sockets.Channel.SHELL) {
      waiting.add(message);
    } else if (message.type().equals("kernel_info_request")) {
      requests.respond(channel, message, requests::kernelInfo);
    }
  }

  private void work() {
    try {
      while (true) {
        requests.handle(waiting.take());
      }
    } catch (RuntimeException e) {
      System.err.println(EnvsparkException.explain(e));
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } finally {
      // Better seen as dead than left to look busy.
      sockets.stop();
    }
  }

  private void checkLauncher() {
    if (launcher.isPresent() && !launcher.equals(parent())) {
      sockets.stop();
    }
  }

  private static OptionalLong parent() {
    return ProcessHandle.current().parent().stream().mapToLong(ProcessHandle::pid).findAny();
  }
}
