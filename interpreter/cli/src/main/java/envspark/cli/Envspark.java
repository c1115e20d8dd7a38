package envspark.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import envspark.packer.support.EnvsparkException;
import envspark.packer.support.Traces;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.InterruptedIOException;
import java.io.PrintStream;
import java.nio.channels.ClosedByInterruptException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.Stream;
import picocli.CommandLine;

/** The command's entry point. */
@CommandLine.Command(
    name = "envspark",
    description = "Runs Spark on YARN from a notebook's own conda environment.",
    mixinStandardHelpOptions = true,
    scope = CommandLine.ScopeType.INHERIT,
    versionProvider = Envspark.Version.class)
public final class Envspark {
  static final PrintStream OUT =
      new PrintStream(new FileOutputStream(FileDescriptor.out), true, UTF_8);
  static final PrintStream ERR =
      new PrintStream(new FileOutputStream(FileDescriptor.err), true, UTF_8);

  static final int INTERRUPTED = 130;
  private static final long MOST_CLEAN_UP_MILLIS = 40_000;

  private Envspark() {}

  @CommandLine.Option(
      names = "--verbose",
      scope = CommandLine.ScopeType.INHERIT,
      description = "Print the stack trace of a failure.")
  void verbose(boolean on) {
    if (on) {
      Traces.keepWith(
          (trace, unexpected) -> {
            ERR.print(trace);
            return "";
          });
    }
  }

  public static void main(String[] arguments) {
    CountDownLatch done = new CountDownLatch(1);
    Thread main = Thread.currentThread();
    Runtime.getRuntime().addShutdownHook(new Thread(() -> windDown(main, done)));
    Traces.keepWith((trace, unexpected) -> "Run the command again with --verbose for the trace.");
    int status;
    try {
      CommandLine line = commandLine(arguments);
      status = line.execute(forPicocli(line, arguments));
    } catch (EnvsparkException e) {
      ERR.println("envspark: " + EnvsparkException.explain(e));
      status = 1;
    } finally {
      done.countDown();
    }
    System.exit(status);
  }

  /** Ctrl-C and SIGTERM reach the command as an interrupt, so it cleans up as after a failure. */
  private static void windDown(Thread main, CountDownLatch done) {
    try {
      for (long waited = 0; done.getCount() > 0 && waited < MOST_CLEAN_UP_MILLIS; waited += 2500) {
        main.interrupt();
        done.await(2500, TimeUnit.MILLISECONDS);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  /** Leaves out spark-submit's arguments, which follow rules of their own, and adds exec's. */
  private static String[] forPicocli(CommandLine line, String[] arguments) {
    int name = nameAt(arguments);
    CommandLine named =
        name == arguments.length ? null : line.getSubcommands().get(arguments[name]);
    if (named != null && named.getCommand() instanceof ExecCommand) {
      named.setStopAtPositional(true);
      return ExecCommand.withPipedFlags(arguments, name);
    } else if (named == null || !(named.getCommand() instanceof SubmitCommand)) {
      return arguments;
    }
    List<String> ours =
        named
            .<SubmitCommand>getCommand()
            .takeSparks(
                Arrays.asList(arguments).subList(name + 1, arguments.length),
                named.getCommandSpec());
    return Stream.concat(Arrays.stream(arguments, 0, name + 1), ours.stream())
        .toArray(String[]::new);
  }

  /** Where the command's name is, or would be. */
  private static int nameAt(String[] arguments) {
    return arguments.length > 0 && arguments[0].equals("--verbose") ? 1 : 0;
  }

  private static CommandLine commandLine(String[] arguments) {
    Map<String, Supplier<Object>> commands = new LinkedHashMap<>();
    commands.put("run", RunCommand::new);
    commands.put("convert", ConvertCommand::new);
    commands.put("pack", PackCommand::new);
    commands.put("lock", LockCommand::new);
    commands.put("submit", SubmitCommand::new);
    commands.put("shell", ShellCommand::new);
    commands.put("exec", ExecCommand::new);
    commands.put("attach", AttachCommand::new);
    commands.put("link", LinkCommand::new);
    commands.put("cache", CacheCommand::new);
    commands.put("doctor", DoctorCommand::new);
    commands.put("logs", LogsCommand::new);
    commands.put("kernel", KernelCommand::new);
    commands.put("install", InstallCommand::new);
    commands.put("sandbox", SandboxCommand::new);
    // Reading each command's annotations takes time, so only the one that was named is read.
    if (arguments.length > 0 && commands.containsKey(arguments[0])) {
      commands.keySet().retainAll(Set.of(arguments[0]));
    }
    CommandLine line = new CommandLine(new Envspark());
    commands.forEach((name, command) -> line.addSubcommand(name, command.get()));
    return line.setExpandAtFiles(false)
        .setExecutionExceptionHandler(
            (failure, command, parsed) -> {
              if (failure instanceof InterruptedException
                  || failure instanceof InterruptedIOException
                  || failure instanceof ClosedByInterruptException) {
                return INTERRUPTED;
              }
              ERR.println("envspark: " + EnvsparkException.explain(failure));
              return 1;
            });
  }

  /** The installed folder, with {@code bin}, {@code lib}, {@code zeppelin} and {@code sandbox}. */
  static Path home() {
    return Path.of(System.getProperty("envspark.home"));
  }

  static final class Version implements CommandLine.IVersionProvider {
    @Override
    public String[] getVersion() {
      return new String[] {"envspark " + Envspark.class.getPackage().getImplementationVersion()};
    }
  }
}
