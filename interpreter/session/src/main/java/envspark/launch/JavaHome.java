package envspark.launch;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import envspark.packer.support.Command;
import envspark.packer.support.EnvsparkException;
import envspark.packer.support.Folders;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A Java that is installed on this machine. */
public final class JavaHome {
  private static final List<String> USUAL_PARENTS =
      List.of("/usr/lib/jvm", "/usr/java", "/usr/jdk64", "/opt/java");
  private static final Pattern VERSION = Pattern.compile("(?m)^JAVA_VERSION=\"(?:1\\.)?(\\d+)");

  /** From Java 23 on, a Hadoop that is not made for it cannot tell who its user is. */
  private static final int NEWEST_FOR_HADOOP = 22;

  public final Path folder;

  /** Empty where it does not say, as when it is a script. */
  public final OptionalInt version;

  private JavaHome(Path folder, OptionalInt version) {
    this.folder = folder;
    this.version = version;
  }

  /** The Java that these variables name if this Spark supports it, or else another that it does. */
  public static JavaHome forSpark(Map<String, String> variables, SparkHome spark)
      throws IOException {
    int oldest = spark.isAtLeast(4, 0) ? 17 : 8;
    int newest = spark.isAtLeast(4, 2) ? 25 : spark.isAtLeast(4, 0) ? 21 : 17;
    return choose(variables, oldest, newest, "Spark " + spark.version);
  }

  /**
   * The Java that these variables name if it is from {@code oldest} to {@code newest}, or else
   * another that is. {@code user} says in an error who needs it.
   */
  public static JavaHome choose(Map<String, String> variables, int oldest, int newest, String user)
      throws IOException {
    List<Path> others = new ArrayList<>(List.of(Path.of(System.getProperty("java.home"))));
    for (String parent : USUAL_PARENTS) {
      others.addAll(Folders.list(Path.of(parent)));
    }
    return choose(named(variables).orElse(others.get(0)), others, oldest, newest, user);
  }

  static JavaHome choose(Path named, List<Path> others, int oldest, int newest, String user)
      throws IOException {
    Optional<JavaHome> first = at(named);
    if (first.filter(java -> java.version.isEmpty() || java.isWithin(oldest, newest)).isPresent()) {
      return first.orElseThrow();
    }
    for (Path folder : others) {
      Optional<JavaHome> other = at(folder).filter(java -> java.isWithin(oldest, newest));
      if (other.isPresent()) {
        return other.get();
      }
    }
    // Most of Spark runs on a somewhat newer Java than it is made for.
    return first
        .filter(java -> java.isWithin(oldest, NEWEST_FOR_HADOOP))
        .orElseThrow(
            () ->
                new EnvsparkException(
                    user
                        + " needs Java "
                        + oldest
                        + " to "
                        + newest
                        + ", and "
                        + named
                        + first
                            .map(java -> " is Java " + java.version.orElseThrow())
                            .orElse(" has no bin/java")
                        + ". Install Java 17, or set JAVA_HOME to it."));
  }

  private static Optional<Path> named(Map<String, String> variables) throws IOException {
    String home = variables.getOrDefault("JAVA_HOME", "");
    if (!home.isEmpty()) {
      return Optional.of(Path.of(home).toAbsolutePath());
    }
    Optional<Path> program = Command.find("java", variables);
    if (program.isEmpty()) {
      return Optional.empty();
    }
    // A version manager's stand-in on the PATH lies in no Java.
    Optional<JavaHome> around = at(program.get().toRealPath().resolve("../..").normalize());
    return around.filter(java -> java.version.isPresent()).map(java -> java.folder);
  }

  private static Optional<JavaHome> at(Path folder) throws IOException {
    if (!Files.isExecutable(folder.resolve("bin/java"))) {
      return Optional.empty();
    }
    // Java 8 keeps its runtime in a subfolder of the JDK.
    Path release =
        folder.endsWith("jre") && !Files.exists(folder.resolve("release"))
            ? folder.resolveSibling("release")
            : folder.resolve("release");
    Matcher version =
        VERSION.matcher(Files.isReadable(release) ? Files.readString(release, ISO_8859_1) : "");
    return Optional.of(
        new JavaHome(
            folder,
            version.find()
                ? OptionalInt.of(Integer.parseInt(version.group(1)))
                : OptionalInt.empty()));
  }

  private boolean isWithin(int oldest, int newest) {
    return version.stream().anyMatch(number -> oldest <= number && number <= newest);
  }

  public String describe() {
    return (version.isPresent() ? version.getAsInt() + " in " : "") + folder;
  }
}
