package envspark.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import envspark.packer.support.EnvsparkException;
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

  private static final int INTERRUPTED = 130;
  private static final long MOST_CLEAN_UP_MILLIS = 40_000;

  private Envspark() {}

  public static void main(String[] arguments) {
    CountDownLatch done = new CountDownLatch(1);
    Thread main = Thread.currentThread();
    Runtime.getRuntime().addShutdownHook(new Thread(() -> windDown(main, done)));
    int status;
    try {
      CommandLine line = commandLine(arguments);
      status = line.execute(withoutSparks(line, arguments));
    } catch (EnvsparkException e) {
      ERR.println("envspark: " + e.getMessage());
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

  /** spark-submit's arguments follow rules of their own, so picocli never sees them. */
  private static String[] withoutSparks(CommandLine line, String[] arguments) {
    CommandLine named = arguments.length == 0 ? null : line.getSubcommands().get(arguments[0]);
    if (named == null || !(named.getCommand() instanceof SubmitCommand)) {
      return arguments;
    }
    List<String> ours =
        named
            .<SubmitCommand>getCommand()
            .takeSparks(
                Arrays.asList(arguments).subList(1, arguments.length), named.getCommandSpec());
    return Stream.concat(Stream.of(arguments[0]), ours.stream()).toArray(String[]::new);
  }

  private static CommandLine commandLine(String[] arguments) {
    Map<String, Supplier<Object>> commands = new LinkedHashMap<>();
    commands.put("run", RunCommand::new);
    commands.put("pack", PackCommand::new);
    commands.put("lock", LockCommand::new);
    commands.put("submit", SubmitCommand::new);
    commands.put("shell", ShellCommand::new);
    commands.put("cache", CacheCommand::new);
    commands.put("doctor", DoctorCommand::new);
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
