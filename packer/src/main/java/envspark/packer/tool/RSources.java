package envspark.packer.tool;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import envspark.packer.cache.Cache;
import envspark.packer.cache.CacheLayout;
import envspark.packer.format.RDescription;
import envspark.packer.model.RPackage;
import envspark.packer.model.Versions;
import envspark.packer.support.Credentials;
import envspark.packer.support.Digests;
import envspark.packer.support.EnvsparkException;
import envspark.packer.support.Folders;
import envspark.packer.support.Progress;
import envspark.packer.support.Sizes;
import java.io.IOException;
import java.io.InputStream;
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
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.zip.GZIPInputStream;

/** Finds R's source packages in their repositories, and fetches them into the cache. */
public final class RSources {
  private static final Pattern IN_REPOSITORY =
      Pattern.compile("(.*/src/contrib/)([^/_]+_([^/]+)\\.tar\\.gz)");

  /** Many times the size of CRAN's. */
  private static final int MOST_INDEX_BYTES = 128 << 20;

  private final Tools tools;
  private final Credentials credentials;
  private final Progress progress;
  private final Downloader downloader;
  private final Map<String, List<RDescription>> indexes = new HashMap<>();
  private final Set<String> failures = new LinkedHashSet<>();

  public RSources(Tools tools, Credentials credentials, Progress progress) {
    this.tools = tools;
    this.credentials = credentials;
    this.progress = progress;
    this.downloader = new Downloader(tools, credentials, progress);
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

  /** Returns its SHA-256. */
  private Optional<String> download(String name, String url)
      throws IOException, InterruptedException {
    progress.report("Fetching " + name, Progress.UNKNOWN);
    try (Cache.Scratch scratch = tools.cache.scratch()) {
      Path draft = scratch.folder.resolve("draft");
      if (fetchFirst(places(name, url), draft).isEmpty()) {
        return Optional.empty();
      }
      String sha256 = Digests.ofFile(draft);
      Folders.write(Files.createDirectories(Folders.parent(file(sha256))).resolve("source"), url);
      Folders.replace(draft, file(sha256));
      return Optional.of(sha256);
    }
  }

  /**
   * A repository moves a version into its archive when the next one comes. CRAN's archive has a
   * folder for each package, and Artifactory's has one more for each version.
   */
  private static List<String> places(String name, String url) {
    Matcher parts = IN_REPOSITORY.matcher(url);
    if (!parts.matches()) {
      return List.of(url);
    }
    String archive = parts.group(1) + "Archive/" + name + "/";
    return List.of(url, archive + parts.group(2), archive + parts.group(3) + "/" + parts.group(2));
  }

  private List<RDescription> index(String folder) throws IOException, InterruptedException {
    if (!indexes.containsKey(folder)) {
      progress.report("Reading an R repository", Progress.UNKNOWN);
      try (Cache.Scratch scratch = tools.cache.scratch()) {
        Path draft = scratch.folder.resolve("draft");
        fetchFirst(
                List.of(folder + "PACKAGES", folder + "PACKAGES.gz", folder + "PACKAGES.rds"),
                draft)
            .ifPresent(url -> indexes.put(folder, readIndex(url, draft)));
      }
    }
    return indexes.getOrDefault(folder, List.of());
  }

  /** It fails rather than skip the repository, after which another's package might be taken. */
  private static List<RDescription> readIndex(String url, Path copy) {
    if (url.endsWith(".rds")) {
      throw new EnvsparkException(
          url
              + " is that repository's only index, and only R can read it. Ask for versions, as in NAME==1.2, or have its owner run tools::write_PACKAGES().");
    }
    try (InputStream file = Files.newInputStream(copy);
        InputStream in = url.endsWith(".gz") ? new GZIPInputStream(file) : file) {
      byte[] text = in.readNBytes(MOST_INDEX_BYTES);
      if (in.read() >= 0) {
        throw new IOException("it holds more than " + Sizes.describe(MOST_INDEX_BYTES));
      }
      return RDescription.all(new String(text, ISO_8859_1));
    } catch (IOException e) {
      throw new EnvsparkException(
          url + " cannot be read (" + e.getMessage() + "). Check the repository's address.", e);
    }
  }

  /** Fetches the first of one server's {@code urls} that it has, and tells which that was. */
  private Optional<String> fetchFirst(List<String> urls, Path target)
      throws IOException, InterruptedException {
    List<String> reasons = new ArrayList<>();
    for (String url : urls) {
      try {
        downloader.fetch(url, target);
        return Optional.of(url);
      } catch (Downloader.Failure e) {
        reasons.add(e.getMessage());
        if (!e.wasAnswered) {
          break;
        }
      }
    }
    failures.addAll(reasons);
    return Optional.empty();
  }

  private EnvsparkException failure(String message) {
    return new EnvsparkException(
        credentials.redactOutput((message + "\n" + String.join("\n", failures)).strip()));
  }
}
