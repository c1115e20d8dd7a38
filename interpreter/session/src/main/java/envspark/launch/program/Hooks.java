package envspark.launch.program;

import envspark.launch.RSupport;
import envspark.launch.process.Payload;
import envspark.launch.workspace.Workspace;
import envspark.packer.support.Command;
import envspark.packer.support.EnvsparkException;
import envspark.packer.support.EnvsparkVariables;
import envspark.packer.support.Folders;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.commons.compress.archivers.examples.Expander;
import org.apache.commons.compress.archivers.zip.ZipFile;

/**
 * The code that runs inside a program's Python and R. It waits until the program loads pyspark,
 * SparkR or sparklyr, and then has their own ways of starting Spark lead to {@link ProgramSpark}.
 */
public final class Hooks {
  private static final String R_PACKAGE = "envspark";
  private static final String R_DEFAULTS = "R_DEFAULT_PACKAGES";

  private Hooks() {}

  /** Writes them into the {@code folder}, and adds to the program's {@code variables}. */
  public static void write(Workspace workspace, Path folder, Map<String, String> variables)
      throws IOException, InterruptedException {
    Path prefix = workspace.environment().prefix();
    if (RSupport.isIn(prefix)) {
      prepend(variables, "R_LIBS", installForR(prefix, folder, variables));
      String others = variables.getOrDefault(R_DEFAULTS, "");
      variables.put(
          R_DEFAULTS,
          R_PACKAGE
              + (others.isEmpty()
                  ? ",datasets,utils,grDevices,graphics,stats,methods"
                  : others.equals("NULL") ? "" : "," + others));
    }
    prepend(variables, "PYTHONPATH", writeForPython(workspace, folder));
    variables.put(EnvsparkVariables.Internal.PROGRAM, folder.toString());
  }

  private static void prepend(Map<String, String> variables, String name, Path first) {
    variables.merge(
        name, first.toString(), (rest, ours) -> rest.isEmpty() ? ours : ours + ":" + rest);
  }

  private static Path writeForPython(Workspace workspace, Path folder) throws IOException {
    Path modules = folder.resolve("python");
    // Editors complete from folders only, and Python can keep no bytecode in a zip.
    for (Path zip : workspace.spark().pythonPath()) {
      try (ZipFile archive = ZipFile.builder().setPath(zip).get()) {
        new Expander().expand(archive, modules);
      }
    }
    Payload.copyAll("python/envspark_worker", folder);
    Payload.copy("python/envspark_compat.py", folder);
    Payload.copy("python/envspark_program.py", folder);
    Payload.copy("python/program_site.py", modules, "sitecustomize.py");
    return modules;
  }

  /**
   * A default package is the one thing that every R loads. {@code Rscript --vanilla} and callr's
   * child processes read no profile.
   */
  private static Path installForR(Path prefix, Path folder, Map<String, String> variables)
      throws IOException, InterruptedException {
    Path source = folder.resolve("r-source");
    Payload.copyAll("r", source);
    Files.move(source.resolve("r"), source.resolve("inst"));
    Payload.copy("r/program_package.R", source, "R/hooks.R");
    Files.writeString(source.resolve("NAMESPACE"), "");
    Files.writeString(
        source.resolve("DESCRIPTION"),
        "Package: " + R_PACKAGE + "\nVersion: 1.0\nTitle: Starts Spark on This Environment\n");
    Path library = Files.createDirectories(folder.resolve("r"));
    Command.Result result =
        new Command(
                List.of(
                    prefix.resolve("bin/R").toString(),
                    "--vanilla",
                    "CMD",
                    "INSTALL",
                    "--no-docs",
                    "--no-test-load",
                    "--no-byte-compile",
                    "--no-staged-install",
                    "--library=r",
                    "r-source"),
                variables)
            .in(folder)
            .run();
    if (result.exit != 0) {
      throw new EnvsparkException(
          "The environment's R does not work. Check its r-base.\n" + result.tail());
    }
    Folders.delete(source);
    return library;
  }
}
