package envspark.cli;

import envspark.jupyter.Kernel;
import envspark.jupyter.PlainLanguage;
import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import picocli.CommandLine;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@CommandLine.Command(description = "Runs the Jupyter kernel.", hidden = true)
final class KernelCommand implements Callable<Integer> {
  @Parameters(paramLabel = "CONNECTION_FILE")
  Path connectionFile;

  @Option(names = "--language", description = "The language of plain cells.")
  PlainLanguage language = PlainLanguage.PYTHON;

  @Override
  public Integer call() throws IOException, InterruptedException {
    Kernel.run(connectionFile, language);
    return 0;
  }
}
