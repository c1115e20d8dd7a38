package envspark.compat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/**
 * Prints what the Spark on the class path lacks of all that the driver's classes use, and so
 * nothing for a Spark that fits. The e2e module's ContractIT runs this on each Spark.
 */
public final class Contract {
  private Contract() {}

  /** The argument is the folder of the driver's classes. */
  public static void main(String[] arguments) throws Exception {
    Capability.describeAll().stream()
        .filter(capability -> !capability.available)
        .forEach(capability -> System.out.println("cannot " + capability.name));
    Path root = Path.of(arguments[0]);
    List<String> names;
    try (Stream<Path> files = Files.walk(root)) {
      names =
          files
              .map(file -> root.relativize(file).toString().replace('/', '.'))
              .filter(name -> name.endsWith(".class") && !name.contains("package-info"))
              .map(name -> name.replaceFirst("\\.class$", ""))
              .toList();
    }
    Linkage linkage = new Linkage("envspark.compat.");
    for (String name : names) {
      try {
        linkage.check(name);
      } catch (ReflectiveOperationException | LinkageError e) {
        System.out.println(name + ": " + e);
      }
    }
    System.out.println("checked " + names.size() + " classes");
  }
}
