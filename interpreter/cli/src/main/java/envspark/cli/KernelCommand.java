package envspark.cli;

import envspark.jupyter.Kernel;
import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import picocli.CommandLine;
import picocli.CommandLine.Parameters;

@CommandLine.Command(description = "Runs the Jupyter kernel.", hidden = true)
final class KernelCommand implements Callable<Integer> {
  @Parameters(paramLabel = "CONNECTION_FILE")
  Path connectionFile;

  @Override
  public Integer call() throws IOException, InterruptedException {
    Kernel.run(connectionFile);
    return 0;
  }
}
