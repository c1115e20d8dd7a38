package envspark.cli;

import envspark.packer.support.EnvsparkException;
import envspark.packer.support.UserFiles;
import envspark.session.api.Cell;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@CommandLine.Command(
    description = "Rewrites another tool's notebook in envspark's cells, and lists what is left.",
    sortOptions = false)
final class ConvertCommand implements Callable<Integer> {
  /** What makes a YAML file depend on its name or its folder: it is a lock, or names files. */
  private static final Pattern NOT_MOVABLE =
      Pattern.compile("(?m)^(version|metadata):|^\\s*-\\s*[\"']?(-|\\.|file:|\\S+\\.whl)|@ *file:");

  @Parameters(paramLabel = "NOTEBOOK", description = "A .zpln, note.json or .ipynb file.")
  Path file;

  @Option(
      names = {"-o", "--output"},
      paramLabel = "OUT",
      required = true,
      description = "Write the new notebook here.")
  Path output;

  @Option(
      names = "--env",
      paramLabel = "FILE",
      description = "An environment file or a lock, for the new env cell.")
  @Nullable Path environment;

  @Override
  public Integer call() throws IOException {
    Notebook notebook = Notebook.read(file);
    String other = notebook instanceof ZeppelinNote ? "ipynb" : "zpln";
    if (output.toString().matches("(?i).*\\.(html?|" + other + ")")) {
      throw new EnvsparkException(
          "convert keeps a notebook's format, so it cannot write "
              + output
              + ". End the name as that of "
              + file
              + ".");
    }
    UserFiles.checkWritable(output);
    List<String> remarks = new ArrayList<>();
    Optional<Cell> cell = Optional.empty();
    if (environment != null) {
      EnvironmentArguments.refuseSecond(notebook);
      cell = Optional.of(cellOf(environment, remarks));
    } else if (!notebook.hasEnvCell()) {
      cell = notebook.impliedEnvironment();
      remarks.add(
          cell.isPresent()
              ? "The env cell names the archive that the notebook shipped by hand. It must exist before that cell runs. To have envspark build it, convert with --env FILE."
              : "The notebook has no env cell. Add one, or convert with --env FILE.");
    }
    Conversion conversion = notebook.convert(cell);
    UserFiles.write(output, conversion.text);
    remarks.addAll(conversion.remarks);
    Envspark.ERR.println(
        "envspark: wrote " + output + (remarks.isEmpty() ? "" : ". Check these by hand:"));
    remarks.forEach(remark -> Envspark.ERR.println("- " + remark));
    return 0;
  }

  /** It holds the file's text where it can, since the notebook may go to another machine. */
  private static Cell cellOf(Path file, List<String> remarks) throws IOException {
    if (!Files.isRegularFile(file) || Notebook.isOne(file)) {
      throw new EnvsparkException(
          file + " is not an environment file. Give --env an environment.yml or a lock.");
    }
    if (file.toString().matches("(?i).*\\.ya?ml")) {
      String text = Files.readString(file).replaceFirst("\\A\\uFEFF", "");
      if (!NOT_MOVABLE.matcher(text).find()) {
        return Cell.of(Cell.Kind.ENV, Map.of(), text);
      }
    }
    String path = file.toAbsolutePath().normalize().toString();
    remarks.add("The env cell reads " + path + ", which must be there wherever the notebook runs.");
    return Cell.of(Cell.Kind.ENV, Map.of("file", path), "");
  }
}
