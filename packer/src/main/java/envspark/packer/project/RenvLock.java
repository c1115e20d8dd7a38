package envspark.packer.project;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toList;

import com.fasterxml.jackson.databind.JsonNode;
import envspark.packer.format.Text;
import envspark.packer.model.RRequest;
import envspark.packer.model.Spec;
import java.net.URLEncoder;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Reads renv.lock, which has each R package's version and where it came from. */
final class RenvLock {
  private RenvLock() {}

  static Spec.Builder read(Text text, JsonNode lock, Choices choices) {
    choices.refuseGroups(text);
    choices.refusePython(text);
    String version = lock.at("/R/Version").asText();
    if (!version.matches("\\d+\\.\\d+(\\.\\d+)?")) {
      throw text.error("it has no version of R. Run renv::snapshot().");
    }
    Map<String, String> repositories = new LinkedHashMap<>();
    lock.at("/R/Repositories")
        .forEach(
            entry -> repositories.put(entry.path("Name").asText(), entry.path("URL").asText()));
    repositories.values().removeIf(url -> !url.contains("://"));
    List<String> lines =
        repositories.values().stream().map(url -> RRequest.REPOSITORY + url).collect(toList());
    if (lock.has("Bioconductor")
        && repositories.keySet().stream().noneMatch(name -> name.startsWith("BioC"))) {
      bioconductor(lock, text).forEach(url -> lines.add(RRequest.REPOSITORY + url));
    }
    for (Map.Entry<String, JsonNode> row : lock.path("Packages").properties()) {
      // renv would only turn R away from the environment's packages.
      if (!row.getKey().equals("renv")) {
        lines.add(line(row.getKey(), row.getValue(), repositories, text));
      }
    }
    for (String line : lines) {
      if (!RRequest.isWellFormed(line)) {
        throw text.error("its entry '" + line + "' is malformed. Run renv::snapshot().");
      }
    }
    // R's patch releases run the same packages, and conda has not built every one.
    return Spec.in(text.folder)
        .dependencies(List.of("r-base=" + version.replaceFirst("^(\\d+\\.\\d+).*", "$1")))
        .cran(lines)
        .notes(
            lock.has("Python")
                ? List.of(
                    "renv.lock's Python is not installed. For both languages, write an environment.yml.")
                : List.of());
  }

  /** renv leaves these out of the lock. A package's git address tells where they are. */
  private static List<String> bioconductor(JsonNode lock, Text text) {
    Optional<String> site =
        lock.findValuesAsText("git_url").stream()
            .filter(url -> url.matches("https://git\\.[^/]+/packages/.*"))
            .findFirst();
    if (site.isEmpty() && lock.findValuesAsText("Source").contains("Bioconductor")) {
      throw text.error(
          "it does not name Bioconductor's repositories. Run options(repos = BiocManager::repositories()), and then renv::snapshot().");
    }
    return site.stream()
        .map(
            url ->
                url.replaceFirst("git\\.([^/]+/packages/).*", "$1")
                    + lock.at("/Bioconductor/Version").asText())
        .flatMap(
            release ->
                Stream.of("bioc", "data/annotation", "data/experiment")
                    .map(part -> release + "/" + part))
        .collect(toList());
  }

  private static String line(
      String name, JsonNode row, Map<String, String> repositories, Text text) {
    String source = row.path("Source").asText("Repository");
    String repository = row.path("Repository").asText();
    String host = row.path("RemoteHost").asText().replaceFirst("^(?!https?://)", "https://");
    String owner = row.path("RemoteUsername").asText();
    String project = row.path("RemoteRepo").asText();
    String commit = row.path("RemoteSha").asText();
    String url = row.path("RemoteUrl").asText();
    if (source.matches("(?i)Repository|CRAN|Bioconductor")) {
      String own =
          repository.contains("://") ? repository : repositories.getOrDefault(repository, "");
      return name
          + "=="
          + row.path("Version").asText()
          + (own.isEmpty() ? "" : " " + RRequest.REPOSITORY + own);
    } else if (!row.has("RemoteSubdir") && source.equalsIgnoreCase("GitHub")) {
      return name + " @ " + host + "/repos/" + owner + "/" + project + "/tarball/" + commit;
    } else if (!row.has("RemoteSubdir") && source.equalsIgnoreCase("GitLab")) {
      return name
          + " @ "
          + host
          + "/api/v4/projects/"
          + URLEncoder.encode(owner + "/" + project, UTF_8)
          + "/repository/archive.tar.gz?sha="
          + commit;
    } else if (source.matches("(?i)URL|Local") && url.endsWith(".tar.gz")) {
      return name + " @ " + url.replace(" ", "%20").replaceFirst("^(?=[^:]*%20)", "file:");
    }
    throw text.error(
        "the package "
            + name
            + " comes from "
            + source
            + ", in a way that cannot be pinned to one file. Build it with 'R CMD build', install that .tar.gz with renv, and take a snapshot.");
  }
}
