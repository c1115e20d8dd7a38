package envspark.cli;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import envspark.jupyter.PlainLanguage;
import envspark.packer.support.EnvsparkException;
import envspark.packer.support.Folders;
import envspark.packer.support.Json;
import envspark.packer.support.Locales;
import envspark.packer.support.UserFiles;
import java.io.IOException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import org.apache.commons.io.FileUtils;
import org.apache.commons.io.function.IOConsumer;
import org.jspecify.annotations.Nullable;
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
    Path target = zeppelinHome.resolve("interpreter/envspark");
    replace(
        target,
        "interpreter-setting.json",
        "envspark-zeppelin.jar",
        draft -> {
          FileUtils.copyDirectory(Envspark.home().resolve("zeppelin").toFile(), draft.toFile());
          for (String script : List.of("find-java.sh", "zeppelin-java.sh")) {
            Files.copy(Envspark.home().resolve("bin/" + script), draft.resolve(script));
          }
          try (FileSystem jar =
              FileSystems.newFileSystem(
                  draft.resolve("envspark-zeppelin.jar"), (ClassLoader) null)) {
            JsonNode settings =
                Json.MAPPER.readTree(Files.readString(jar.getPath("interpreter-setting.json")));
            // Zeppelin starts the interpreter with this variable, whatever locale the server has.
            ((ObjectNode) settings.at("/0/properties/LC_ALL"))
                .put("defaultValue", Locales.utf8(System.getenv()).orElse(Locales.portableUtf8()));
            Files.writeString(draft.resolve("interpreter-setting.json"), settings.toPrettyString());
          }
        });
    Envspark.ERR.println(
        "envspark: installed in " + target + ". Restart Zeppelin to use %envspark.");
  }

  @CommandLine.Command(description = "Installs the kernel 'envspark', and those for R and Scala.")
  void jupyter(
      @Option(
              names = "--prefix",
              paramLabel = "DIR",
              description = "The environment that Jupyter is in (default: for this user).")
          @Nullable Path prefix)
      throws IOException {
    Map<String, String> variables = System.getenv();
    String data =
        variables.getOrDefault(
            "XDG_DATA_HOME",
            variables.getOrDefault("HOME", System.getProperty("user.home")) + "/.local/share");
    Path jupyter =
        prefix != null
            ? prefix.resolve("share/jupyter")
            : Path.of(variables.getOrDefault("JUPYTER_DATA_DIR", data + "/jupyter"));
    Path target = jupyter.resolve("kernels/envspark").toAbsolutePath();
    replace(
        target,
        "kernel.json",
        "bin/envspark",
        draft -> {
          // A copy of its own, so that the kernel does not depend on where envspark was unpacked or
          // built.
          for (String folder : List.of("bin", "lib")) {
            FileUtils.copyDirectory(
                Envspark.home().resolve(folder).toFile(), draft.resolve(folder).toFile());
          }
          Files.writeString(draft.resolve("kernel.json"), kernel(PlainLanguage.PYTHON, target));
        });
    // The others run the same copy.
    for (PlainLanguage language : EnumSet.complementOf(EnumSet.of(PlainLanguage.PYTHON))) {
      Path folder = Files.createDirectories(target.resolveSibling(language.kernelName));
      UserFiles.write(folder.resolve("kernel.json"), kernel(language, target));
    }
    Envspark.ERR.println(
        "envspark: installed in " + target + ". Choose the kernel 'envspark' in Jupyter.");
  }

  private static String kernel(PlainLanguage language, Path installed) {
    ObjectNode spec = language.kernelSpec().put("interrupt_mode", "message");
    spec.putArray("argv")
        .add("/bin/bash")
        .add(installed.resolve("bin/envspark").toString())
        .add("kernel")
        .add("--language=" + language)
        .add("{connection_file}");
    return spec.toPrettyString() + "\n";
  }

  /**
   * Replaces the whole folder, since jars of an earlier version must not stay on the class path. An
   * earlier installation is known by its {@code settings} file and its {@code program}.
   */
  private static void replace(Path target, String settings, String program, IOConsumer<Path> fill)
      throws IOException {
    Path settingsFile = target.resolve(settings);
    if (Files.isSymbolicLink(target)
        && !Folders.list(target).isEmpty()
        && !(Files.exists(settingsFile, LinkOption.NOFOLLOW_LINKS)
            && Files.exists(target.resolve(program)))) {
      throw new EnvsparkException(
          target
              + " is a link to "
              + UserFiles.destination(target)
              + ", whose files envspark did not install and would delete. Remove the link, or point it to an empty folder.");
    }
    UserFiles.writeFolder(
        target,
        draft -> {
          fill.accept(draft);
          if (isLinkOutOf(target, settingsFile)) {
            Path written = draft.resolve(settings);
            UserFiles.write(settingsFile, Files.readString(written));
            Folders.link(written, Files.readSymbolicLink(settingsFile));
          }
        });
  }

  /** A link to another file of the {@code folder} would lose its target along with the folder. */
  private static boolean isLinkOutOf(Path folder, Path file) throws IOException {
    return Files.isSymbolicLink(file)
        && !Folders.parent(UserFiles.destination(file))
            .toRealPath()
            .startsWith(folder.toRealPath());
  }
}
