package envspark.packer.tool;

import envspark.packer.cache.Cache;
import envspark.packer.cache.CacheLayout;
import envspark.packer.support.Command;
import envspark.packer.support.Credentials;
import envspark.packer.support.Digests;
import envspark.packer.support.EnvsparkException;
import envspark.packer.support.Folders;
import envspark.packer.support.Progress;
import envspark.packer.support.SourceTree;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.List;
import java.util.Map;

/** Builds the wheels of local projects, and keeps them in the cache. */
final class ProjectWheels {
  private final PipProcess pip;
  private final Cache cache;
  private final Credentials credentials;
  private final Pip.Toolbox toolbox;

  ProjectWheels(PipProcess pip, Cache cache, Credentials credentials, Pip.Toolbox toolbox) {
    this.pip = pip;
    this.cache = cache;
    this.credentials = credentials;
    this.toolbox = toolbox;
  }

  /** The project's wheel, built once for each state of its files. */
  Path of(Path project, Progress progress) throws IOException, InterruptedException {
    if (!SourceTree.isProject(project)) {
      throw new EnvsparkException(project + " has no pyproject.toml or setup.py. Check the path.");
    }
    Path folder =
        cache
            .folder(CacheLayout.CODE)
            .resolve(Digests.key(List.of(SourceTree.digest(project), pip.python.version)));
    try (Closeable unused = cache.build(folder, progress)) {
      if (Folders.list(folder).isEmpty()) {
        try (Cache.Scratch scratch = cache.scratch()) {
          Folders.replace(build(project, scratch.folder, progress), folder);
        }
      }
      Files.setLastModifiedTime(folder, FileTime.from(Instant.now()));
      return Folders.list(folder).get(0);
    }
  }

  /** From a copy, so the user's folder gets no build files, and stale ones never get in. */
  private Path build(Path project, Path scratch, Progress progress)
      throws IOException, InterruptedException {
    String setuptools = toolbox.python(pip.python.version).sitePackages.toString();
    progress.report("Building " + project.getFileName(), Progress.UNKNOWN);
    Path copy = SourceTree.copy(project, scratch.resolve("source"));
    Path out = scratch.resolve("wheel");
    // Most projects build with what is at hand, which is quick and needs no network.
    Command.Result result =
        pip.runHere(
            scratch,
            Map.of("PYTHONPATH", setuptools),
            "wheel",
            "--no-deps",
            "--no-build-isolation",
            "--check-build-dependencies",
            "-w",
            out,
            copy);
    if (result.exit != 0
        && (result.err.contains("build dependencies")
            || result.err.contains("BackendUnavailable"))) {
      result = pip.runHere(scratch, Map.of(), "wheel", "--no-deps", "-w", out, copy);
    }
    if (result.exit != 0) {
      throw new EnvsparkException(
          project
              + " could not be built. Fix it until 'pip wheel' works on it.\n"
              + credentials.redactOutput(result.tail()));
    }
    return out;
  }
}
