package envspark.packer.solve;

import static org.assertj.core.api.Assertions.assertThat;
import static org.mockito.ArgumentMatchers.any;
import static org.mockito.ArgumentMatchers.eq;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.verifyNoInteractions;
import static org.mockito.Mockito.when;

import envspark.packer.format.RDescription;
import envspark.packer.model.Lock;
import envspark.packer.model.RPackage;
import envspark.packer.model.Spec;
import envspark.packer.tool.RSources;
import envspark.packer.tool.UnsolvableException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class RChoiceTest {
  private static final String REPOSITORY = "https://example.org/r";

  private final RSources sources = mock(RSources.class);
  private final List<List<String>> solves = new ArrayList<>();

  private RPackage offer(String name, String version, String imports) throws Exception {
    RPackage row =
        RPackage.of(
            name,
            version,
            REPOSITORY + "/src/contrib/" + name + "_" + version + ".tar.gz",
            "a".repeat(64));
    when(sources.find(eq(name), any(), any())).thenReturn(row);
    when(sources.describe(row))
        .thenReturn(RDescription.all("Package: " + name + "\nImports: " + imports).get(0));
    return row;
  }

  /** The channel has r-rlang and r-cli, and r-cli only at 3.6_1. */
  private Lock solve(List<RPackage> held, String... lines) throws Exception {
    List<String> cran =
        Stream.concat(Stream.of("--repos " + REPOSITORY), Arrays.stream(lines)).toList();
    return new RChoice(Spec.in(Path.of("/project")).cran(cran).build(), held, sources)
        .solve(
            List.of(),
            wanted -> {
              solves.add(wanted);
              List<String> absent =
                  wanted.stream()
                      .filter(line -> !line.matches("r-(base|rlang).*|r-cli(==3.6_1)?"))
                      .toList();
              if (!absent.isEmpty()) {
                throw new UnsolvableException("Not in the channels: " + String.join(", ", absent));
              }
              return Lock.of("linux-64", List.of(), List.of(), Map.of());
            });
  }

  @Test
  void condasBuildIsTakenWithoutAskingTheRepository() throws Exception {
    assertThat(solve(List.of(), "cli==3.6-1", "rlang", "stats").r()).isEmpty();
    assertThat(solves).containsExactly(List.of("r-base", "r-cli==3.6_1", "r-rlang"));
    verifyNoInteractions(sources);
  }

  @Test
  void aSourcesDependenciesAreAskedOfCondaFirstAndBuiltBeforeIt() throws Exception {
    RPackage app = offer("App", "1", "R (>= 4.1.0), rlang (>= 1.0-1),\n  zoo, utils");
    RPackage zoo = offer("zoo", "2", "cli (>= 2)");
    RPackage cli = offer("cli", "2.0", "R (>= 2.10)");

    assertThat(solve(List.of(), "App", "cli==2.0").r()).containsExactly(cli, zoo, app);
    assertThat(solves.get(solves.size() - 1)).containsExactly("r-base>=4.1.0", "r-rlang>=1.0_1");
  }

  @Test
  void aHeldSourceStaysUntilAnotherVersionIsAskedFor() throws Exception {
    RPackage old = offer("zoo", "1", "");
    RPackage newer = offer("zoo", "2", "");

    assertThat(solve(List.of(old), "zoo").r()).containsExactly(old);
    assertThat(solve(List.of(old), "zoo==2").r()).containsExactly(newer);
  }
}
