package envspark.packer.format;

import static java.util.stream.Collectors.toList;

import envspark.packer.support.EnvsparkException;
import envspark.packer.support.Folders;
import envspark.packer.support.Inputs;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.io.IOUtils;
import org.yaml.snakeyaml.reader.UnicodeReader;

/** An environment file's lines, rid of what saving and pasting add, and where they came from. */
public final class Text {
  private static final Pattern CONFLICT = Pattern.compile("(<{7}|>{7})( .*)?");

  private static final Pattern QUOTE = Pattern.compile("[\"']");

  /** How errors name it. */
  public final String name;

  /** What relative paths in it start from. */
  public final Path folder;

  public final List<String> lines;

  /** Empty for a text that was pasted or downloaded, and so has no other files beside it. */
  public final Optional<Path> file;

  public Text(String name, String content, Path folder) {
    this(name, content, folder, Optional.empty());
  }

  private Text(String name, String content, Path folder, Optional<Path> file) {
    this.file = file;
    this.name = name;
    this.folder = folder;
    if (content.length() > Definition.MOST_BYTES) {
      throw tooLarge(name);
    }
    this.lines =
        dedent(content.replaceFirst("^\uFEFF", "").lines().map(Text::unpaste).collect(toList()));
    for (int i = 0; i < lines.size(); i++) {
      if (CONFLICT.matcher(lines.get(i).strip()).matches()) {
        throw error(i + 1, "this is a merge conflict. Resolve it and run again.");
      }
      if (lines.get(i).chars().anyMatch(c -> c < ' ' && c != '\t')) {
        file.ifPresent(OtherFiles::refuse);
        throw error(
            i + 1, "it holds a control character, such as a terminal's colour code. Remove it.");
      }
    }
  }

  public static Text of(Path file) throws IOException {
    if (Inputs.isFolder(file)) {
      throw new EnvsparkException(
          file
              + " is a folder. Name an environment file; an installed environment takes prefix= (--env-prefix, or -p for pack).");
    }
    return new Text(
        file.toString(), read(file, file.toString()), Folders.parent(file), Optional.of(file));
  }

  /** The local {@code copy} of a file elsewhere, which goes by its own {@code name}. */
  public static Text ofCopy(Path copy, String name, Path folder) throws IOException {
    return new Text(name, read(copy, name), folder);
  }

  private static String read(Path file, String name) throws IOException {
    try (InputStream in = Files.newInputStream(Inputs.content(file))) {
      byte[] bytes = in.readNBytes(Definition.MOST_BYTES + 1);
      if (bytes.length > Definition.MOST_BYTES) {
        OtherFiles.refuse(file);
        throw tooLarge(name);
      }
      return IOUtils.toString(new UnicodeReader(new ByteArrayInputStream(bytes)));
    } catch (CharacterCodingException e) {
      OtherFiles.refuse(file);
      throw new EnvsparkException(
          name + " is not UTF-8 text. If it is an environment file, save it as UTF-8.", e);
    }
  }

  /** Whether a whole line matches. */
  public boolean has(Pattern line) {
    return lines.stream().anyMatch(candidate -> line.matcher(candidate).matches());
  }

  /** An error at a line, counted from 1. */
  public EnvsparkException error(int line, String message) {
    return new EnvsparkException(name + ", line " + line + ": " + message);
  }

  public EnvsparkException error(String message) {
    return new EnvsparkException(name + ": " + message);
  }

  private static EnvsparkException tooLarge(String name) {
    return new EnvsparkException(
        name
            + " is larger than the limit of "
            + (Definition.MOST_BYTES >> 20)
            + " MiB. Check that it is an environment file.");
  }

  /** Web pages and chats add code fences, and turn spaces into no-break ones. */
  private static String unpaste(String line) {
    Matcher quote = QUOTE.matcher(line);
    int plain = quote.find() ? quote.start() : line.length();
    return line.strip().startsWith("```")
        ? ""
        : line.substring(0, plain).replace('\u00a0', ' ') + line.substring(plain);
  }

  private static List<String> dedent(List<String> lines) {
    int indent =
        lines.stream()
            .filter(line -> !line.isBlank() && !line.strip().startsWith("#"))
            .mapToInt(Text::indent)
            .min()
            .orElse(0);
    return lines.stream()
        .map(line -> line.substring(Math.min(indent, indent(line))).stripTrailing())
        .collect(toList());
  }

  private static int indent(String line) {
    return line.length() - line.stripLeading().length();
  }

  /** Refuses a lock that is only for other platforms. */
  void checkPlatform(Collection<String> offered, String needed) {
    if (!offered.isEmpty() && !offered.contains(needed)) {
      throw error(
          "the lock is for "
              + String.join(", ", new TreeSet<>(offered))
              + ", and "
              + needed
              + " is needed. Lock it for "
              + needed
              + " too, or give its environment.yml.");
    }
  }
}
