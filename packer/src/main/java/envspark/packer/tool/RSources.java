package envspark.packer.tool;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import envspark.packer.cache.Cache;
import envspark.packer.cache.CacheLayout;
import envspark.packer.format.RDescription;
import envspark.packer.model.RPackage;
import envspark.packer.model.Versions;
import envspark.packer.support.Command;
import envspark.packer.support.Credentials;
import envspark.packer.support.Digests;
import envspark.packer.support.EnvsparkException;
import envspark.packer.support.Folders;
import envspark.packer.support.Json;
import envspark.packer.support.Progress;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Fetches R's source packages into the cache, with the machine's curl, which knows its proxies and
 * certificates.
 */
public final class RSources {
  private final Tools tools;
  private final Credentials credentials;
  private final Progress progress;
  private final Map<String, List<RDescription>> indexes = new HashMap<>();
  private final Set<String> failures = new LinkedHashSet<>();

  public RSources(Tools tools, Credentials credentials, Progress progress) {
    this.tools = tools;
    this.credentials = credentials;
    this.progress = progress;
  }

  /**
   * Pins a package of these {@code repositories}: that {@code version}, or the newest if it is
   * empty.
   */
  public RPackage find(String name, String version, List<String> repositories)
      throws IOException, InterruptedException {
    failures.clear();
    List<String> urls = new ArrayList<>();
    String newest = "";
    for (String repository : repositories) {
      String folder = credentials.forLock(repository.replaceFirst("/+$", "")) + "/src/contrib/";
      Optional<String> offered =
          version.isEmpty()
              ? index(folder).stream()
                  .filter(entry -> entry.name().equals(name))
                  .map(RDescription::version)
                  .max(Versions::compare)
              : Optional.of(version);
      if (offered.isPresent()) {
        boolean better =
            version.isEmpty() && (newest.isEmpty() || Versions.compare(offered.get(), newest) > 0);
        newest = better ? offered.get() : newest;
        urls.add(better ? 0 : urls.size(), folder + name + "_" + offered.get() + ".tar.gz");
      }
    }
    for (String url : urls) {
      Optional<RPackage> found = pin(name, url);
      if (found.isPresent()) {
        return found.get();
      }
    }
    throw failure(
        "The R package "
            + (name + " " + version).strip()
            + " is not in the conda channels, "
            + (repositories.isEmpty()
                ? "and no R repository is named. Add '--repos URL' under 'cran:'."
                : "nor in "
                    + String.join(", ", repositories)
                    + ". Check its name, in which case counts, and the repository."));
  }

  /** Pins the package at a {@code url}. */
  public RPackage at(String name, String url) throws IOException, InterruptedException {
    failures.clear();
    return pin(name, credentials.forLock(url))
        .orElseThrow(
            () -> failure("The R package " + name + " cannot be fetched. Check its address."));
  }

  private Optional<RPackage> pin(String name, String url) throws IOException, InterruptedException {
    Optional<String> sha256 = download(name, url);
    if (sha256.isEmpty()) {
      return Optional.empty();
    }
    RDescription description =
        RDescription.in(file(sha256.get()))
            .filter(found -> found.name().equals(name))
            .orElseThrow(
                () ->
                    new EnvsparkException(
                        url
                            + " is not the source of the R package "
                            + name
                            + ". Check the address."));
    return Optional.of(RPackage.of(name, description.version(), url, sha256.get()));
  }

  /** The file of a locked package, whose digest is checked. */
  public Path tarball(RPackage row) throws IOException, InterruptedException {
    Path file = file(row.sha256());
    if (!Files.exists(file) || !Digests.ofFile(file).equals(row.sha256())) {
      failures.clear();
      String found =
          download(row.name(), row.url())
              .orElseThrow(
                  () ->
                      failure(
                          "The R package "
                              + row.name()
                              + " cannot be fetched. Check the network."));
      if (!found.equals(row.sha256())) {
        throw new EnvsparkException(
            row.url()
                + " is not the file that was locked: its SHA-256 differs. If it was replaced on purpose, solve again with update=true.");
      }
    }
    Files.setLastModifiedTime(Folders.parent(file), FileTime.from(Instant.now()));
    return file;
  }

  public RDescription describe(RPackage row) throws IOException, InterruptedException {
    return RDescription.in(tarball(row))
        .orElseThrow(
            () ->
                new EnvsparkException(
                    row.url() + " is not an R source package. Lock the environment again."));
  }

  private Path file(String sha256) throws IOException {
    return tools
        .cache
        .folder(CacheLayout.DOWNLOADS)
        .resolve(sha256.substring(0, 32))
        .resolve("package.tar.gz");
  }

  /** Returns its SHA-256. A repository moves a version into its archive when the next one comes. */
  private Optional<String> download(String name, String url)
      throws IOException, InterruptedException {
    progress.report("Fetching " + name, Progress.UNKNOWN);
    String archived = url.replaceFirst("/src/contrib/(?=[^/]+$)", "$0Archive/" + name + "/");
    try (Cache.Scratch scratch = tools.cache.scratch()) {
      Path draft = scratch.folder.resolve("draft");
      if (!fetch(url, draft) && (archived.equals(url) || !fetch(archived, draft))) {
        return Optional.empty();
      }
      String sha256 = Digests.ofFile(draft);
      Folders.write(Files.createDirectories(Folders.parent(file(sha256))).resolve("source"), url);
      Folders.replace(draft, file(sha256));
      return Optional.of(sha256);
    }
  }

  private List<RDescription> index(String folder) throws IOException, InterruptedException {
    if (!indexes.containsKey(folder)) {
      progress.report("Reading an R repository", Progress.UNKNOWN);
      try (Cache.Scratch scratch = tools.cache.scratch()) {
        Path draft = scratch.folder.resolve("draft");
        if (!fetch(folder + "PACKAGES", draft)) {
          return List.of();
        }
        indexes.put(folder, RDescription.all(Files.readString(draft, ISO_8859_1)));
      }
    }
    return indexes.getOrDefault(folder, List.of());
  }

  private boolean fetch(String url, Path target) throws IOException, InterruptedException {
    Path curl =
        Command.find("curl", tools.variables)
            .orElseThrow(
                () ->
                    new EnvsparkException(
                        "R's source packages are fetched with curl, which is not on the PATH. Install it, as with: micromamba install curl"));
    // In a file, since a command line is public.
    Path settings =
        Files.writeString(
            target.resolveSibling("curlrc"),
            "url = " + Json.of(credentials.forDownload(url)) + "\n");
    Command.Result result =
        new Command(
                List.of(
                    curl.toString(),
                    "--silent",
                    "--show-error",
                    "--fail",
                    "--location",
                    "--globoff",
                    "--netrc-optional",
                    "--proto",
                    "=http,https,ftp,file",
                    "--connect-timeout",
                    "30",
                    "--speed-time",
                    "60",
                    "--config",
                    settings.toString(),
                    "--output",
                    target.toString()),
                tools.variables)
            .run();
    if (result.exit != 0) {
      failures.add(url + ": " + result.tail());
    }
    return result.exit == 0 && Files.exists(target);
  }

  private EnvsparkException failure(String message) {
    return new EnvsparkException(
        credentials.redactOutput((message + "\n" + String.join("\n", failures)).strip()));
  }
}
