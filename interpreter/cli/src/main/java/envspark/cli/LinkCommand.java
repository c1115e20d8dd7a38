package envspark.cli;

import envspark.packer.cache.Cache;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import picocli.CommandLine;
import picocli.CommandLine.Parameters;

@CommandLine.Command(
    description = "Writes a python, an R and an Rscript that an editor can use as its interpreter.",
    customSynopsis = "envspark link --env FILE [--code PATH] [--conf K=V]... DIR",
    sortOptions = false)
final class LinkCommand implements Callable<Integer> {
  @CommandLine.Mixin ExecFlags flags = new ExecFlags();

  @Parameters(paramLabel = "DIR", description = "The folder to write, such as .envspark.")
  Path folder = Path.of("");

  @Override
  public Integer call() throws IOException, InterruptedException {
    flags.environment.requireOne();
    LinkFolder link = new LinkFolder(folder);
    link.check();
    Path envspark = Envspark.home().resolve("bin/envspark");

    // Building now reports bad input before anything is written. It also spares the editor's first
    // call, which has only seconds.
    List<String> trial = new ArrayList<>(List.of("/bin/bash", envspark.toString(), "exec"));
    trial.addAll(flags.words());
    trial.addAll(List.of("--", "/bin/bash", "-c", ":"));
    int status = run(trial);
    if (status != 0) {
      return status;
    }

    flags.environment.flags.given.remove("update");
    Map<String, String> variables = System.getenv();
    List<String> notes =
        link.write(
            envspark,
            flags.words(),
            SavedVariables.script(variables, Cache.open(variables).root()));
    status = run(link.prepareCommand());
    if (status == 0) {
      notes.forEach(note -> Envspark.ERR.println("envspark: " + note));
      Envspark.ERR.println(
          "envspark: wrote python, R and Rscript in "
              + link.bin()
              + ". Choose one as the editor's interpreter.");
    }
    return status;
  }

  private static int run(List<String> command) throws IOException, InterruptedException {
    Process process = new ProcessBuilder(command).inheritIO().start();
    try {
      return process.waitFor();
    } finally {
      process.destroy();
    }
  }
}
