package envspark.jupyter;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toList;

import com.fasterxml.jackson.databind.JsonNode;
import envspark.packer.support.EnvsparkException;
import envspark.packer.support.Json;
import envspark.packer.support.Surrogates;
import java.io.IOException;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javax.crypto.Mac;
import org.apache.commons.codec.binary.Hex;
import org.apache.commons.codec.digest.HmacUtils;

/** Turns messages into signed frames, and frames that are rightly signed back into messages. */
final class Signer {
  private static final byte[] DELIMITER = "<IDS|MSG>".getBytes(UTF_8);
  private static final int REMEMBERED = 1 << 16;

  private final ThreadLocal<Mac> macs;
  private final Set<String> seen = new LinkedHashSet<>();

  Signer(String scheme, String key) {
    String algorithm = "Hmac" + scheme.replaceFirst("^hmac-", "").toUpperCase(Locale.ROOT);
    if (key.isEmpty() || !HmacUtils.isAvailable(algorithm)) {
      throw new EnvsparkException(
          "The connection file has no key, or an unknown signature_scheme, so any local user could run code. Use Jupyter's defaults for both.");
    }
    macs =
        ThreadLocal.withInitial(() -> HmacUtils.getInitializedMac(algorithm, key.getBytes(UTF_8)));
  }

  List<byte[]> encode(Message message, List<byte[]> identities) {
    List<byte[]> parts =
        Stream.of(message.header, message.parent, message.metadata, message.content)
            .map(part -> Surrogates.replace(part.toString()).getBytes(UTF_8))
            .collect(toList());
    List<byte[]> frames = new ArrayList<>(identities);
    frames.add(DELIMITER);
    frames.add(sign(parts));
    frames.addAll(parts);
    frames.addAll(message.buffers);
    return frames;
  }

  /** Empty for frames that are malformed, wrongly signed or a replay. */
  Optional<Message> decode(List<byte[]> frames) {
    int start =
        IntStream.range(0, frames.size())
            .filter(i -> Arrays.equals(frames.get(i), DELIMITER))
            .findFirst()
            .orElse(frames.size());
    if (start + 6 > frames.size()) {
      return Optional.empty();
    }
    List<byte[]> parts = frames.subList(start + 2, start + 6);
    byte[] signature = frames.get(start + 1);
    if (!MessageDigest.isEqual(sign(parts), signature) || !seen.add(new String(signature, UTF_8))) {
      return Optional.empty();
    }
    if (seen.size() > REMEMBERED) {
      seen.remove(seen.iterator().next());
    }
    List<JsonNode> json = new ArrayList<>();
    try {
      for (byte[] part : parts) {
        json.add(Json.MAPPER.readTree(part));
      }
    } catch (IOException malformed) {
      return Optional.empty();
    }
    return Optional.of(
        new Message(frames.subList(0, start), json, frames.subList(start + 6, frames.size())));
  }

  private byte[] sign(List<byte[]> parts) {
    Mac mac = macs.get();
    parts.forEach(mac::update);
    return Hex.encodeHexString(mac.doFinal()).getBytes(UTF_8);
  }
}
