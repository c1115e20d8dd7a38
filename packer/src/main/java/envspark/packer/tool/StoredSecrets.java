package envspark.packer.tool;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.stream.Collectors.toList;

import envspark.packer.cache.Cache;
import envspark.packer.cache.CacheLayout;
import envspark.packer.model.CondaPackage;
import envspark.packer.model.Lock;
import envspark.packer.prefix.InstalledPackage;
import envspark.packer.prefix.Python;
import envspark.packer.support.Credentials;
import envspark.packer.support.Folders;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Takes passwords and tokens out of the files in which conda tools and pip note where each package
 * came from. A file keeps its time, and its size where it shrinks, so that a prefix that is already
 * in the cache still matches its manifest.
 */
public final class StoredSecrets {
  private static final String URL_ENDS = " \t\r\n\"";

  private final Credentials credentials;

  /** The {@code credentials} tell which other parts of a URL are the values of variables. */
  public StoredSecrets(Credentials credentials) {
    this.credentials = credentials;
  }

  private static StoredSecrets withoutVariables() {
    return new StoredSecrets(new Credentials(List.of(), Map.of()));
  }

  /** For a prefix that was installed with credentials that are not known here. */
  public static void removeFrom(Path prefix) throws IOException {
    StoredSecrets secrets = withoutVariables();
    secrets.removeCondas(prefix);
    secrets.removePips(prefix);
  }

  /** Cleans the prefixes that were cached before installs did so. It looks once for each cache. */
  public static void removeFrom(Cache cache) throws IOException {
    Path done = cache.path(CacheLayout.SECRETS_REMOVED);
    if (Files.exists(done)) {
      return;
    }
    withoutVariables().removeFromIndexes(cache);
    List<Path> slots = cache.entries(CacheLayout.ENVS);
    for (Path slot : slots) {
      try {
        removeFrom(slot.resolve("prefix"));
      } catch (NoSuchFileException prunedMeanwhile) {
        // Its secrets have gone with it.
      }
    }
    if (!slots.isEmpty()) {
      Folders.write(done, "");
    }
  }

  /** conda notes each channel's URL beside its index. */
  public void removeFromIndexes(Cache cache) throws IOException {
    for (Path file : Folders.list(cache.path(CacheLayout.REPODATA).resolve("cache"))) {
      if (file.toString().matches(".*\\.(info|state)\\.json")) {
        clean(file);
      }
    }
  }

  void removeCondas(Path prefix) throws IOException {
    clean(prefix.resolve("conda-meta/history"));
    for (Path record : InstalledPackage.records(prefix)) {
      clean(record);
    }
  }

  /** From the tool's package {@code caches}, for the packages that it was given secrets for. */
  void removeFromDownloads(Lock lock, Path prefix, List<Path> caches) throws IOException {
    for (CondaPackage row : lock.conda()) {
      if (credentials.forDownload(row.url()).equals(row.url())) {
        continue;
      }
      String name = String.join("-", row.name(), row.version(), row.build());
      List<Path> places = caches.stream().map(cache -> cache.resolve(name)).collect(toList());
      // mamba keeps a folder for each channel, which the prefix's record names.
      Path record = prefix.resolve("conda-meta/" + name + ".json");
      if (Files.exists(record)) {
        InstalledPackage.read(record).source().ifPresent(places::add);
      }
      for (Path unpacked : places) {
        clean(unpacked.resolve("info/repodata_record.json"));
        clean(unpacked.resolveSibling("urls.txt"));
      }
    }
  }

  void removePips(Path prefix) throws IOException {
    Optional<Python> python = Python.in(prefix);
    if (python.isPresent()) {
      for (Path folder : Folders.list(python.get().sitePackages)) {
        clean(folder.resolve("direct_url.json"));
      }
    }
  }

  /** Another user's package cache cannot be written, and is left alone. */
  private void clean(Path file) throws IOException {
    if (!Files.isRegularFile(file, LinkOption.NOFOLLOW_LINKS)
        || !Files.isWritable(Folders.parent(file))) {
      return;
    }
    String text = Files.readString(file, ISO_8859_1);
    String bare = withoutSecrets(text);
    if (bare.equals(text)) {
      return;
    }
    // Blank lines mean nothing in any of these files.
    String padding = "\n".repeat(Math.max(0, text.length() - bare.length()));
    Path aside = Folders.aside(file);
    try {
      Files.writeString(aside, bare + padding, ISO_8859_1);
      Files.setPosixFilePermissions(aside, Files.getPosixFilePermissions(file));
      Files.setLastModifiedTime(aside, Files.getLastModifiedTime(file));
      Folders.replace(aside, file);
    } finally {
      Files.deleteIfExists(aside);
    }
  }

  /** A prefix's records run to many megabytes, which a regular expression is slow to search. */
  private String withoutSecrets(String text) {
    StringBuilder bare = new StringBuilder();
    int done = 0;
    for (int at = text.indexOf("://"); at >= 0; at = text.indexOf("://", done)) {
      int start = at;
      while (start > done && Character.isLetter(text.charAt(start - 1))) {
        start--;
      }
      int end = at;
      while (end < text.length()
          && URL_ENDS.indexOf(text.charAt(end)) < 0
          && !text.startsWith("::", end)) {
        end++;
      }
      bare.append(text, done, start).append(credentials.forLock(text.substring(start, end)));
      done = end;
    }
    return bare.append(text, done, text.length()).toString();
  }
}
