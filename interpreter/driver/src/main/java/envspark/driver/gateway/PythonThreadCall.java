package envspark.driver.gateway;

import envspark.driver.cells.Cells;
import envspark.launch.protocol.Client;
import java.io.BufferedReader;
import java.io.BufferedWriter;
import java.io.Closeable;
import java.io.IOException;
import py4j.commands.CallCommand;

/**
 * py4j's command for calling a method, with one more line first: the number of the cell that
 * started the calling thread. The worker's threads.py sends it.
 */
public final class PythonThreadCall extends CallCommand {
  public PythonThreadCall() {
    commandName = "envspark";
  }

  @Override
  public void execute(String name, BufferedReader reader, BufferedWriter writer)
      throws IOException {
    try (Closeable unused = Cells.OF_THIS_JVM.enter(Client.PYSPARK.name(), reader.readLine())) {
      super.execute(name, reader, writer);
    }
  }
}
