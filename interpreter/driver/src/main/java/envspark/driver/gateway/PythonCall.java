package envspark.driver.gateway;

import envspark.driver.cells.Cells;
import envspark.launch.protocol.Client;
import java.io.BufferedReader;
import java.io.BufferedWriter;
import java.io.Closeable;
import java.io.IOException;
import java.io.StringWriter;
import org.jspecify.annotations.Nullable;
import py4j.commands.CallCommand;

/** Takes the place of py4j's command for calling a method, to count each as its cell's work. */
public class PythonCall extends CallCommand {
  @Override
  public final void execute(String name, BufferedReader reader, BufferedWriter writer)
      throws IOException {
    // Python must get the answer only after the call is closed, since a cancel may delay that.
    StringWriter answer = new StringWriter();
    try (Closeable unused = Cells.OF_THIS_JVM.enter(Client.PYSPARK.name(), owner(reader))) {
      super.execute(name, reader, new BufferedWriter(answer, 256));
    }
    writer.write(answer.toString());
    writer.flush();
  }

  /** The cell that the call is for. Null stands for the running one. */
  @Nullable String owner(BufferedReader reader) throws IOException {
    return null;
  }
}
