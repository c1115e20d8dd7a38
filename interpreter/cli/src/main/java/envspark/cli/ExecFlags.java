package envspark.cli;

import envspark.launch.SubmitArguments;
import envspark.launch.workspace.Workspace;
import envspark.packer.support.EnvsparkException;
import envspark.packer.support.Progress;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import picocli.CommandLine;

/** The flags of {@code exec}, which {@code attach} reads again when the command starts Spark. */
final class ExecFlags {
  @CommandLine.Mixin EnvironmentArguments environment = new EnvironmentArguments();

  @CommandLine.Option(
      names = {"--conf", "-c"},
      paramLabel = "K=V",
      order = 20,
      description = "A Spark setting. The program's own settings win. Can be repeated.")
  List<String> conf = new ArrayList<>();

  static ExecFlags parse(List<String> words) {
    ExecFlags flags = new ExecFlags();
    new CommandLine(flags).setExpandAtFiles(false).parseArgs(words.toArray(String[]::new));
    return flags;
  }

  /** Words that {@link #parse} reads as these flags, from any folder. */
  List<String> words() {
    List<String> words = new ArrayList<>(environment.absoluteFlags());
    conf.forEach(setting -> words.add("--conf=" + setting));
    return words;
  }

  Map<String, String> settings() throws IOException {
    List<String> words = new ArrayList<>();
    conf.forEach(setting -> words.addAll(List.of("--conf", setting)));
    return new SubmitArguments(words, Map.of()).settings();
  }

  Workspace open(Progress progress) throws IOException, InterruptedException {
    environment.requireOne();
    Path file = Path.of(environment.file == null ? "" : environment.file);
    if (Files.exists(file) && !Files.isRegularFile(file) && !Files.isDirectory(file)) {
      throw new EnvsparkException(
          file + " is not a regular file, and it is read again when Spark starts. Save it as one.");
    }
    return Workspace.open(environment.choice(), false, settings(), System.getenv(), progress);
  }
}
