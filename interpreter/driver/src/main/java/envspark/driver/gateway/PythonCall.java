package envspark.driver.gateway;

import envspark.driver.cells.Cells;
import envspark.launch.protocol.Client;
import java.io.BufferedReader;
import java.io.BufferedWriter;
import java.io.Closeable;
import java.io.IOException;
import java.io.StringWriter;
import py4j.commands.CallCommand;

/** Takes the place of py4j's command for calling a method, so that each call is its cell's work. */
public final class PythonCall extends CallCommand {
  @Override
  public void execute(String name, BufferedReader reader, BufferedWriter writer)
      throws IOException {
    // Python gets the answer only once the call is closed, which may hold it back.
    StringWriter answer = new StringWriter();
    try (Closeable unused = Cells.enter(Client.PYSPARK.name())) {
      super.execute(name, reader, new BufferedWriter(answer, 256));
    }
    writer.write(answer.toString());
    writer.flush();
  }
}
