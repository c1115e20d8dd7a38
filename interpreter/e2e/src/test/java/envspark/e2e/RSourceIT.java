package envspark.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.apache.commons.codec.digest.DigestUtils;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;

/** R packages that no channel has, from a repository that the test makes. */
@Order(11)
class RSourceIT {
  private final Path folder = World.folder();
  private final Registry registry = new Registry();
  private final Map<String, String> variables = Cluster.shared().variables();
  private final String inner;

  RSourceIT() throws Exception {
    inner =
        DigestUtils.sha256Hex(
            registry.rPackage(
                "Inner.Part", "1.0-2", "", Map.of("R/a.R", "edition <- function() 'first'")));
    registry.rPackage(
        "twice",
        "0.1",
        "Inner.Part (>= 1.0), jsonlite, stats",
        Map.of(
            "NAMESPACE", "useDynLib(twice)\nexport(twice)",
            "R/a.R",
                "twice <- function(x) paste(jsonlite::toJSON(.C('twice', x = x)$x), Inner.Part::edition())",
            "src/a.cpp",
                "#include <vector>\nextern \"C\" void twice(double *x) { std::vector<double> v(2, *x); *x = v.at(0) + v.at(1); }"));
  }

  @AfterEach
  void stop() {
    registry.close();
  }

  @Test
  void installPackagesBuildsWhatCondaLacksAndItReachesSlimExecutors() throws Exception {
    Path note =
        World.note(
            folder,
            "%envspark.env(slim=true)\nchannels: [conda-forge]\ndependencies: [r-base, r-sparkr]",
            "%envspark.r\nkept <- spark.lapply(21, identity)[[1]]\noptions(repos = '"
                + registry.rRepository()
                + "')\ninstall.packages('twice')",
            "%envspark.r\ncat(twice::twice(kept), spark.lapply(4, function(x) twice::twice(x))[[1]], '\\n')",
            "%envspark.r\ninstall.packages('nowhere')");

    Run run =
        World.envspark(variables, "run", note)
            .failsWith("nowhere is not in the conda channels, nor in");

    assertThat(run.out()).startsWith("[42] first [8] first \n");
    assertThat(run.err())
        .contains(
            "r-inner.part (from source) 1.0-2",
            "r-jsonlite 2",
            "every executor",
            "{cran: [",
            ", twice]}")
        .doesNotContain(Registry.SECRET);
  }

  @Test
  void anRenvLockGetsItsVersionsFromCondaOrFromSource() throws Exception {
    registry.rPackage("Inner.Part", "2.0", "", Map.of("R/a.R", "edition <- function() 'second'"));
    // conda has this package, but not this version.
    registry.rPackage("R6", "0.0.1", "", Map.of("R/a.R", "ancient <- TRUE"));
    variables.put("CONDA_CHANNELS", "conda-forge");
    String known =
        World.envspark(
                variables,
                "lock",
                World.write(folder.resolve("a.txt"), "r-base\nr-jsonlite\nr-sparkr"))
            .succeeds()
            .out();
    ObjectNode lock = World.JSON.createObjectNode();
    lock.putObject("R")
        .put("Version", World.find("/r-base-([\\d.]+)-", known))
        .putArray("Repositories")
        .addObject()
        .put("Name", "OWN")
        .put("URL", registry.rRepository());
    ObjectNode packages = lock.putObject("Packages");
    Map.of(
            "twice",
            "0.1",
            "Inner.Part",
            "1.0-2",
            "R6",
            "0.0.1",
            "renv",
            "1.0.0",
            "jsonlite",
            World.find("/r-jsonlite-([\\d.]+)-", known))
        .forEach(
            (name, version) ->
                packages
                    .putObject(name)
                    .put("Version", version)
                    .put("Source", "Repository")
                    .put("Repository", "OWN"));
    Path file = World.write(folder.resolve("renv.lock"), lock.toPrettyString());
    Path note =
        World.note(
            folder,
            "%envspark.env(file=renv.lock, lock=env.lock)",
            "%envspark.session\nspark.master local[1]",
            "%envspark.r\ncat(twice::twice(1), R6::ancient, '\\n')");

    assertThat(World.envspark(variables, "run", note).succeeds().out())
        .isEqualTo("[2] first TRUE \n");

    String locked = Files.readString(folder.resolve("env.lock"));
    assertThat(locked)
        .contains("# format: 2", "/r-jsonlite-", "# r Inner.Part 1.0-2 @", "#sha256=" + inner)
        .doesNotContain("# r jsonlite", Registry.SECRET);

    // Another environment takes the builds from the cache.
    packages.remove("R6");
    packages
        .putObject("SparkR")
        .put("Version", World.find("/r-sparkr-([\\d.]+)-", known))
        .put("Source", "Repository");
    World.write(file, lock.toPrettyString());
    Run again =
        World.envspark(
                variables,
                "run",
                World.note(
                    folder,
                    "%envspark.env(file=renv.lock, slim=true)",
                    "%envspark.r\ncat(spark.lapply(2, function(x) twice::twice(x))[[1]])"))
            .succeeds();
    assertThat(again.out()).startsWith("[4] first");
    assertThat(again.err()).doesNotContain("Building");
  }
}
