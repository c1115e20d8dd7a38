package envspark.session.diagnostics;

import static java.util.stream.Collectors.joining;

import envspark.launch.protocol.Replies;
import envspark.packer.model.Platforms;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;

/** How the executors' machines differ from the driver's, by the driver's probe. */
public final class NodeComparison {
  /** What Spark and the loader say when the environment's programs do not start or load. */
  public static final Pattern SYMPTOMS =
      Pattern.compile(
          "Cannot run program|Exec format error|GLIBC_|No port number in|Bad data in pyspark\\.daemon|reading the port number|Accept timed out|failed to connect back"
              // Java has the shell read a program for another CPU, and cannot decode its complaint.
              + "|MalformedInputException");

  /** What the nodes have, in words. */
  final String common;

  /** The platform of the first node, as conda names it. */
  final String firstPlatform;

  /** Each with its remedy. */
  public final List<String> faults = new ArrayList<>();

  /**
   * {@code solvedFor} is the glibc that the environment asks for; empty for the driver's. Its
   * {@code platform} is empty where there is no environment.
   */
  public NodeComparison(Replies.Machines machines, String solvedFor, String platform) {
    Map<String, String> driver = machines.driver;
    Map<String, String> first = machines.executors.isEmpty() ? driver : machines.executors.get(0);
    firstPlatform = Platforms.of(first.getOrDefault("architecture", ""));
    common =
        first.entrySet().stream()
            .map(
                fact ->
                    fact.getKey().matches("Python|R")
                        ? fact.getValue()
                        : fact.getKey() + " " + fact.getValue())
            .collect(joining(", "));
    String needed = solvedFor.isEmpty() ? driver.getOrDefault("glibc", "") : solvedFor;
    for (Map<String, String> node : machines.executors) {
      String architecture = node.getOrDefault("architecture", "");
      String glibc = node.getOrDefault("glibc", "");
      if (!platform.isEmpty() && !architecture.equals(Platforms.machine(platform))) {
        faults.add(otherCpu(architecture, platform, machines));
        continue;
      } else if (isOlder(glibc, needed)) {
        faults.add(
            "Nodes have glibc "
                + glibc
                + (solvedFor.isEmpty()
                    ? ", older than this machine's "
                    : ", older than the environment's ")
                + needed
                + ". Solve for them with glibc="
                + glibc
                + " on the env cell, or CONDA_OVERRIDE_GLIBC for all notebooks.");
      }
      for (String program : List.of("Python", "R")) {
        if (!Objects.equals(node.get(program), driver.get(program))) {
          faults.add(
              "The environment's "
                  + program
                  + " does not run on the nodes ("
                  + architecture
                  + ", glibc "
                  + glibc
                  + "): "
                  + node.getOrDefault(program, "it is missing")
                  + "\nIf it needs a newer glibc, put glibc="
                  + glibc
                  + " on the env cell. If it lacks a library, add that to the environment.");
        }
      }
    }
  }

  private static String otherCpu(String architecture, String platform, Replies.Machines machines) {
    String start = "Nodes are " + architecture + ", and the environment is for " + platform + ". ";
    String theirs = Platforms.of(architecture);
    return machines.executors.stream().map(node -> node.get("architecture")).distinct().count() > 1
        ? start
            + "Other nodes have another CPU. Keep executors on one kind with spark.yarn.executor.nodeLabelExpression, and name it with platform=."
        : start
            + "Put platform="
            + theirs
            + " on the env cell, or --platform "
            + theirs
            + " on the command line.";
  }

  private static boolean isOlder(String one, String other) {
    return (one + " " + other).matches("2\\.\\d+ 2\\.\\d+")
        && Integer.parseInt(one.substring(2)) < Integer.parseInt(other.substring(2));
  }
}
