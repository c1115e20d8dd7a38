package envspark.cli;

import envspark.packer.support.EnvsparkException;
import java.lang.reflect.Proxy;
import picocli.CommandLine;
import picocli.CommandLine.Option;

@CommandLine.Command(
    description = "Opens the pyspark shell on an environment.",
    customSynopsis = "envspark shell --env FILE [--r] [--code PATH] [spark-submit's options]",
    sortOptions = false)
final class ShellCommand extends SubmitCommand {
  @Option(names = "--r", description = "Open sparkR instead.")
  boolean r;

  @Override
  String program() {
    if (arguments.job().isPresent()) {
      throw new EnvsparkException(
          "The shell takes no job. Run " + arguments.job().get() + " with 'envspark submit'.");
    }
    return r ? "sparkR" : "pyspark";
  }

  /**
   * Ctrl-C belongs to the shell, and must not end this JVM, which holds its environment. A handler
   * that does nothing, because an ignored signal would stay ignored in the shell too.
   */
  @Override
  void beforeRun() {
    try {
      // By reflection, since javac's warning about sun.misc cannot be turned off.
      Class<?> signal = Class.forName("sun.misc.Signal");
      Class<?> handler = Class.forName("sun.misc.SignalHandler");
      Object nothing =
          Proxy.newProxyInstance(
              getClass().getClassLoader(),
              new Class<?>[] {handler},
              (proxy, method, values) -> null);
      signal
          .getMethod("handle", signal, handler)
          .invoke(null, signal.getConstructor(String.class).newInstance("INT"), nothing);
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("This JVM cannot handle signals", e);
    }
  }
}
