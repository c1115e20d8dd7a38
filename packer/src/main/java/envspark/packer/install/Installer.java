package envspark.packer.install;

import envspark.packer.model.Lock;
import envspark.packer.model.Platforms;
import envspark.packer.prefix.DeclaredVariables;
import envspark.packer.prefix.InstalledPackage;
import envspark.packer.support.Credentials;
import envspark.packer.support.Folders;
import envspark.packer.support.Progress;
import envspark.packer.tool.Tools;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

/** Installs a lock. */
public final class Installer {
  private Installer() {}

  /** The {@code pipOptions} say where pip finds what source distributions need to build. */
  public static void install(
      Tools tools,
      Lock lock,
      Credentials credentials,
      List<String> pipOptions,
      Path prefix,
      Progress progress)
      throws IOException, InterruptedException {

    tools.conda().install(lock, credentials, prefix, progress);
    if (discardEditedSources(prefix, record -> true)) {
      Folders.delete(prefix);
      tools.conda().install(lock, credentials, prefix, progress);
    }
    DeclaredVariables.write(prefix, lock.variables());
    installPip(tools, lock, credentials, pipOptions, prefix, progress);
    finish(tools, lock, credentials, prefix, progress);
  }

  /** What is left once conda's and pip's packages are in place. */
  static void finish(
      Tools tools, Lock lock, Credentials credentials, Path prefix, Progress progress)
      throws IOException, InterruptedException {
    if (lock.platform().equals(Platforms.host())) {
      new RInstaller(tools, lock, credentials, prefix, progress).install();
    } else {
      ForeignPrefix.complete(tools, lock, prefix, progress);
    }
  }

  static void installPip(
      Tools tools,
      Lock lock,
      Credentials credentials,
      List<String> pipOptions,
      Path prefix,
      Progress progress)
      throws IOException, InterruptedException {
    if (!lock.pip().isEmpty()) {
      try (Tools.Toolbox toolbox = tools.toolbox(progress)) {
        toolbox.pip(prefix, lock.platform(), credentials).install(lock.pip(), pipOptions, progress);
      }
    }
  }

  /** The tool unpacks them again from their downloads, whose digests it checks. */
  static boolean discardEditedSources(Path prefix, Predicate<Path> records) throws IOException {
    boolean found = false;
    for (Path record : InstalledPackage.records(prefix)) {
      Optional<Path> source =
          records.test(record)
              ? InstalledPackage.read(record).editedSource(prefix)
              : Optional.empty();
      if (source.isPresent()) {
        Folders.delete(source.get());
        found = true;
      }
    }
    return found;
  }
}
