package envspark.packer.archive;

import com.fulcrumgenomics.jlibdeflate.LibdeflateCompressor;
import envspark.packer.support.Tasks;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import org.apache.commons.compress.compressors.gzip.GzipCompressorOutputStream;
import org.apache.commons.compress.compressors.gzip.GzipParameters;
import org.jspecify.annotations.Nullable;

/**
 * Compresses a stream on several threads, as gzip members of 1 MiB each. The cuts depend on the
 * data alone, so the number of threads never shows in the result.
 */
final class GzipMembers extends OutputStream {
  static final boolean NATIVE = loadsNative();

  private static final int MEMBER = 1 << 20;
  private static final int MOST_PENDING = 32;

  private final ExecutorService pool;
  private final int level;
  private final int mostPending;
  private final Deque<Pending> pending = new ArrayDeque<>();
  private final Deque<Block> spare = new ArrayDeque<>();
  private @Nullable Block filling;
  private OutputStream target = OutputStream.nullOutputStream();
  private int blocksPending;

  GzipMembers(ExecutorService pool, int threads, int level) {
    this.pool = pool;
    this.level = level;
    this.mostPending = Math.min(MOST_PENDING, 4 * threads);
  }

  /** Sends the members that follow to {@code newTarget}. */
  void switchTo(OutputStream newTarget) throws IOException {
    cut();
    target = newTarget;
  }

  /** Runs {@code action} once all that was written so far has reached its target. */
  void then(Pending action) throws IOException {
    cut();
    pending.add(action);
  }

  @Override
  public void write(int b) throws IOException {
    write(new byte[] {(byte) b}, 0, 1);
  }

  @Override
  public void write(byte[] bytes, int from, int length) throws IOException {
    for (int done = 0; done < length; ) {
      if (filling == null) {
        while (blocksPending >= mostPending) {
          pending.remove().finish();
        }
        filling = spare.isEmpty() ? new Block() : spare.pop();
      }
      int taken = Math.min(length - done, filling.plain.remaining());
      filling.plain.put(bytes, from + done, taken);
      done += taken;
      if (!filling.plain.hasRemaining()) {
        cut();
      }
    }
  }

  @Override
  public void flush() throws IOException {
    cut();
    while (!pending.isEmpty()) {
      pending.remove().finish();
    }
  }

  private void cut() {
    Block block = filling;
    if (block == null) {
      return;
    }
    filling = null;
    OutputStream blockTarget = target;
    Future<Integer> length = pool.submit(() -> block.compress(level));
    blocksPending++;
    pending.add(
        () -> {
          try {
            int size = Tasks.await(length);
            blockTarget.write(block.member, 0, size);
          } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException();
          }
          blocksPending--;
          spare.push(block);
        });
  }

  private static boolean loadsNative() {
    try (LibdeflateCompressor unused = new LibdeflateCompressor()) {
      return true;
    } catch (LinkageError | RuntimeException e) {
      // As where the temporary folder is mounted noexec.
      return false;
    }
  }

  /** A step that must wait for the members before it. */
  interface Pending {
    void finish() throws IOException;
  }

  private static final class Block {
    // Direct, because native code that holds a heap array stalls the garbage collector.
    final ByteBuffer plain = ByteBuffer.allocateDirect(MEMBER);
    final ByteBuffer packed = ByteBuffer.allocateDirect(MEMBER + MEMBER / 64);
    final byte[] member = new byte[packed.capacity()];

    int compress(int level) throws IOException {
      plain.flip();
      packed.clear();
      int length;
      if (NATIVE) {
        try (LibdeflateCompressor compressor = new LibdeflateCompressor(level)) {
          length = compressor.gzipCompress(plain, packed);
        }
        packed.clear().get(member, 0, length);
      } else {
        GzipParameters parameters = new GzipParameters();
        parameters.setCompressionLevel(level);
        parameters.setBufferSize(1 << 16);
        int plainLength = plain.remaining();
        plain.get(member, 0, plainLength);
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        try (OutputStream gzip = new GzipCompressorOutputStream(out, parameters)) {
          gzip.write(member, 0, plainLength);
        }
        length = out.size();
        System.arraycopy(out.toByteArray(), 0, member, 0, length);
      }
      plain.clear();
      return length;
    }
  }
}
