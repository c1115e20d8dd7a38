package envspark.launch.protocol;

import static java.util.stream.Collectors.toMap;

import com.fasterxml.jackson.databind.JavaType;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.SerializationFeature;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.Arrays;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/** Turns messages into JSON and back. It runs on Spark's own Jackson too. */
public final class Codec {
  public static final String REPLY = "Reply";
  public static final String FAILURE = "Failure";

  private static final ObjectMapper JSON =
      new ObjectMapper().disable(SerializationFeature.FAIL_ON_EMPTY_BEANS);

  /** The messages of each family, by their names. */
  private static final Map<Class<?>, Map<String, Class<?>>> FAMILIES = new ConcurrentHashMap<>();

  private static final Map<Class<?>, JavaType> REPLIES = new ConcurrentHashMap<>();

  private Codec() {}

  public static ObjectNode encode(Message message) {
    return encode(message.getClass().getSimpleName(), message);
  }

  public static ObjectNode encode(String type, Object content) {
    return JSON.createObjectNode().put("type", type).set("content", JSON.valueToTree(content));
  }

  /** The message, if its type is one of those in {@code family}, such as {@link ToDriver}. */
  public static Optional<Message> decode(Class<?> family, JsonNode json) {
    Class<?> type =
        FAMILIES.computeIfAbsent(family, Codec::messagesOf).get(json.path("type").asText());
    return type == null
        ? Optional.empty()
        : Optional.of((Message) JSON.convertValue(json.path("content"), type));
  }

  private static Map<String, Class<?>> messagesOf(Class<?> family) {
    return Arrays.stream(family.getClasses())
        .filter(Message.class::isAssignableFrom)
        .collect(toMap(Class::getSimpleName, type -> type));
  }

  public static <R> R decodeReply(Request<R> request, JsonNode json) {
    JavaType type =
        REPLIES.computeIfAbsent(
            request.getClass(),
            kind -> JSON.constructType(kind).findSuperType(Request.class).containedType(0));
    return JSON.convertValue(json.path("content"), type);
  }

  public static Replies.Failure decodeFailure(JsonNode json) {
    return JSON.convertValue(json.path("content"), Replies.Failure.class);
  }
}
