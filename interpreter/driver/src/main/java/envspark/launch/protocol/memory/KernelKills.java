package envspark.launch.protocol.memory;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Counts the processes that Linux has killed for memory in this process's control group, or on the
 * machine if no group counts them. Such a kill looks like any other SIGKILL, but for this count.
 */
public final class KernelKills {
  private static final Pattern COUNT = Pattern.compile("(?m)^oom_kill (\\d+)");
  private static final Pattern NUMBER = Pattern.compile("^(\\d+)");
  private static final double MIB = 1 << 20;

  public static final KernelKills HERE = new KernelKills(Paths.get("/"));

  private final Path root;
  private final boolean isVersion1;
  private final Path mount;
  private final Path group;
  private final Path counter;

  KernelKills(Path root) {
    this.root = root;
    String groups = read(root.resolve("proc/self/cgroup"));
    Matcher old = Pattern.compile("(?m)^\\d+:(?:\\w+,)*memory(?:,\\w+)*:/([ -~]*)").matcher(groups);
    Matcher unified = Pattern.compile("(?m)^0::/([ -~]*)").matcher(groups);
    isVersion1 = old.find();
    mount = root.resolve(isVersion1 ? "sys/fs/cgroup/memory" : "sys/fs/cgroup");
    String events = isVersion1 ? "memory.oom_control" : "memory.events";
    Path own = mount.resolve(isVersion1 ? old.group(1) : unified.find() ? unified.group(1) : "");
    // A group may lack the memory controller, and Docker mounts a container's own group as the top.
    while (!own.equals(mount) && !Files.exists(own.resolve(events))) {
      own = own.resolve("..").normalize().startsWith(mount) ? own.resolve("..").normalize() : mount;
    }
    group = own;
    counter =
        COUNT.matcher(read(own.resolve(events))).find()
            ? own.resolve(events)
            : root.resolve("proc/vmstat");
  }

  public long count() {
    return (long) number(COUNT, counter);
  }

  /** Which memory has run out, as the end of a sentence. */
  public String exhausted() {
    double machine =
        number(Pattern.compile("MemTotal: +(\\d+)"), root.resolve("proc/meminfo")) / 1024;
    for (Path at = group; at != null && at.startsWith(mount); at = at.getParent()) {
      double limit =
          number(NUMBER, at.resolve(isVersion1 ? "memory.limit_in_bytes" : "memory.max"));
      double peak =
          number(NUMBER, at.resolve(isVersion1 ? "memory.max_usage_in_bytes" : "memory.peak"));
      // Kernels before 5.19 have no memory.peak.
      if (limit > 0 && limit / MIB < machine && (peak == 0 || peak > 0.9 * limit)) {
        return "its control group reached its memory limit of " + Sizes.text(limit / MIB);
      }
    }
    return "its machine, which has " + Sizes.text(machine) + ", ran out of memory";
  }

  private static double number(Pattern pattern, Path file) {
    Matcher found = pattern.matcher(read(file));
    return found.find() ? Double.parseDouble(found.group(1)) : 0;
  }

  private static String read(Path file) {
    try {
      return new String(Files.readAllBytes(file), ISO_8859_1);
    } catch (IOException absent) {
      return "";
    }
  }
}
