package envspark.launch.process;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.Socket;
import java.util.concurrent.CountDownLatch;
import java.util.stream.Stream;
import org.apache.commons.io.IOUtils;

/** A socket in the guise of a process, for a worker that runs inside the driver. */
final class Connection extends Process {
  private final Socket socket;
  private final OutputStream out;
  private final InputStream in;
  private final CountDownLatch ended = new CountDownLatch(1);

  Connection(int port, String greeting) throws IOException {
    socket = new Socket(InetAddress.getLoopbackAddress(), port);
    socket.setTcpNoDelay(true);
    out = socket.getOutputStream();
    out.write(greeting.getBytes(UTF_8));
    in =
        new FilterInputStream(socket.getInputStream()) {
          /** However the connection ends, it reads as the end of a process's output. */
          @Override
          public int read(byte[] buffer, int start, int length) {
            try {
              int count = super.read(buffer, start, length);
              if (count >= 0) {
                return count;
              }
            } catch (IOException closed) {
              // That is the end too.
            }
            destroy();
            return -1;
          }
        };
  }

  @Override
  public OutputStream getOutputStream() {
    return out;
  }

  @Override
  public InputStream getInputStream() {
    return in;
  }

  @Override
  public InputStream getErrorStream() {
    return InputStream.nullInputStream();
  }

  @Override
  public int waitFor() throws InterruptedException {
    ended.await();
    return 0;
  }

  @Override
  public int exitValue() {
    if (ended.getCount() > 0) {
      throw new IllegalThreadStateException("The connection is open.");
    }
    return 0;
  }

  @Override
  public void destroy() {
    IOUtils.closeQuietly(socket);
    ended.countDown();
  }

  @Override
  public Stream<ProcessHandle> descendants() {
    return Stream.empty();
  }
}
