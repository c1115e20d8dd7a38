package envspark.packer.install;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.stream.Collectors.joining;

import envspark.packer.prefix.Activation;
import envspark.packer.support.Command;
import envspark.packer.support.Digests;
import envspark.packer.support.EnvsparkException;
import envspark.packer.support.Folders;
import envspark.packer.support.Inputs;
import envspark.packer.support.Progress;
import envspark.packer.support.Resources;
import java.io.IOException;
import java.nio.file.FileSystemLoopException;
import java.nio.file.FileVisitOption;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * An R that conda did not build, such as a copy of a distribution's. It is laid out as conda's is,
 * with the libraries that it needs, and from there on is packed like any other prefix.
 */
public final class ForeignR {
  /** Every node has these, and must use its own. */
  private static final Pattern GLIBC =
      Pattern.compile(
          "(ld-linux.*|ld64|lib(c|m|dl|rt|pthread|util|resolv|anl|mvec|BrokenLocale|nss_\\w+))\\.so.*|libnsl\\.so\\.1");

  private static final Pattern LDD =
      Pattern.compile("\\s*([^\\s/]+) => (not found|(/.*) \\(0x\\w+\\))");
  private static final Path ZONES = Path.of("/usr/share/zoneinfo");

  private final Path root;
  private final Path home;

  private ForeignR(Path root, Path home) {
    this.root = root;
    this.home = home;
  }

  /** Finds R's home at {@code root}, or where {@code make install} puts it below. */
  public static Optional<ForeignR> in(Path root) {
    return Stream.of("", "lib/R", "lib64/R")
        .map(root::resolve)
        .filter(
            home ->
                Files.isRegularFile(home.resolve("bin/exec/R"))
                    && !Files.exists(root.resolve("conda-meta")))
        .findFirst()
        .map(home -> new ForeignR(root, home));
  }

  /** A key for its content. */
  public String hash() throws IOException {
    List<String> parts =
        new ArrayList<>(
            List.of(Resources.text(ForeignR.class, "ldpaths.sh"), Activation.digestOfScripts()));
    // There are too many files to watch each. An install or an upgrade changes one of these.
    Stream.of("bin/exec/R", "library", "site-library").map(home::resolve).forEach(Inputs::stamp);
    for (Path file : files(home)) {
      parts.add(home.relativize(file) + " " + Digests.checksum(file));
    }
    return Digests.key(parts);
  }

  public void install(Path prefix, Progress progress) throws IOException, InterruptedException {
    progress.report("Gathering R and its libraries", Progress.UNKNOWN);
    Path target = prefix.resolve("lib/R");
    copy(home, target);
    String launcher = Files.readString(target.resolve("bin/R"), ISO_8859_1);
    Matcher share = Pattern.compile("(?m)^R_SHARE_DIR=\"?(/[^\"\\n]*)").matcher(launcher);
    if (!Files.isDirectory(target.resolve("share"))) {
      // Debian keeps it apart from the rest.
      if (!share.find() || !Files.isDirectory(Path.of(share.group(1)))) {
        throw new EnvsparkException(
            home
                + " has no share folder. Copy that of the R installation into it (/usr/share/R/share on Debian).");
      }
      copy(Path.of(share.group(1)), target.resolve("share"));
    }
    gatherLibraries(target);
    Files.writeString(
        target.resolve("bin/R"),
        launcher
            .replaceAll(
                "(?m)^(\\s*)R_HOME_DIR=.*",
                "$1" + Matcher.quoteReplacement("R_HOME_DIR=" + Command.quote(target.toString())))
            .replaceAll("(?m)^R_SHARE_DIR=.*", "R_SHARE_DIR=\\${R_HOME}/share")
            .replaceAll("(?m)^R_INCLUDE_DIR=.*", "R_INCLUDE_DIR=\\${R_HOME}/include")
            .replaceAll("(?m)^R_DOC_DIR=.*", "R_DOC_DIR=\\${R_HOME}/doc"),
        ISO_8859_1);
    Files.writeString(target.resolve("etc/ldpaths"), Resources.text(ForeignR.class, "ldpaths.sh"));
    Files.writeString(
        target.resolve("etc/Renviron"),
        "\nR_LIBS_SITE=${R_HOME}/site-library\n",
        StandardOpenOption.APPEND,
        StandardOpenOption.CREATE);
    Files.move(target.resolve("bin/Rscript"), target.resolve("bin/.Rscript"));
    Files.writeString(target.resolve("bin/Rscript"), Activation.rscript())
        .toFile()
        .setExecutable(true, false);
    for (String program : List.of("R", "Rscript")) {
      Files.createSymbolicLink(
          Files.createDirectories(prefix.resolve("bin")).resolve(program),
          Path.of("../lib/R/bin", program));
    }
    if (Files.isDirectory(ZONES)) {
      copy(ZONES, prefix.resolve("share/zoneinfo"));
    }
    Files.createDirectory(prefix.resolve("conda-meta"));
  }

  /**
   * The loader itself says what each binary needs. It looks first among the files that came along.
   */
  private void gatherLibraries(Path target) throws IOException, InterruptedException {
    Set<String> searched = new LinkedHashSet<>(List.of(home.resolve("lib").toString()));
    files(root).stream()
        .filter(file -> file.getFileName().toString().matches("lib.*\\.so.*"))
        .forEach(file -> searched.add(Folders.parent(file).toString()));
    Map<String, String> variables =
        Map.of(
            "PATH", "/usr/bin:/bin", "LC_ALL", "C", "LD_LIBRARY_PATH", String.join(":", searched));
    SortedMap<String, Path> missing = new TreeMap<>();
    for (Path binary : files(home)) {
      Path name = home.relativize(binary);
      if (!name.toString().endsWith(".so") && !name.equals(Path.of("bin/exec/R"))) {
        continue;
      }
      for (String line :
          new Command(List.of("ldd", binary.toString()), variables).run().out.split("\n", -1)) {
        Matcher library = LDD.matcher(line);
        if (!library.matches() || GLIBC.matcher(library.group(1)).matches()) {
          continue;
        }
        Path copy = Files.createDirectories(target.resolve("lib")).resolve(library.group(1));
        if (library.group(3) == null) {
          missing.putIfAbsent(library.group(1), name);
        } else if (!Files.exists(copy)) {
          Files.copy(Path.of(library.group(3)), copy);
        }
      }
    }
    if (!missing.isEmpty()) {
      throw new EnvsparkException(
          "This R needs libraries that are neither with it nor on this machine: "
              + missing.entrySet().stream()
                  .map(entry -> entry.getKey() + " (for " + entry.getValue() + ")")
                  .collect(joining(", "))
              + ". Copy them into its lib folder.");
    }
  }

  /** Links are followed: a distribution's lead to /etc and /usr/share, which nodes lack. */
  private static void copy(Path from, Path to) throws IOException {
    for (Path file : files(from)) {
      Path copy = to.resolve(from.relativize(file));
      Files.createDirectories(Folders.parent(copy));
      Files.copy(file, copy).toFile().setWritable(true);
    }
  }

  private static List<Path> files(Path folder) throws IOException {
    List<Path> files = new ArrayList<>();
    Files.walkFileTree(
        folder,
        EnumSet.of(FileVisitOption.FOLLOW_LINKS),
        Integer.MAX_VALUE,
        new SimpleFileVisitor<>() {
          @Override
          public FileVisitResult visitFile(Path file, BasicFileAttributes attributes) {
            if (attributes.isRegularFile()) {
              files.add(file);
            } else if (file.endsWith("etc/Renviron")) {
              throw new EnvsparkException(
                  file + " is a link to nothing. Copy R with its links followed (cp -L).");
            }
            return FileVisitResult.CONTINUE;
          }

          @Override
          public FileVisitResult visitFileFailed(Path file, IOException failure)
              throws IOException {
            if (failure instanceof FileSystemLoopException) {
              return FileVisitResult.CONTINUE;
            }
            throw failure;
          }
        });
    Collections.sort(files);
    return files;
  }
}
