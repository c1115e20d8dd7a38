package envspark.launch.program;

import com.fasterxml.jackson.databind.JsonNode;
import envspark.launch.protocol.Client;
import envspark.packer.support.Folders;
import envspark.packer.support.Json;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.TreeMap;

/**
 * One line of JSON from a program, which asks for Spark. The answer is a file, since stdout is the
 * program's own, and base R cannot both write to a child and read from it.
 */
final class SparkRequest {
  final Client client;

  /** What the program has given to Spark's builder, or to its counterpart in R. */
  final Map<String, String> settings = new TreeMap<>();

  /** False where the program wants only the JVM for now. */
  final boolean start;

  /** The program's name, its process, and the folder from which its relative paths start. */
  final String name;

  final long pid;
  final Path folder;

  private final Path answer;

  SparkRequest(String line) throws IOException {
    JsonNode json = Json.MAPPER.readTree(line);
    client = Client.valueOf(json.path("client").asText());
    json.path("settings")
        .fieldNames()
        .forEachRemaining(key -> settings.put(key, json.path("settings").path(key).asText()));
    start = json.path("start").asBoolean();
    name = json.path("name").asText();
    pid = json.path("pid").asLong();
    folder = Path.of(json.path("folder").asText());
    answer = Path.of(json.path("answer").asText());
  }

  void answer(Object content) throws IOException {
    Folders.write(answer, Json.of(content) + "\n");
  }
}
