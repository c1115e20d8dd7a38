package envspark.cli;

import envspark.launch.cluster.ShippedJava;
import envspark.launch.protocol.CtrlC;
import envspark.packer.cache.Cache;
import envspark.packer.support.EnvsparkException;
import envspark.packer.support.Folders;
import envspark.packer.support.NearMatch;
import envspark.packer.support.Tasks;
import envspark.packer.support.UserFiles;
import envspark.session.Session;
import envspark.session.api.Cell;
import envspark.session.api.Host;
import envspark.zeppelin.Paragraphs;
import java.io.Closeable;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.Stack;
import java.util.TreeSet;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@CommandLine.Command(
    description = "Runs a notebook headless, and stops at the first failure.",
    sortOptions = false)
final class RunCommand implements Callable<Integer> {
  @Parameters(paramLabel = "NOTEBOOK", description = "A .zpln, note.json or .ipynb file.")
  Path file;

  @Option(
      names = {"-p", "--parameter"},
      arity = "2",
      paramLabel = "NAME VALUE",
      hideParamSyntax = true,
      parameterConsumer = Pair.class,
      description = "A value for a form, or for a variable of the cell tagged 'parameters'.")
  Map<String, String> parameters = new LinkedHashMap<>();

  @Option(
      names = "--conf",
      paramLabel = "NAME=VALUE",
      description = "A setting, which overrides the notebook's own.")
  Map<String, String> settings = new HashMap<>();

  @Option(
      names = {"-o", "--output"},
      paramLabel = "OUT",
      description =
          "Write the notebook with its results here, also if a cell fails. A name that ends with .html gets one page.")
  @Nullable Path output;

  @Option(
      names = "--sandbox",
      description = "Run on HDFS and YARN started on this machine for the purpose.")
  boolean sandbox;

  @CommandLine.Mixin EnvironmentArguments environment = new EnvironmentArguments();

  private volatile boolean cancelled;

  /** The env cell that is yet to run, for a notebook that has none. */
  private Optional<Cell> pendingEnvironment = Optional.empty();

  /** Present where the output is a page, and not the notebook itself. */
  private Optional<Report> report = Optional.empty();

  @Override
  public Integer call() throws IOException, InterruptedException {
    Notebook notebook = Notebook.read(file);
    notebook.overridden = settings.keySet();
    Set<String> names =
        new TreeSet<>(parameters.isEmpty() ? Set.of() : notebook.inject(parameters));
    List<Notebook.Step> steps = notebook.steps();
    if (!parameters.isEmpty()) {
      steps.forEach(step -> names.addAll(Forms.namesIn(step)));
      refuseUnknown(names);
    }
    pendingEnvironment = environment.cellFor(notebook);
    if (output != null) {
      UserFiles.checkWritable(output);
      if (OutputFormat.of(output, notebook) == OutputFormat.REPORT) {
        report = Optional.of(new Report(notebook));
      }
    }
    notebook.clearResults();
    try (TerminalProgress progress = new TerminalProgress()) {
      notebook.notices().forEach(progress::status);
      if (!sandbox) {
        return run(notebook, steps, System.getenv(), progress);
      }
      Map<String, String> variables = new HashMap<>(System.getenv());
      try (Cache.Scratch folder = Cache.open(variables).scratch();
          Sandbox cluster = Sandbox.start(folder.folder, true, 1, progress)) {
        variables.putAll(cluster.clientVariables());
        variables.putAll(Sandbox.APART);
        return run(notebook, steps, variables, progress);
      }
    }
  }

  private void refuseUnknown(Set<String> names) {
    for (String name : parameters.keySet()) {
      if (!names.contains(name)) {
        throw new EnvsparkException(
            file
                + " has no parameter '"
                + name
                + "'. "
                + (names.isEmpty()
                    ? "Give it a form, or a cell with the tag 'parameters' that sets the default."
                    : NearMatch.advice(name, names)));
      }
    }
  }

  private int run(
      Notebook notebook,
      List<Notebook.Step> steps,
      Map<String, String> variables,
      TerminalProgress progress)
      throws IOException {
    Host host =
        Host.builder(Host.Kind.TERMINAL, file.getFileName().toString(), Folders.parent(file))
            .variables(variables)
            // The sandbox's nodes have this machine's Java.
            .settings(sandbox ? Map.of(ShippedJava.SETTING, "false") : Map.of())
            .overrides(settings)
            .build();
    // A program that reads the notebook from stdout must get nothing else there.
    PrintStream results =
        output != null && UserFiles.isStandardOutput(output) ? Envspark.ERR : Envspark.OUT;
    try (Session session = new Session(host);
        // Before the application is stopped, which a scheduler that has sent SIGTERM may not wait
        // for.
        Closeable unused = () -> save(notebook)) {
      // Each Ctrl-C is one cancel, as in a notebook, so the first lets an overwrite finish.
      Thread main = Thread.currentThread();
      CtrlC.handleWith(
          () -> {
            cancelled = true;
            main.interrupt();
          });
      boolean succeeded = true;
      for (int next = 0; succeeded && !cancelled && next < steps.size(); next++) {
        Notebook.Step step = steps.get(next);
        Transcript transcript = new Transcript(output != null);
        for (Cell cell : step.cells) {
          succeeded =
              succeeded
                  && useEnvironmentBefore(
                      cell, session, new TerminalOutput(results, progress, Forms.NONE, transcript))
                  && run(
                      session,
                      environment.over(cell, notebook),
                      new TerminalOutput(
                          results, progress, new Forms(step.forms, parameters), transcript));
        }
        Set<String> forSql = new TreeSet<>(notebook.parametersSetBy(step));
        forSql.removeIf(name -> steps.stream().noneMatch(other -> hasSqlForm(other, name)));
        if (succeeded && !forSql.isEmpty()) {
          succeeded =
              session.keepParameters(
                  step.cells.get(0).kind(),
                  forSql,
                  new TerminalOutput(results, progress, Forms.NONE, transcript));
        }
        notebook.record(step, transcript, succeeded);
        report.ifPresent(page -> page.record(step, transcript));
      }
      succeeded &=
          session.finishWrites(
              new TerminalOutput(results, progress, Forms.NONE, new Transcript(false)));
      if (succeeded && !cancelled) {
        report.ifPresent(Report::markSucceeded);
      }
      return cancelled ? Envspark.INTERRUPTED : succeeded ? 0 : 1;
    }
  }

  /** It comes after the settings at the notebook's top, so that Spark starts with them. */
  private boolean useEnvironmentBefore(Cell next, Session session, TerminalOutput shown) {
    if (pendingEnvironment.isEmpty() || (next.kind() == Cell.Kind.SESSION && !next.isCommand())) {
      return true;
    }
    Cell cell = pendingEnvironment.get();
    pendingEnvironment = Optional.empty();
    boolean succeeded = session.run(cell, shown);
    shown.forgetLock(); // The notebook has no env cell that could keep it.
    return succeeded;
  }

  /** By its text alone, since SQL may also stand within Python. */
  private static boolean hasSqlForm(Notebook.Step step, String name) {
    return step.cells.stream().anyMatch(cell -> cell.body().contains("${" + name + "}"));
  }

  private static boolean run(Session session, Cell cell, TerminalOutput shown) {
    String saveAs = cell.options().get("saveAs");
    boolean succeeded = session.run(Paragraphs.forSession(cell), saveAs, shown);
    Optional.ofNullable(saveAs)
        .filter(unused -> succeeded)
        .ifPresent(name -> shown.onlyTable().ifPresent(table -> session.share(name, table)));
    return succeeded;
  }

  private void save(Notebook notebook) throws IOException {
    Path target = output;
    if (target != null) { // On a thread that no signal's interrupt reaches.
      Tasks.awaitUninterruptibly(
          Tasks.start(
              "save",
              () -> {
                if (report.isPresent()) {
                  report.get().write(target);
                } else {
                  notebook.write(target);
                }
                return target;
              }));
    }
  }

  /** Takes the next two words whatever they look like, since a value may start with a dash. */
  static final class Pair implements CommandLine.IParameterConsumer {
    @Override
    @SuppressWarnings("JdkObsolete") // picocli's interface takes a Stack.
    public void consumeParameters(
        Stack<String> arguments,
        CommandLine.Model.ArgSpec option,
        CommandLine.Model.CommandSpec command) {
      if (arguments.size() < 2) {
        throw new CommandLine.ParameterException(
            command.commandLine(), "-p needs a name and a value, as in -p day 2027-01-01.");
      }
      ((RunCommand) command.userObject()).parameters.put(arguments.pop(), arguments.pop());
    }
  }
}
