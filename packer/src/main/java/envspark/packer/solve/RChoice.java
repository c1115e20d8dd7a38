package envspark.packer.solve;

import static java.util.stream.Collectors.toMap;

import envspark.packer.format.RDescription;
import envspark.packer.model.Lock;
import envspark.packer.model.MatchSpecs;
import envspark.packer.model.RPackage;
import envspark.packer.model.RRequest;
import envspark.packer.model.Spec;
import envspark.packer.support.Credentials;
import envspark.packer.support.LocalPaths;
import envspark.packer.tool.RSources;
import envspark.packer.tool.UnsolvableException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Takes each R package that a spec asks for from conda, if the solver can, and otherwise from
 * source. What a source package needs is then asked for in the same way.
 */
final class RChoice {
  private final RSources sources;
  private final List<String> repositories;
  private final Map<String, RPackage> held;
  private final Path folder;

  /** By name. The last request for a package counts, unless it only repeats the name. */
  private final Map<String, RRequest> requests = new LinkedHashMap<>();

  /** By name, the bounds on those that are still expected of conda. */
  private final Map<String, Set<String>> fromConda = new TreeMap<>();

  private final Map<String, RPackage> fromSource = new TreeMap<>();
  private final Map<String, Set<String>> needs = new HashMap<>();
  private final Set<String> boundsOnR = new TreeSet<>();

  RChoice(Spec spec, List<RPackage> held, RSources sources) {
    this.sources = sources;
    this.held = held.stream().collect(toMap(RPackage::name, row -> row, (one, other) -> one));
    folder = spec.folder();
    repositories = RRequest.repositories(spec.cran());
    spec.cran().stream()
        .flatMap(line -> RRequest.of(line).stream())
        .filter(request -> !RDescription.BASE.contains(request.name))
        .forEach(
            request ->
                requests.merge(
                    request.name,
                    request,
                    (old, next) -> (next.version + next.url).isEmpty() ? old : next));
  }

  /**
   * The lock of {@code conda}'s solve for the {@code wanted} packages and R's, with the sources
   * added.
   */
  Lock solve(List<String> wanted, Conda conda) throws IOException, InterruptedException {
    if (requests.isEmpty()) {
      return conda.solve(wanted);
    }
    for (RRequest request : List.copyOf(requests.values())) {
      ask(request.name, request.version.isEmpty() ? "" : "==" + request.version);
    }
    for (boolean first = true; ; first = false) {
      List<String> needed = new ArrayList<>(wanted);
      needed.add(spec("r-base", boundsOnR));
      List<String> all = new ArrayList<>(needed);
      fromConda.forEach((name, bounds) -> all.add(spec(RPackage.condaName(name), bounds)));
      try {
        return conda.solve(all).withR(inOrder());
      } catch (UnsolvableException conflict) {
        if (fromConda.isEmpty()) {
          throw conflict;
        } else if (first) { // Fails before anything is fetched, if the fault lies with the others.
          conda.solve(needed);
        }
        for (String name : blamed(String.valueOf(conflict.getMessage()))) {
          takeSource(name);
        }
      }
    }
  }

  private static String spec(String name, Set<String> bounds) {
    return name + String.join(",", bounds).replace('-', '_');
  }

  /**
   * A solver names a package with its version where it was asked for, and also where another needs
   * it.
   */
  private List<String> blamed(String message) {
    List<String> named = new ArrayList<>();
    List<String> surely = new ArrayList<>();
    fromConda.forEach(
        (name, bounds) -> {
          String word =
              "(?<![\\w.-])" + Pattern.quote(RPackage.condaName(name)) + "(?![\\w-]|\\.\\w)";
          if (Pattern.compile(word).matcher(message).find()) {
            named.add(name);
          }
          if (Pattern.compile("(?m)(^ {0,4}[├└]─ |Not in the channels: .*)" + word)
              .matcher(message)
              .find()) {
            surely.add(name);
          }
        });
    return !surely.isEmpty() ? surely : !named.isEmpty() ? named : List.copyOf(fromConda.keySet());
  }

  private void ask(String name, String bound) throws IOException, InterruptedException {
    if (name.equals("R")) {
      // Any R of this decade meets the older bounds, and some of those are no versions to conda.
      Stream.of(bound).filter(text -> text.matches("\\D+[4-9]\\..*")).forEach(boundsOnR::add);
    } else if (!fromSource.containsKey(name)) {
      Set<String> bounds = fromConda.computeIfAbsent(name, unused -> new TreeSet<>());
      // An exact version is the user's own word, even where another package asks for more.
      if (!bound.isEmpty() && bounds.stream().noneMatch(known -> known.startsWith("=="))) {
        bounds.add(bound);
      }
      if (!url(name).isEmpty() || heldRow(name).isPresent()) {
        takeSource(name);
      }
    }
  }

  private Optional<RPackage> heldRow(String name) {
    String exact = version(name);
    String bounds = String.join(",", fromConda.getOrDefault(name, Set.of()));
    return Optional.ofNullable(held.get(name))
        .filter(
            row ->
                url(name).isEmpty()
                    ? MatchSpecs.allows(exact.isEmpty() ? bounds : "==" + exact, row.version())
                        && repositories(name).stream()
                            .anyMatch(
                                repository ->
                                    row.url()
                                        .startsWith(
                                            Credentials.strip(repository).replaceFirst("/*$", "/")))
                    : !row.url().startsWith("file:")
                        && Credentials.strip(url(name)).equals(row.url()));
  }

  /** The exact version that the spec asks for; else empty. */
  private String version(String name) {
    return Optional.ofNullable(requests.get(name)).map(request -> request.version).orElse("");
  }

  private String url(String name) {
    String url = Optional.ofNullable(requests.get(name)).map(request -> request.url).orElse("");
    return url.matches("|(?!file:)\\w+://.*|\\$.*")
        ? url
        : LocalPaths.resolve(folder, url).toUri().toString();
  }

  private List<String> repositories(String name) {
    return Optional.ofNullable(requests.get(name))
        .map(request -> request.repository)
        .filter(own -> !own.isEmpty())
        .map(List::of)
        .orElse(repositories);
  }

  private void takeSource(String name) throws IOException, InterruptedException {
    if (fromSource.containsKey(name)) {
      return;
    }
    Optional<RPackage> known = heldRow(name);
    RPackage row =
        known.isPresent()
            ? known.get()
            : url(name).isEmpty()
                ? sources.find(name, version(name), repositories(name))
                : sources.at(name, url(name));
    fromConda.remove(name);
    fromSource.put(name, row);
    Map<String, String> own = sources.describe(row).needs();
    needs.put(name, own.keySet());
    for (Map.Entry<String, String> need : own.entrySet()) {
      String exact = version(need.getKey());
      ask(need.getKey(), exact.isEmpty() ? need.getValue() : "==" + exact);
    }
  }

  private List<RPackage> inOrder() {
    List<RPackage> ordered = new ArrayList<>();
    Set<String> seen = new HashSet<>();
    fromSource.keySet().forEach(name -> visit(name, seen, ordered));
    return ordered;
  }

  private void visit(String name, Set<String> seen, List<RPackage> ordered) {
    RPackage row = fromSource.get(name);
    if (row != null && seen.add(name)) {
      needs.getOrDefault(name, Set.of()).forEach(need -> visit(need, seen, ordered));
      ordered.add(row);
    }
  }

  interface Conda {
    Lock solve(List<String> dependencies) throws IOException, InterruptedException;
  }
}
