package envspark.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import envspark.packer.support.EnvsparkVariables;
import envspark.packer.support.Folders;
import java.io.IOException;
import java.lang.reflect.Field;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Holds the sources of all modules, and the docs, to {@link EnvsparkVariables}. */
class EnvsparkVariablesTest {
  private static final Path ROOT = Path.of("../..").toAbsolutePath().normalize();
  private static final Pattern NAME = Pattern.compile("\\bENVSPARK_\\w*");

  /** These modules run without the packer's classes. */
  private static final List<Path> APART =
      List.of(ROOT.resolve("interpreter/driver"), ROOT.resolve("interpreter/sandbox"));

  @Test
  void everyNameInTheSourcesIsListed() throws Exception {
    for (Path file : mainSources()) {
      assertThat(namesIn(read(file))).as("%s", file).isSubsetOf(listed());
    }
  }

  @Test
  void everyListedNameIsUsed() throws Exception {
    Set<String> used = new TreeSet<>();
    for (Path file : mainSources()) {
      used.addAll(
          namesIn(read(file).replaceAll("(EnvsparkVariables\\.|Internal\\.)+", "ENVSPARK_")));
    }

    assertThat(used).containsAll(listed());
  }

  @Test
  void javaThatCanUseTheConstantsSpellsNoNameOut() throws IOException {
    for (Path file : mainSources()) {
      if (file.toString().endsWith(".java") && APART.stream().noneMatch(file::startsWith)) {
        assertThat(namesIn(read(file))).as("%s", file).isEmpty();
      }
    }
  }

  @Test
  void theReferenceHasTheUsersVariablesAndNoOthers() throws Exception {
    assertThat(namesIn(read(ROOT.resolve("docs/reference.md"))))
        .isEqualTo(constantsOf(EnvsparkVariables.class));
  }

  private static Set<String> listed() throws IllegalAccessException {
    Set<String> names = constantsOf(EnvsparkVariables.class);
    names.addAll(constantsOf(EnvsparkVariables.Internal.class));
    return names;
  }

  private static Set<String> constantsOf(Class<?> type) throws IllegalAccessException {
    Set<String> names = new TreeSet<>();
    for (Field constant : type.getFields()) {
      assertThat(constant.get(null)).isEqualTo("ENVSPARK_" + constant.getName());
      names.add((String) constant.get(null));
    }
    return names;
  }

  /** All but the list itself. */
  private static List<Path> mainSources() throws IOException {
    List<Path> modules = new ArrayList<>(Folders.list(ROOT.resolve("interpreter")));
    modules.add(ROOT.resolve("packer"));
    List<Path> sources = new ArrayList<>();
    for (Path module : modules) {
      if (Files.isDirectory(module.resolve("src/main"))) {
        try (Stream<Path> files = Files.walk(module.resolve("src/main"))) {
          files
              .filter(file -> Files.isRegularFile(file) && !file.toString().endsWith(".pyc"))
              .filter(file -> !file.endsWith("EnvsparkVariables.java"))
              .forEach(sources::add);
        }
      }
    }
    assertThat(sources).isNotEmpty();
    return sources;
  }

  private static String read(Path file) throws IOException {
    return Files.readString(file, ISO_8859_1);
  }

  private static Set<String> namesIn(String text) {
    return NAME.matcher(text).results().map(MatchResult::group).collect(Collectors.toSet());
  }
}
