package envspark.driver.deaths;

import envspark.launch.protocol.memory.MemoryAdvice;
import envspark.launch.protocol.memory.Sizes;
import java.util.function.LongSupplier;
import java.util.function.UnaryOperator;

/** The memory that an application's processes have, in MiB, and how to ask for more. */
final class Limits {
  private static final double LEAST_OVERHEAD = 384;

  final boolean isLocal;

  /** Gives the empty text for one that is not set. */
  private final UnaryOperator<String> settings;

  /** Gives 0 if YARN's largest container is not known. */
  private final LongSupplier largest;

  Limits(boolean isLocal, UnaryOperator<String> settings, LongSupplier largest) {
    this.isLocal = isLocal;
    this.settings = settings;
    this.largest = largest;
  }

  String setting(String name) {
    return settings.apply("spark." + name);
  }

  private double size(String name, double otherwise) {
    double size = Sizes.parse(setting(name));
    return size > 0 ? size : otherwise;
  }

  double driverHeap() {
    double most = (double) (Runtime.getRuntime().maxMemory() >> 20);
    return size("driver.memory", (double) Sizes.roundUp(most));
  }

  double heap() {
    return size("executor.memory", 1024);
  }

  double python() {
    return size("executor.pyspark.memory", 0);
  }

  double cores() {
    return size("executor.cores", 1);
  }

  double overhead() {
    return overheadFor(heap());
  }

  private double overheadFor(double heap) {
    return size(
        "executor.memoryOverhead",
        Math.max(
            size("executor.minMemoryOverhead", LEAST_OVERHEAD),
            heap * size("executor.memoryOverheadFactor", 0.1)));
  }

  double container() {
    boolean offHeap = Boolean.parseBoolean(setting("memory.offHeap.enabled"));
    return heap() + overhead() + python() + (offHeap ? offHeap() : 0);
  }

  /** Unlike the others, this setting is in bytes if it has no unit. */
  private double offHeap() {
    return Sizes.parse(setting("memory.offHeap.size").replaceFirst("\\d$", "$0b"));
  }

  String moreHeap() {
    double cost = 1 + (overheadFor(2 * heap()) - overhead()) / heap();
    return more("memory", heap(), 2 * heap(), cost);
  }

  String moreOverhead(double wanted, String... others) {
    return more("memoryOverhead", overhead(), Math.max(2 * overhead(), wanted), 1, others);
  }

  String morePython(double wanted) {
    return more("pyspark.memory", python(), Math.max(2 * python(), wanted), 1);
  }

  /** Each MiB of the setting adds {@code cost} to the container. */
  private String more(String name, double now, double wanted, double cost, String... others) {
    long value = Sizes.roundUp(wanted);
    long most = isLocal ? 0 : largest.getAsLong();
    if (most > 0 && container() + (value - now) * cost > most) {
      value = (long) (now + (most - container()) / cost) / 128 * 128;
      if (value <= now) {
        return "YARN's largest container, of "
            + Sizes.text((double) most)
            + ", has no room for a larger spark.executor."
            + name
            + ". Give each task less data, as with repartition"
            + (cores() > 1
                ? ", or run fewer at once.\n" + MemoryAdvice.set("spark.executor.cores 1")
                : ".");
      }
    }
    return MemoryAdvice.set("spark.executor." + name + " " + Sizes.setting(value))
        + (others.length == 0 ? "" : "\n  " + String.join("\n  ", others));
  }
}
