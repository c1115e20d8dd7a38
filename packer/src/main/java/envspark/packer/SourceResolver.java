package envspark.packer;

import envspark.packer.format.Definition;
import envspark.packer.format.Text;
import envspark.packer.model.Lock;
import envspark.packer.model.Platforms;
import envspark.packer.project.Choices;
import envspark.packer.project.Exporter;
import envspark.packer.project.ProjectFiles;
import envspark.packer.solve.CommonVersions;
import envspark.packer.solve.MissingDigests;
import envspark.packer.solve.Resolution;
import envspark.packer.solve.Resolver;
import envspark.packer.solve.SolveOptions;
import envspark.packer.support.Credentials;
import envspark.packer.support.EnvsparkException;
import envspark.packer.support.Progress;
import envspark.packer.tool.Tools;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Optional;

/** Finds the lock that an environment file stands for. */
final class SourceResolver {
  private final Tools tools;
  private final Source source;
  private final Text text;
  private final Progress progress;

  SourceResolver(Tools tools, Source source, Progress progress) throws IOException {
    if (!source.isDefinition()) {
      throw new EnvsparkException(
          source.label() + " is installed already, and has no lock. Give an environment file.");
    }
    this.tools = tools;
    this.source = source;
    this.text = source.read();
    this.progress = progress;
  }

  /** With an {@code output}, for the lock that is to be written there. */
  Resolution resolve(Optional<Path> output) throws IOException, InterruptedException {
    Definition definition = read(source.platform());
    boolean twin = source.withDriver() && !source.platform().equals(Platforms.host());
    if (definition.spec.isEmpty()) {
      return twin
          ? CommonVersions.of(ofLock(definition), ofLock(read(Platforms.host())))
          : ofLock(definition);
    }
    SolveOptions options = source.solveOptions(output);
    return twin
        ? CommonVersions.resolve(
            tools,
            definition.spec.get(),
            read(Platforms.host()).spec.orElseThrow(),
            options,
            progress)
        : Resolver.resolve(tools, definition.spec.get(), options, progress);
  }

  private Definition read(String platform) throws IOException, InterruptedException {
    return ProjectFiles.read(
        text,
        new Choices(platform, source.python(), source.environment(), source.groups()),
        new Exporter(tools.cache, tools.helpers, progress));
  }

  private Resolution ofLock(Definition definition) throws IOException, InterruptedException {
    source.refuseAdditions();
    if (source.update() || source.lockFile().isPresent()) {
      throw text.error(
          "it is a lock, so lock= and update= do not apply. Remove them, or give its environment.yml.");
    }
    Lock typed = definition.lock.orElseThrow();
    Credentials credentials = new Credentials(typed.urls(), tools.variables);
    return new Resolution(
        MissingDigests.complete(typed.withUrls(credentials::forLock), credentials, tools, progress),
        definition.specKey,
        credentials,
        definition.editable);
  }
}
