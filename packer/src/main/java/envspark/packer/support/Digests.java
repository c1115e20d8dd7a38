package envspark.packer.support;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.zip.CRC32C;
import org.apache.commons.codec.binary.Hex;
import org.apache.commons.codec.digest.DigestUtils;

/** Digests in hex: SHA-256 for cache keys, a CRC for finding damage. */
public final class Digests {
  private static final ThreadLocal<ByteBuffer> BUFFER =
      ThreadLocal.withInitial(() -> ByteBuffer.allocateDirect(1 << 18));

  private Digests() {}

  /** Digests a list so that no two different lists give the same input. */
  public static String of(Iterable<String> parts) {
    MessageDigest digest = DigestUtils.getSha256Digest();
    for (String part : parts) {
      digest.update((part.length() + ":" + part).getBytes(UTF_8));
    }
    return Hex.encodeHexString(digest.digest());
  }

  public static String ofFile(Path file) throws IOException {
    try (InputStream in = Files.newInputStream(Inputs.content(file))) {
      return DigestUtils.sha256Hex(in);
    }
  }

  /** A quick check that a file is as it was written. */
  public static String checksum(Path file) throws IOException {
    CRC32C checksum = new CRC32C();
    ByteBuffer buffer = BUFFER.get();
    try (FileChannel in = FileChannel.open(file)) {
      while (in.read(buffer.clear()) >= 0) {
        checksum.update(buffer.flip());
      }
    }
    return Long.toHexString(checksum.getValue());
  }

  /** The part of a digest that names a cache entry: 128 bits keep prefixes short for shebangs. */
  public static String key(Iterable<String> parts) {
    return of(parts).substring(0, 32);
  }
}
