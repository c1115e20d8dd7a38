package envspark.cli;

import envspark.packer.Environments;
import envspark.packer.Source;
import envspark.packer.format.Definition;
import envspark.packer.format.Text;
import envspark.packer.solve.Resolution;
import envspark.packer.support.Folders;
import envspark.packer.support.LocalPaths;
import envspark.packer.support.Progress;
import envspark.packer.support.UserFiles;
import envspark.session.api.Cell;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@CommandLine.Command(
    description = "Prints an environment file's lock as an @EXPLICIT list.",
    sortOptions = false)
final class LockCommand implements Callable<Integer> {
  @Parameters(
      paramLabel = "FILE",
      description = "An environment file, a notebook, or a lock in any format.")
  String file;

  @Option(
      names = {"-o", "--output"},
      paramLabel = "OUT",
      description = "Write the lock to this file.")
  @Nullable Path output;

  @CommandLine.Mixin EnvironmentFlags flags = new EnvironmentFlags();

  @Override
  public Integer call() throws IOException, InterruptedException {
    try (TerminalProgress progress = new TerminalProgress()) {
      Environments environments = new Environments(System.getenv());
      Source source = flags.source(file, environments.cache()).build();
      Path written = output == null || UserFiles.isStream(output) ? null : output;
      Resolution resolution =
          written == null
              ? environments.resolve(source, progress)
              : write(environments, source, written, progress);
      List<String> notes = resolution.takeNotes();
      notes.forEach(progress::status);
      progress.erase();
      if (output == null) {
        Envspark.OUT.print(resolution.toText());
      } else if (written == null) {
        UserFiles.write(output, resolution.toText());
      } else if (notes.isEmpty()) {
        progress.status(output + " is up to date");
      }
    }
    return 0;
  }

  private Resolution write(Environments environments, Source source, Path lock, Progress progress)
      throws IOException, InterruptedException {
    if (!hasOwnVersions(lock)) {
      return environments.lock(source, lock, progress);
    }
    UserFiles.checkWritable(lock);
    if (Files.exists(lock) && Files.size(lock) > 0) {
      Definition.checkIsExplicit(Text.of(lock));
    }
    Resolution resolution = environments.resolve(source, progress);
    resolution.write(lock);
    return resolution;
  }

  /** Whether the file is a notebook whose versions go before those that are in the {@code lock}. */
  private boolean hasOwnVersions(Path lock) throws IOException {
    Path notebook = Path.of(file);
    if (!Notebook.isOne(notebook) || !flags.given.isEmpty()) {
      return false;
    }
    Cell cell = Notebook.read(notebook).environment();
    Optional<Path> own =
        Optional.ofNullable(cell.options().get("lock"))
            .map(path -> LocalPaths.resolve(Folders.parent(notebook), path))
            .filter(Files::exists);
    return own.isPresent()
        ? !(Files.exists(lock) && Files.isSameFile(own.get(), lock))
        : !cell.lock().isEmpty();
  }
}
