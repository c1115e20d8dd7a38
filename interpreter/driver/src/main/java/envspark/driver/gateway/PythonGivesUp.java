package envspark.driver.gateway;

import java.io.BufferedReader;
import java.io.BufferedWriter;
import java.io.IOException;
import py4j.commands.AbstractCommand;

/**
 * Takes the place of the command that py4j sends at a KeyboardInterrupt, and does nothing. py4j's
 * own closes every connection of the server. Other threads then send their calls again, which would
 * append the same rows twice, and the next call fails if it is just connecting.
 */
public final class PythonGivesUp extends AbstractCommand {
  /** An address and two ports. */
  private static final int ARGUMENTS = 3;

  public PythonGivesUp() {
    commandName = "z";
  }

  @Override
  public void execute(String name, BufferedReader reader, BufferedWriter writer)
      throws IOException {
    for (int line = 0; line < ARGUMENTS; line++) {
      reader.readLine();
    }
  }
}
