package envspark.driver.gateway;

import java.io.BufferedReader;
import java.io.IOException;

/**
 * A call with one more line first: the number of the cell that started the calling thread. The
 * worker's threads.py sends it.
 */
public final class PythonThreadCall extends PythonCall {
  public PythonThreadCall() {
    commandName = "envspark";
  }

  @Override
  String owner(BufferedReader reader) throws IOException {
    return reader.readLine();
  }
}
