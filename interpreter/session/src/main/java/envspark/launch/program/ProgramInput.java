package envspark.launch.program;

import static java.nio.charset.StandardCharsets.UTF_8;

import envspark.packer.support.Tasks;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * A program's requests. When the program is gone, or sends an empty line, the thread that made this
 * is interrupted, so that even a start which waits in YARN's queue is given up.
 */
final class ProgramInput {
  private static final long LOOK_MILLIS = 200;

  private final BlockingQueue<SparkRequest> requests = new LinkedBlockingQueue<>();
  private final Thread server = Thread.currentThread();
  private final AtomicBoolean ended = new AtomicBoolean();

  void follow(InputStream in) {
    Tasks.daemon("requests", () -> read(in)).start();
  }

  Optional<SparkRequest> next(Duration patience) throws InterruptedException {
    if (ended.get()) { // In case something has swallowed the interrupt.
      throw new InterruptedException();
    }
    return Optional.ofNullable(requests.poll(patience.toMillis(), TimeUnit.MILLISECONDS));
  }

  private void read(InputStream in) {
    BufferedReader lines = new BufferedReader(new InputStreamReader(in, UTF_8));
    try {
      boolean first = true;
      for (String line = lines.readLine();
          line != null && !line.isEmpty();
          line = lines.readLine()) {
        SparkRequest request = new SparkRequest(line);
        if (first) {
          Tasks.daemon("program", () -> watch(request.pid)).start();
        }
        first = false;
        requests.add(request);
      }
    } catch (IOException killedWhileWriting) {
      // That is the program's end too.
    } finally {
      end();
    }
  }

  /** The pipe stays open after a program's death if it has forked children that live on. */
  private void watch(long pid) {
    try {
      while (isAncestor(pid)) {
        Thread.sleep(LOOK_MILLIS);
      }
      end();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  /** Unlike isAlive, this is false for a process that has died and has not been waited for. */
  private static boolean isAncestor(long pid) {
    Optional<ProcessHandle> above = ProcessHandle.current().parent();
    while (above.isPresent() && above.get().pid() != pid) {
      above = above.get().parent();
    }
    return above.isPresent();
  }

  private void end() {
    if (!ended.getAndSet(true)) {
      server.interrupt();
    }
  }
}
