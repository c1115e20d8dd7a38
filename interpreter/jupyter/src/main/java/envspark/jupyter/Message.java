package envspark.jupyter;

import com.fasterxml.jackson.databind.JsonNode;
import envspark.packer.support.Json;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicLong;

/** A message of Jupyter's protocol, version 5.3. */
final class Message {
  static final String VERSION = "5.3";
  private static final String SESSION = UUID.randomUUID().toString();
  private static final AtomicLong SENT = new AtomicLong();

  /** Who it came from or goes to, on a router socket. */
  final List<byte[]> identities;

  final JsonNode header;
  final JsonNode parent;
  final JsonNode metadata;
  final JsonNode content;
  final List<byte[]> buffers;

  Message(List<byte[]> identities, List<JsonNode> parts, List<byte[]> buffers) {
    this.identities = identities;
    this.header = parts.get(0);
    this.parent = parts.get(1);
    this.metadata = parts.get(2);
    this.content = parts.get(3);
    this.buffers = buffers;
  }

  String type() {
    return header.path("msg_type").asText();
  }

  Message child(String type, JsonNode childContent) {
    return child(type, childContent, Json.object(), List.of());
  }

  Message child(
      String type, JsonNode childContent, JsonNode childMetadata, List<byte[]> childBuffers) {
    JsonNode childHeader =
        Json.object()
            .put("msg_id", SESSION + "_" + SENT.incrementAndGet())
            .put("msg_type", type)
            .put("session", SESSION)
            .put("username", "envspark")
            .put("date", Instant.now().truncatedTo(ChronoUnit.MICROS).toString())
            .put("version", VERSION);
    return new Message(
        identities, List.of(childHeader, header, childMetadata, childContent), childBuffers);
  }
}
