package envspark.packer.tool;

import com.fasterxml.jackson.databind.JsonNode;
import envspark.packer.cache.Cache;
import envspark.packer.support.EnvsparkException;
import envspark.packer.support.Folders;
import envspark.packer.support.Inputs;
import envspark.packer.support.NearMatch;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;

/** Finds an environment by its name. Each tool keeps its own, so all that are there are asked. */
public final class NamedPrefixes {
  private NamedPrefixes() {}

  public static Path find(String name, Map<String, String> variables, Cache cache)
      throws IOException, InterruptedException {
    Map<String, Path> known = new HashMap<>();
    for (CondaTool tool : CondaTool.findAll(variables, cache)) {
      JsonNode info = tool.info(Map.of());
      // conda's names for these, then mamba's.
      for (JsonNode folder :
          info.has("envs_dirs") ? info.path("envs_dirs") : info.path("envs directories")) {
        Inputs.exists(Path.of(folder.asText(), name, "conda-meta"));
        for (Path prefix : Folders.list(Path.of(folder.asText()))) {
          known.putIfAbsent(prefix.getFileName().toString(), prefix);
        }
      }
      known.putIfAbsent(
          "base",
          Path.of(
              info.path(info.has("root_prefix") ? "root_prefix" : "base environment").asText()));
      known.values().removeIf(prefix -> !Files.isDirectory(prefix.resolve("conda-meta")));
      if (known.containsKey(name)) {
        return known.get(name);
      }
    }
    throw new EnvsparkException(
        "No conda environment is named '"
            + name
            + "'. "
            + (known.isEmpty()
                ? "Give its folder instead."
                : NearMatch.advice(name, known.keySet())));
  }
}
