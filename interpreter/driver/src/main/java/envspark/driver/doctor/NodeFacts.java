package envspark.driver.doctor;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toList;

import envspark.launch.protocol.Replies;
import envspark.launch.protocol.ToDriver;
import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.io.InputStreamReader;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.spark.SparkContext;
import org.apache.spark.api.java.JavaSparkContext;

/**
 * Describes this machine and those of the executors, for the doctor to compare. The tasks are
 * written in Java, which runs even on a node where the environment does not.
 */
public final class NodeFacts {
  private static final int LONGEST = 600;

  private NodeFacts() {}

  public static Replies.Machines compare(ToDriver.Probe request) {
    JavaSparkContext context = new JavaSparkContext(SparkContext.getOrCreate());
    int tasks = Math.max(2, context.defaultParallelism());
    List<Map<String, String>> executors =
        context
            .parallelize(Collections.nCopies(tasks, request.executorPrefix), tasks)
            .map(NodeFacts::facts)
            .collect();
    return new Replies.Machines(
        facts(request.driverPrefix), executors.stream().distinct().collect(toList()));
  }

  private static Map<String, String> facts(String prefix) {
    TreeMap<String, String> facts = new TreeMap<>();
    facts.put("architecture", output("uname", "-m"));
    facts.put("glibc", output("getconf", "GNU_LIBC_VERSION").replace("glibc ", ""));
    if (prefix.isEmpty()) {
      return facts;
    }
    if (new File(prefix, "bin/python").exists()) {
      facts.put("Python", output(prefix + "/bin/python", "-V"));
    }
    if (new File(prefix, "bin/Rscript").exists()) {
      facts.put("R", output(prefix + "/bin/Rscript", "-e", "cat(R.version.string)"));
    }
    return facts;
  }

  private static String output(String... command) {
    try {
      Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
      process.getOutputStream().close();
      try (BufferedReader lines =
          new BufferedReader(new InputStreamReader(process.getInputStream(), UTF_8))) {
        String text = lines.lines().collect(joining(" ")).trim();
        return text.substring(0, Math.min(LONGEST, text.length()));
      }
    } catch (IOException e) {
      return String.valueOf(e.getMessage());
    }
  }
}
