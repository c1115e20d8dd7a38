package envspark.cli;

import envspark.packer.support.EnvsparkException;
import envspark.packer.support.Folders;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.commons.io.FileUtils;
import picocli.CommandLine;
import picocli.CommandLine.Option;

@CommandLine.Command(description = "Registers envspark with a notebook server.")
final class InstallCommand {
  @CommandLine.Command(description = "Installs the %%envspark interpreter group.")
  void zeppelin(
      @Option(
              names = "--zeppelin-home",
              paramLabel = "DIR",
              required = true,
              description = "Zeppelin's folder.")
          Path zeppelinHome)
      throws IOException {
    if (!Files.isDirectory(zeppelinHome.resolve("conf"))
        && !Files.isDirectory(zeppelinHome.resolve("interpreter"))) {
      throw new EnvsparkException(
          zeppelinHome
              + " has no conf or interpreter folder. Give the folder that Zeppelin is installed in.");
    }
    Path target = Files.createDirectories(zeppelinHome.resolve("interpreter")).resolve("envspark");
    Path draft = Folders.aside(target);
    try {
      FileUtils.copyDirectory(Envspark.home().resolve("zeppelin").toFile(), draft.toFile());
      try (java.nio.file.FileSystem jar =
          java.nio.file.FileSystems.newFileSystem(
              draft.resolve("envspark-zeppelin.jar"), (ClassLoader) null)) {
        Files.copy(
            jar.getPath("interpreter-setting.json"), draft.resolve("interpreter-setting.json"));
      }
      // Jars of an earlier version must not stay on the class path.
      Folders.delete(target);
      Folders.replace(draft, target);
    } finally {
      Folders.delete(draft);
    }
    Envspark.ERR.println(
        "envspark: installed in " + target + ". Restart Zeppelin to use %envspark.");
  }
}
