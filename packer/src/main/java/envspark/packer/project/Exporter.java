package envspark.packer.project;

import com.fasterxml.jackson.databind.JsonNode;
import envspark.packer.cache.Cache;
import envspark.packer.cache.CacheLayout;
import envspark.packer.format.Text;
import envspark.packer.prefix.OpenPrefix;
import envspark.packer.support.Command;
import envspark.packer.support.Credentials;
import envspark.packer.support.Digests;
import envspark.packer.support.Folders;
import envspark.packer.support.Inputs;
import envspark.packer.support.Json;
import envspark.packer.support.Progress;
import envspark.packer.support.Resources;
import envspark.packer.tool.Tools;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * Has uv or Poetry's library read their own files. Answers are cached, so a later start needs
 * neither.
 */
public final class Exporter {
  private static final String POETRY_SCRIPT = Resources.text(Exporter.class, "poetry_export.py");

  private final Cache cache;
  private final Tools.Helpers helpers;
  private final Progress progress;

  public Exporter(Cache cache, Tools.Helpers helpers, Progress progress) {
    this.cache = cache;
    this.helpers = helpers;
    this.progress = progress;
  }

  /** A {@code lock} as a pylock.toml. */
  String uv(Text lock, Text pyproject, List<String> options)
      throws IOException, InterruptedException {
    List<String> inputs =
        new ArrayList<>(List.of("uv", Digests.of(lock.lines), Digests.of(pyproject.lines)));
    inputs.addAll(options);
    return cached(
        inputs,
        lock,
        "uv",
        (prefix, scratch) -> {
          // Copies, which are UTF-8 and have their usual names.
          Files.write(scratch.resolve("uv.lock"), lock.lines);
          Files.write(scratch.resolve("pyproject.toml"), pyproject.lines);
          List<String> line =
              new ArrayList<>(
                  List.of(
                      prefix + "/bin/uv",
                      "export",
                      "--frozen",
                      "--offline",
                      "--no-cache",
                      // The lock is settled, and required-version is meant for the user's own uv.
                      "--no-config",
                      "--no-header",
                      "--format",
                      "pylock.toml"));
          line.addAll(options);
          return line;
        },
        "uv");
  }

  /** The answer of poetry_export.py to a {@code question} about a {@code text}. */
  JsonNode poetry(Text text, JsonNode question) throws IOException, InterruptedException {
    return Json.MAPPER.readTree(
        cached(
            List.of(POETRY_SCRIPT, question.toString()),
            text,
            "Poetry",
            (prefix, scratch) ->
                List.of(
                    prefix + "/bin/python",
                    "-IB",
                    "-c",
                    POETRY_SCRIPT,
                    Files.writeString(scratch.resolve("question.json"), question.toString())
                        .toString()),
            "poetry-core>=2"));
  }

  private String cached(List<String> inputs, Text text, String tool, Call call, String dependency)
      throws IOException, InterruptedException {
    Path kept = cache.folder(CacheLayout.SPECS).resolve(Digests.key(inputs) + ".export");
    if (Inputs.exists(kept)) {
      return Files.readString(kept);
    }
    try (OpenPrefix helper = helpers.open(tool, List.of(dependency), progress);
        Cache.Scratch scratch = cache.scratch()) {
      Command.Result result =
          new Command(call.in(helper.prefix(), scratch.folder), Map.of("PATH", "/usr/bin:/bin"))
              .in(scratch.folder)
              .run();
      if (result.exit != 0) {
        throw text.error(
            tool
                + " cannot use it. Correct it, or lock the project again.\n"
                + result.tail().replace(scratch.folder.toString(), text.folder.toString()));
      } else if (Credentials.strip(result.out).equals(result.out)) {
        Folders.write(kept, result.out);
      }
      return result.out;
    }
  }

  private interface Call {
    List<String> in(Path prefix, Path scratch) throws IOException;
  }
}
