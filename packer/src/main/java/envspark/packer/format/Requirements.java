package envspark.packer.format;

import static java.util.stream.Collectors.toList;
import static java.util.stream.Collectors.toSet;

import envspark.packer.model.PipLines;
import envspark.packer.model.PipPackage;
import envspark.packer.model.Spec;
import envspark.packer.support.Credentials;
import envspark.packer.support.Digests;
import envspark.packer.support.EnvsparkException;
import envspark.packer.support.Folders;
import envspark.packer.support.Inputs;
import envspark.packer.support.LocalPaths;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * What a spec asks of pip. Parsing requirements is left to pip; this only follows the lines that
 * name local files and projects, because those count by their content.
 */
public final class Requirements {
  private static final int MOST_NESTING = 10;
  private static final int MOST_FILES = 100;
  private static final Pattern INCLUDE =
      Pattern.compile("(-r|-c|--requirement|--constraint)[\\s=]*(.+)");
  private static final Pattern PROJECT =
      Pattern.compile(
          "(-e\\s*|--editable[\\s=]+)?(?:[\\w.-]+(\\[.*?])?\\s*@\\s*(?=file:))?(.+?)(?:#egg=[\\w.-]+)?(\\[[^\\]]*])?");
  private static final Pattern INDEX_OPTION =
      Pattern.compile("(-i|--index-url|--extra-index-url|--trusted-host)\\b.*");
  private static final Pattern WELL_FORMED = Pattern.compile("[-\\w./~$].*");

  /** The requirements and options, with included files in their places. */
  public final List<String> lines = new ArrayList<>();

  public final List<String> constraints = new ArrayList<>();
  public final List<Project> projects = new ArrayList<>();

  /** The content of a pylock.toml; otherwise empty. */
  public final String pylock;

  /**
   * Lines that are complete as they are. Like a pylock.toml's, their files are chosen before the
   * others.
   */
  public final List<String> locked;

  /** What relative paths start from. */
  public final Path folder;

  private int files;

  private Requirements(Spec spec) {
    folder = spec.folder();
    pylock = spec.pylock();
    locked = spec.lockedPip();
  }

  public static Requirements of(Spec spec) throws IOException {
    Requirements requirements = new Requirements(spec);
    requirements.add(spec.pip(), spec.folder(), requirements.lines, 0);
    requirements.constraints.addAll(spec.pipConstraints());
    return requirements;
  }

  /** The {@link #lines}, and those of the projects. */
  public List<String> allLines() {
    return Stream.concat(lines.stream(), projects.stream().map(project -> project.line))
        .collect(toList());
  }

  /** The folders of the editable projects. */
  public List<Path> editable() {
    return projects.stream()
        .filter(project -> project.editable)
        .map(project -> project.path)
        .collect(toList());
  }

  /** A requirements file's lines, with continuations joined and comments removed. */
  static List<String> logicalLines(Text text) {
    List<String> lines = new ArrayList<>();
    StringBuilder line = new StringBuilder();
    for (int i = 0; i < text.lines.size(); i++) {
      String piece = text.lines.get(i).replaceFirst("(^|\\s)#.*", "").strip();
      if (line.length() == 0 && !piece.isEmpty() && !WELL_FORMED.matcher(piece).matches()) {
        throw text.error(
            i + 1,
            "this is not a pip requirement. Write a name and a version, as in requests==2.32.");
      }
      line.append(piece.replaceFirst("\\s*\\\\$", " "));
      boolean goesOn = (piece.endsWith("\\") || piece.isEmpty()) && i + 1 < text.lines.size();
      if (!goesOn && line.length() > 0) {
        lines.add(line.toString().strip());
        line.setLength(0);
      }
    }
    return lines;
  }

  private void add(List<String> given, Path includer, List<String> into, int depth)
      throws IOException {
    for (String line : given) {
      Matcher include = INCLUDE.matcher(line);
      if (include.matches() && !include.group(2).matches("https?:.*")) {
        Path file = LocalPaths.resolve(includer, unquote(include.group(2)));
        if (depth >= MOST_NESTING || ++files > MOST_FILES) {
          throw new EnvsparkException(
              "Requirement files include each other past the limit of "
                  + MOST_NESTING
                  + " levels or "
                  + MOST_FILES
                  + " files, at "
                  + file
                  + ". Check for a loop.");
        }
        add(
            logicalLines(Text.of(file)),
            Folders.parent(file),
            include.group(1).matches("-c|--constraint") ? constraints : into,
            depth + 1);
      } else if (!addProject(line)) {
        // A repository is pinned to its commit, and has nothing to edit.
        into.add(line.replaceFirst("^(-e\\s*|--editable[\\s=]+)", ""));
      }
    }
  }

  private boolean addProject(String line) {
    Matcher project = PROJECT.matcher(line);
    if (!project.matches() || project.group(3).matches("(?!file:)[\\w+]+://.*")) {
      return false;
    }
    boolean editable = project.group(1) != null;
    String typed = unquote(project.group(3));
    // As for pip, a bare word is a package's name even where a folder has that name.
    if (!editable && !typed.matches("(file:|\\.|~).*|[^\\s-]\\S*/.*|/.*")) {
      return false;
    }
    Path path = LocalPaths.resolve(folder, typed);
    if (typed.startsWith("file:")
        && !Inputs.exists(
            LocalPaths.resolve(folder, typed.replaceFirst("\\s*[#;].*| +--hash.*", "")))) {
      throw new EnvsparkException(
          "The requirement '"
              + line
              + "' names a path that this machine does not have. 'pip freeze' writes such lines for conda's packages. Give a version there, as in name==1.0, or export again with 'pip list --format=freeze'.");
    }
    if (!editable && !Inputs.isFolder(path)) {
      return false;
    }
    String extras = Objects.toString(project.group(2), Objects.toString(project.group(4), ""));
    projects.add(new Project(line, path, extras, editable));
    return true;
  }

  private static String unquote(String path) {
    return path.strip().replaceFirst("^([\"'])(.*)\\1$", "$2");
  }

  public boolean isEmpty() {
    return !hasLocked() && !hasOpen();
  }

  private boolean hasLocked() {
    return !pylock.isEmpty() || !locked.isEmpty();
  }

  /** Whether it asks for anything beyond what is locked. */
  public boolean hasOpen() {
    return lines.size() > indexOptions().size() || !projects.isEmpty();
  }

  /** Those of the locked {@code rows} that no line replaces. */
  public List<PipPackage> stillWanted(List<PipPackage> rows) {
    Set<String> named =
        lines.stream().flatMap(line -> PipLines.name(line).stream()).collect(toSet());
    return rows.stream().filter(row -> !named.contains(row.name())).collect(toList());
  }

  /** The lines that say where packages come from, which installing needs too. */
  public List<String> indexOptions() {
    return lines.stream().filter(line -> INDEX_OPTION.matcher(line).matches()).collect(toList());
  }

  /** Every URL as typed, perhaps with credentials. */
  public List<String> urls() {
    return Credentials.urlsIn(
        String.join("\n", lines) + "\n" + String.join("\n", locked) + "\n" + pylock);
  }

  /** Whether the same words would mean other files in another folder. */
  public boolean isLocal() {
    Pattern path =
        Pattern.compile(
            "file:|(^|[\\s=])\\.{0,2}/|(-f|--find-links)[\\s=]+[^:]+$|^[^:]+\\.(whl|zip|gz)\\b");
    return !projects.isEmpty()
        || Pattern.compile("\\bpath\\s*=").matcher(pylock).find()
        || Stream.concat(lines.stream(), locked.stream())
            .anyMatch(line -> path.matcher(line).find());
  }

  /** All that decides what pip chooses, in an order of its own. */
  public List<String> keyParts() throws IOException {
    Set<String> parts = new TreeSet<>();
    lines.forEach(line -> parts.add("line " + Credentials.strip(line)));
    constraints.forEach(line -> parts.add("constraint " + Credentials.strip(line)));
    parts.add("pylock " + Credentials.strip(pylock));
    locked.forEach(line -> parts.add("locked " + Credentials.strip(line)));
    for (Project project : projects) {
      parts.add("project " + project.line);
      // Of an editable project only the dependencies are in the environment.
      for (String name : List.of("pyproject.toml", "setup.py", "setup.cfg", "requirements.txt")) {
        Path metadata = project.path.resolve(name);
        if (Inputs.isFile(metadata)) {
          parts.add(project.line + " " + name + " " + Digests.of(Text.of(metadata).lines));
        }
      }
    }
    return new ArrayList<>(parts);
  }

  /** A project in a local folder. */
  public static final class Project {
    private final String line;
    public final Path path;

    /** As in {@code [sql]}, or empty. */
    public final String extras;

    public final boolean editable;

    private Project(String line, Path path, String extras, boolean editable) {
      this.line = line;
      this.path = path;
      this.extras = extras;
      this.editable = editable;
    }
  }
}
