package envspark.packer.solve;

import envspark.packer.format.Requirements;
import envspark.packer.model.RRequest;
import envspark.packer.model.Spec;
import envspark.packer.support.Credentials;
import envspark.packer.support.Digests;
import envspark.packer.support.Inputs;
import envspark.packer.support.LocalPaths;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.TreeMap;

/** What a spec's solves are cached under, and what ties a lock file to it. */
final class SpecKeys {
  /** Apart, so that a change among the pip lines moves no conda package. */
  final String conda;

  /** For conda's packages with pip's. */
  final String whole;

  /** Written into lock files, so it is the same in any folder. */
  final String lockFile;

  private SpecKeys(String conda) {
    this.conda = conda;
    whole = "";
    lockFile = "";
  }

  /** For versions of which only conda's are known to be this spec's. */
  SpecKeys ofCondaAlone() {
    return new SpecKeys(conda);
  }

  SpecKeys(
      Spec spec,
      List<String> dependencies,
      Requirements requirements,
      List<String> steps,
      String platform,
      String glibc,
      List<String> virtualPackages)
      throws IOException {
    // The order of channels is their priority, so it counts. That of packages does not.
    List<String> condas = new ArrayList<>(List.of(platform, glibc));
    spec.channels().forEach(channel -> condas.add("channel " + Credentials.strip(channel)));
    dependencies.stream().map(Credentials::strip).sorted().distinct().forEach(condas::add);
    spec.condaConstraints().stream()
        .sorted()
        .forEach(line -> condas.add("constraint " + Credentials.strip(line)));
    for (String line : spec.cran()) {
      condas.add("cran " + Credentials.strip(line));
      // A local file can be built again under the same name.
      Optional<Path> file =
          RRequest.of(line)
              .filter(request -> !request.url.isEmpty())
              .map(request -> LocalPaths.resolve(spec.folder(), request.url))
              .filter(Inputs::isFile);
      if (file.isPresent()) {
        condas.add(Digests.ofFile(file.get()));
      }
    }
    List<String> parts = new ArrayList<>(List.of(Digests.key(condas)));
    parts.addAll(requirements.keyParts());
    // Not for the lock file, which must fit in any shell and on any host.
    condas.addAll(virtualPackages);
    conda = Digests.key(condas);
    List<String> both = new ArrayList<>(List.of(conda));
    both.addAll(requirements.keyParts());
    both.addAll(steps);
    whole =
        Digests.key(
            List.of(Digests.key(both), requirements.isLocal() ? spec.folder().toString() : ""));
    new TreeMap<>(spec.variables()).forEach((name, value) -> parts.add(name + "=" + value));
    lockFile = Digests.key(parts);
  }
}
