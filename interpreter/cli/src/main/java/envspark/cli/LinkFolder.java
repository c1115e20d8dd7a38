package envspark.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.util.stream.Collectors.joining;

import envspark.packer.support.Command;
import envspark.packer.support.EnvsparkException;
import envspark.packer.support.Folders;
import envspark.packer.support.Resources;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * The folder that {@code envspark link} writes.
 *
 * <pre>
 * bin/python, python3, R, Rscript   each calls .link/start with its own name
 * pyvenv.cfg                        makes VS Code take this folder for the environment
 * .link/start                       calls 'envspark exec' with the flags, to run inside.sh
 * .link/inside.sh                   starts the environment's program
 * .link/R, probe.R, session.R       the R home and the profiles for RStudio
 * </pre>
 *
 * <p>The folder may hold the user's files too, so each of ours says in its first lines that it is
 * ours. Only its owner can enter {@code .link}, since a setting may be a secret.
 *
 * <p>There is no {@code bin/activate}, on purpose. VS Code would give its terminals the variables
 * of the environment as it was at that moment. Without one, it only puts {@code bin} on their PATH.
 */
final class LinkFolder {
  private static final String MARK = "# Written by envspark link, which replaces this file.\n";
  private static final String SHEBANG = "#!/bin/bash\n";
  private static final List<String> PROGRAMS = List.of("python", "python3", "R", "Rscript");

  private final Path folder;
  private final Path own;

  LinkFolder(Path folder) throws IOException {
    if (folder.toString().isEmpty()) {
      throw new EnvsparkException("The folder's name is empty. Give one, such as .envspark.");
    }
    // The scripts must not depend on the working folder, as a path with ".." would.
    this.folder = folder.toFile().getCanonicalFile().toPath();
    own = this.folder.resolve(".link");
  }

  Path bin() {
    return folder.resolve("bin");
  }

  /** Fails if the folder cannot be written without harm to what is in it. */
  void check() throws IOException {
    Path existing = bin();
    while (!Files.exists(existing, NOFOLLOW_LINKS)) {
      existing = Folders.parent(existing);
    }
    if (!Files.isDirectory(existing) || !Files.isWritable(existing)) {
      throw new EnvsparkException(
          existing + " is not a folder that you can write in. Name another, such as .envspark.");
    }
    for (String program : PROGRAMS) {
      if (isForeign(bin().resolve(program))) {
        throw inTheWay(bin().resolve(program));
      }
    }
    if (isForeign(folder.resolve("pyvenv.cfg"))) {
      throw inTheWay(folder.resolve("pyvenv.cfg"));
    }
    if (Files.exists(own, NOFOLLOW_LINKS) && !isOurs(own.resolve(".gitignore"))) {
      throw inTheWay(own);
    }
  }

  private static EnvsparkException inTheWay(Path file) {
    return new EnvsparkException(
        file
            + " is there already, and envspark did not write it. Name another folder, such as .envspark.");
  }

  /** Returns what the user should hear. {@code defaults} is bash that runs first. */
  List<String> write(Path envspark, List<String> flags, String defaults) throws IOException {
    List<String> notes = new ArrayList<>();
    Path venv = folder.resolve("pyvenv.cfg");
    // That file changes how Python, pytest and --code treat everything in its folder.
    boolean alone = Folders.list(folder).isEmpty() || isOurs(venv);
    Files.createDirectories(bin());
    if (alone) {
      Folders.write(venv, MARK);
    } else {
      notes.add(folder + " holds other files too. For VS Code, link into a folder of its own.");
    }
    writeOwn(envspark, flags, defaults);
    for (String program : PROGRAMS) {
      writeScript(
          bin().resolve(program),
          "_start="
              + Command.quote(own.resolve("start").toString())
              + "\n[ -x \"$_start\" ] && exec \"$_start\" "
              + program
              + " \"$@\"\n"
              + "echo \"envspark: $0 was linked in another folder."
              + " Run 'envspark link' again.\" >&2\nexit 127\n");
    }
    Path ignore = folder.resolve(".gitignore");
    if (isForeign(ignore)) {
      notes.add("The scripts name paths of this machine. Add them to " + ignore + ".");
    } else {
      Folders.write(
          ignore,
          MARK
              + "/.gitignore\n/pyvenv.cfg\n"
              + PROGRAMS.stream().map(program -> "/bin/" + program + "\n").collect(joining()));
    }
    return notes;
  }

  private void writeOwn(Path envspark, List<String> flags, String defaults) throws IOException {
    Files.createDirectories(own, Folders.PRIVATE);
    Files.setPosixFilePermissions(own, Folders.PRIVATE.value());
    Folders.write(own.resolve(".gitignore"), MARK + "*\n");
    for (String name : List.of("inside.sh", "probe.R", "session.R")) {
      Folders.write(own.resolve(name), Resources.text(LinkFolder.class, "link/" + name));
    }
    // inside.sh makes the R home anew when this is gone. A moved folder needs that.
    Files.deleteIfExists(own.resolve("R/lib"));
    // The script is sourced, which keeps the settings off any command line that ps would show.
    writeScript(
        own.resolve("start"),
        defaults
            + withoutBinOnPath()
            + "set -- exec "
            + flags.stream().map(Command::quote).collect(joining(" "))
            + " -- /bin/bash "
            + Command.quote(own.resolve("inside.sh").toString())
            + " \"$@\"\n. "
            + Command.quote(envspark.toString())
            + "\n");
  }

  /** Spark's scripts run python3, which would call envspark again while it waits for them. */
  private String withoutBinOnPath() {
    return "_bin="
        + Command.quote(bin().toString())
        + "\nPATH=:$PATH:\nwhile [[ $PATH == *:\"$_bin\":* ]]; do PATH=${PATH/\":$_bin:\"/:}; done\n"
        + "PATH=${PATH#:}\nexport PATH=${PATH%:}\n";
  }

  /** Completes the files that depend on the environment as it is now. */
  List<String> prepareCommand() {
    return List.of(own.resolve("start").toString(), "prepare");
  }

  /** An editor may call the script at any moment, so it appears whole and executable. */
  private static void writeScript(Path file, String body) throws IOException {
    Path draft = Folders.aside(file);
    try {
      Files.createFile(draft, Folders.PRIVATE);
      Files.writeString(draft, SHEBANG + MARK + body);
      Folders.replace(draft, file);
    } finally {
      Files.deleteIfExists(draft);
    }
  }

  private static boolean isForeign(Path file) throws IOException {
    return Files.exists(file, NOFOLLOW_LINKS) && !isOurs(file);
  }

  private static boolean isOurs(Path file) throws IOException {
    if (!Files.isRegularFile(file, NOFOLLOW_LINKS)) {
      return false;
    }
    try (InputStream in = Files.newInputStream(file)) {
      return new String(in.readNBytes((SHEBANG + MARK).length()), ISO_8859_1).contains(MARK);
    }
  }
}
