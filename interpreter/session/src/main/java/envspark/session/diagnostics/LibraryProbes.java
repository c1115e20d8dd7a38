package envspark.session.diagnostics;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toList;

import envspark.launch.RSupport;
import envspark.launch.SparkHome;
import envspark.launch.process.Payload;
import envspark.launch.protocol.Replies;
import envspark.packer.cache.Cache;
import envspark.packer.prefix.Activation;
import envspark.packer.prefix.Python;
import envspark.packer.support.Command;
import envspark.packer.support.EnvsparkException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Asks pyspark, SparkR and sparklyr whether they have the internals that the workers use. It runs
 * the workers' own probes, through probe_pyspark.py and compat.R, and starts no Spark.
 */
public final class LibraryProbes {
  private static final Pattern LINE = Pattern.compile("(.+)\t(available|missing)\t(.+)");

  private LibraryProbes() {}

  /**
   * The capabilities by library, for each that the environment at {@code prefix} can load with this
   * Spark. Throws if one fails to load.
   */
  public static Map<String, List<Replies.Capability>> run(
      Path prefix, SparkHome spark, Map<String, String> host, Cache cache)
      throws IOException, InterruptedException {
    Map<String, String> clean = new HashMap<>(host);
    clean.keySet().removeIf(name -> name.startsWith("PYTHON"));
    Map<String, String> variables = new HashMap<>(Activation.variables(prefix, clean));
    variables.put(
        "PYTHONPATH", spark.pythonPath().stream().map(Path::toString).collect(joining(":")));
    spark.putSparkrFirst(variables);
    Map<String, List<Replies.Capability>> found = new LinkedHashMap<>();
    try (Cache.Scratch scratch = cache.scratch()) {
      if (Python.in(prefix).isPresent()) {
        Payload.copy("python/envspark_compat.py", scratch.folder);
        Payload.copyAll("python/envspark_worker", scratch.folder);
        Path probes = Payload.copy("python/probe_pyspark.py", scratch.folder);
        found.put(
            "pyspark",
            probe("pyspark", variables, prefix + "/bin/python", "-sB", probes.toString()));
      }
      for (String library :
          RSupport.isIn(prefix) ? List.of("SparkR", "sparklyr") : List.<String>of()) {
        if (Files.isDirectory(spark.folder.resolve("R/lib").resolve(library))
            || RSupport.library(prefix, library).isPresent()) {
          String own = "r/" + library.toLowerCase(Locale.ROOT) + "_compat.R";
          found.put(
              library,
              probe(
                  library,
                  variables,
                  prefix + "/bin/Rscript",
                  "--no-init-file",
                  Payload.copy("r/compat.R", scratch.folder).toString(),
                  Payload.copy(own, scratch.folder).toString()));
        }
      }
    }
    return found;
  }

  private static List<Replies.Capability> probe(
      String library, Map<String, String> variables, String... command)
      throws IOException, InterruptedException {
    Command.Result result =
        new Command(List.of(command), variables)
            .limit(Duration.ofMinutes(2), library + " did not load within two minutes.")
            .run();
    if (result.exit != 0) {
      throw new EnvsparkException(library + " cannot be loaded:\n" + result.tail());
    }
    // A library may print lines of its own as it loads.
    return result
        .out
        .lines()
        .map(LINE::matcher)
        .filter(Matcher::matches)
        .map(
            line ->
                new Replies.Capability(
                    line.group(1), line.group(2).equals("available"), line.group(3)))
        .collect(toList());
  }
}
