package envspark.packer.support;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.FileVisitOption;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.regex.Pattern;

/** A folder of the user's own code, less what tools leave in it. */
public final class SourceTree {
  private static final int MOST_FILES = 50_000;
  private static final long MOST_BYTES = 1L << 30;
  private static final Pattern LITTER =
      Pattern.compile("\\..*|__pycache__|.*\\.(pyc|egg-info|ipynb|zpln)|.*~");
  private static final Set<String> PROJECT_LITTER =
      Set.of("build", "dist", "node_modules", "spark-warehouse", "metastore_db");

  private static final Pattern BUILD_IMPORT =
      Pattern.compile("(?m)^\\s*(from|import)\\s.*\\b(setuptools|distutils|skbuild)\\b");

  private SourceTree() {}

  public static boolean isProject(Path folder) throws IOException {
    return Inputs.exists(folder.resolve("pyproject.toml")) || hasSetupScript(folder);
  }

  /**
   * A package may have a module that is merely named setup.py, and a project may have a stray
   * __init__.py beside its own. Where both files are there, the imports tell.
   */
  public static boolean hasSetupScript(Path folder) throws IOException {
    Path script = folder.resolve("setup.py");
    return Inputs.isFile(script)
        && (!Files.exists(folder.resolve("__init__.py"))
            || BUILD_IMPORT.matcher(Files.readString(script, ISO_8859_1)).find());
  }

  /** The files, by relative name. Hidden ones, such as {@code .env}, are not among them. */
  public static SortedMap<String, Path> files(Path root) throws IOException {
    return files(root, folder -> {});
  }

  private static SortedMap<String, Path> files(Path root, Consumer<Path> entering)
      throws IOException {
    SortedMap<String, Path> files = new TreeMap<>();
    boolean project = isProject(root);
    Files.walkFileTree(
        root,
        EnumSet.of(FileVisitOption.FOLLOW_LINKS),
        Integer.MAX_VALUE,
        new SimpleFileVisitor<>() {
          private long bytes;

          @Override
          public FileVisitResult preVisitDirectory(Path folder, BasicFileAttributes attributes) {
            boolean litter =
                isLitter(folder)
                    || (project && PROJECT_LITTER.contains(root.relativize(folder).toString()))
                    || Files.exists(folder.resolve("pyvenv.cfg"))
                    || Files.exists(folder.resolve("conda-meta"));
            if (litter && !folder.equals(root)) {
              return FileVisitResult.SKIP_SUBTREE;
            }
            entering.accept(folder);
            return FileVisitResult.CONTINUE;
          }

          @Override
          public FileVisitResult visitFile(Path file, BasicFileAttributes attributes)
              throws IOException {
            if (attributes.isRegularFile() && !isLitter(file) && !(project && isLock(file))) {
              files.put(root.relativize(file).toString(), file);
              bytes += attributes.size();
            }
            if (files.size() > MOST_FILES || bytes > MOST_BYTES) {
              throw new EnvsparkException(
                  root
                      + " is past the limit for code, which is "
                      + MOST_FILES
                      + " files and 1 GiB. Keep data out of it, or name only the package's folder.");
            }
            return FileVisitResult.CONTINUE;
          }
        });
    return files;
  }

  /** The SHA-256 of a file, or one over all the files of a folder. */
  public static String digest(Path path) throws IOException {
    if (!Files.isDirectory(path)) {
      return Digests.ofFile(path);
    }
    List<String> parts = new ArrayList<>();
    for (Map.Entry<String, Path> file : files(path, Inputs::names).entrySet()) {
      parts.add(file.getKey() + " " + Digests.ofFile(file.getValue()));
    }
    return Digests.of(parts);
  }

  public static Path copy(Path root, Path target) throws IOException {
    for (Map.Entry<String, Path> file : files(root).entrySet()) {
      Path copy = target.resolve(file.getKey());
      Files.createDirectories(Folders.parent(copy));
      Files.copy(file.getValue(), copy);
    }
    if (Files.exists(root.resolve(".git"))) {
      // Many projects take their version from git.
      Files.createSymbolicLink(target.resolve(".git"), root.resolve(".git"));
    }
    return target;
  }

  private static boolean isLitter(Path path) {
    return LITTER.matcher(String.valueOf(path.getFileName())).matches();
  }

  /** A lock holds its project's digest, so it cannot be part of it. */
  private static boolean isLock(Path file) throws IOException {
    try (InputStream in = Files.newInputStream(file)) {
      return new String(in.readNBytes(64), ISO_8859_1)
          .matches("(?s)# platform: \\S+\r?\n# spec .*");
    }
  }
}
