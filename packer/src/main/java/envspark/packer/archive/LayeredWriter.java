package envspark.packer.archive;

import envspark.packer.cache.Cache;
import envspark.packer.contents.Entry;
import envspark.packer.contents.PackOptions;
import envspark.packer.relocate.Relocator;
import envspark.packer.support.Tasks;
import java.io.Closeable;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.function.Supplier;
import java.util.zip.CRC32C;
import java.util.zip.CheckedOutputStream;
import org.apache.commons.io.IOUtils;
import org.apache.commons.io.output.TeeOutputStream;

/**
 * Writes a .tar.gz as one run of gzip members per layer, compressing only the layers not stored.
 */
final class LayeredWriter {
  final Listing listing = new Listing();

  private final Cache cache;
  private final PackOptions options;
  private final ExecutorService pool;
  private final Supplier<Relocator> relocators;
  private final Meter meter;
  private final List<Closeable> open = new ArrayList<>();

  LayeredWriter(
      Cache cache,
      PackOptions options,
      ExecutorService pool,
      Supplier<Relocator> relocators,
      Meter meter) {
    this.cache = cache;
    this.options = options;
    this.pool = pool;
    this.relocators = relocators;
    this.meter = meter;
  }

  /**
   * Returns how many of the {@code layers} had to be compressed. All go into the {@link #listing}.
   */
  int write(List<List<Entry>> layers, Path file) throws IOException, InterruptedException {
    try (Cache.Scratch scratch = cache.scratch();
        FileOutputStream out = new FileOutputStream(file.toFile());
        Closeable unused = () -> IOUtils.close(open.toArray(new Closeable[0]))) {
      LayerStore store = new LayerStore(cache, options);
      List<LayerStore.Shape> shapes = new ArrayList<>();
      List<Future<Optional<Path>>> stored = new ArrayList<>();
      for (List<Entry> layer : layers) {
        LayerStore.Shape shape = store.shape(layer);
        open.add(shape);
        shapes.add(shape);
        stored.add(
            shape.isKnown()
                ? pool.submit(() -> shape.find(Fingerprint.of(layer, relocators.get(), listing)))
                : CompletableFuture.completedFuture(Optional.empty()));
      }
      GzipMembers gzip = new GzipMembers(pool, options.threads(), options.compressLevel());
      int compressed = 0;
      for (int i = 0; i < layers.size(); i++) {
        Optional<Path> found = Tasks.await(stored.get(i));
        if (found.isPresent()) {
          gzip.flush();
          append(found.get(), out.getChannel());
          layers.get(i).forEach(meter::count);
        } else {
          compress(layers.get(i), shapes.get(i), scratch.folder.resolve(i + ".gz"), gzip, out);
          compressed++;
        }
      }
      gzip.switchTo(out);
      new TarStream(gzip, "").endArchive();
      gzip.flush();
      return compressed;
    }
  }

  private void compress(
      List<Entry> layer, LayerStore.Shape shape, Path draft, GzipMembers gzip, OutputStream out)
      throws IOException, InterruptedException {
    CRC32C checksum = new CRC32C();
    OutputStream copy = new CheckedOutputStream(new FileOutputStream(draft.toFile()), checksum);
    open.add(copy);
    gzip.switchTo(new TeeOutputStream(out, copy));
    TarStream tar = new TarStream(gzip, options.namePrefix());
    // Taken from the bytes that are stored, in case a file changed since it was looked up.
    Fingerprint fingerprint = new Fingerprint(tar, listing);
    Relocator relocator = relocators.get();
    for (Entry entry : layer) {
      relocator.copy(entry, fingerprint);
      meter.count(entry);
    }
    tar.endLayer();
    String value = fingerprint.end();
    gzip.then(
        () -> {
          copy.close();
          shape.add(draft, value, checksum);
        });
  }

  private static void append(Path layer, FileChannel out) throws IOException {
    try (FileChannel in = FileChannel.open(layer)) {
      for (long done = 0; done < in.size(); ) {
        done += in.transferTo(done, in.size() - done, out);
      }
    }
  }
}
