package envspark.packer;

import envspark.packer.cache.Cache;
import envspark.packer.conda.CondaTool;
import envspark.packer.conda.Solver;
import envspark.packer.lock.CondaPackage;
import envspark.packer.lock.Definition;
import envspark.packer.lock.Lock;
import envspark.packer.lock.Spec;
import envspark.packer.lock.Text;
import envspark.packer.support.Credentials;
import envspark.packer.support.Digests;
import envspark.packer.support.Folders;
import envspark.packer.support.Progress;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** From a source to its lock. A spec is solved once, and keeps that lock. */
final class Resolver {
  private final Map<String, String> variables;
  private final Cache cache;

  Resolver(Map<String, String> variables, Cache cache) {
    this.variables = variables;
    this.cache = cache;
  }

  Resolution resolve(Source source, Progress progress) throws IOException, InterruptedException {
    Text text = source.read();
    Definition definition = Definition.read(text, source.platform());
    if (definition.lock.isPresent()) {
      Credentials credentials = new Credentials(definition.lock.get().urls(), variables);
      return new Resolution(
          definition.lock.get().withUrls(credentials::forLock), credentials, text.name);
    }
    Spec spec = definition.spec.orElseThrow();
    Credentials credentials = new Credentials(spec.channels(), variables);
    String key = key(spec, source);
    Path kept = cache.folder("specs").resolve(key + ".lock");
    try (Closeable unused = cache.build(kept, progress)) {
      if (!Files.exists(kept)) {
        List<CondaPackage> packages =
            new Solver(CondaTool.find(variables, cache), cache, credentials)
                .solve(
                    spec.channels(),
                    spec.dependencies(),
                    source.platform(),
                    source.glibc(),
                    progress);
        Folders.write(kept, Lock.of(source.platform(), packages, List.of(), Map.of()).toText(key));
      }
      Lock lock = Definition.read(Text.of(kept), source.platform()).lock.orElseThrow();
      return new Resolution(lock.withVariables(spec.variables()), credentials, text.name);
    }
  }

  /** The order of channels is their priority, so it counts. That of packages does not. */
  private static String key(Spec spec, Source source) {
    List<String> parts = new ArrayList<>(List.of(source.platform(), source.glibc()));
    spec.channels().forEach(channel -> parts.add("channel " + Credentials.strip(channel)));
    spec.dependencies().stream().map(Credentials::strip).sorted().distinct().forEach(parts::add);
    return Digests.key(parts);
  }
}
