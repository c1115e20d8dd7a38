package envspark.packer;

import static org.assertj.core.api.Assertions.assertThat;

import envspark.packer.archive.Packer;
import envspark.packer.contents.PackOptions;
import envspark.packer.support.Command;
import envspark.packer.support.Progress;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * A prefix that is made from the running one is the one that a whole install gives. Uses the
 * machine's conda tool.
 */
class NearInstallIT {
  private static final String SPEC =
      "channels: [conda-forge, nodefaults]\ndependencies: [python=3.13, %s]";

  @TempDir Path root;

  private Environments withNewCache() throws IOException {
    Map<String, String> variables = new HashMap<>(System.getenv());
    variables.put("ENVSPARK_CACHE_DIR", Files.createTempDirectory(root, "cache").toString());
    return new Environments(variables);
  }

  private Source source(String packages, Optional<Environment> running) {
    return Source.text(SPEC.replace("%s", packages), root).running(running).build();
  }

  private static String fingerprint(Environments environments, Environment environment)
      throws Exception {
    return new Packer(environments.cache(), PackOptions.builder().build())
        .fingerprint(environment.prefix());
  }

  @Test
  void afterAddingAndRemovingPurePythonAndCompiledPackages() throws Exception {
    Environments near = withNewCache();
    Environments whole = withNewCache();
    List<String> stages = new CopyOnWriteArrayList<>();

    try (Environment running = near.open(source("six, gawk", Optional.empty()), Progress.NONE);
        Environment changed =
            near.open(
                source("tqdm, make", Optional.of(running)),
                (stage, fraction) -> stages.add(stage));
        Environment installed = whole.open(source("tqdm, make", Optional.empty()), Progress.NONE)) {
      assertThat(stages)
          .anyMatch(stage -> stage.endsWith("changed packages"))
          .noneMatch(stage -> stage.matches("Installing \\d+ packages?"));
      assertThat(changed.hash()).isEqualTo(installed.hash());
      assertThat(fingerprint(near, changed)).isEqualTo(fingerprint(whole, installed));
      assertThat(running.isAsInstalled()).isTrue();
      assertThat(
              Files.isSameFile(
                  running.prefix().resolve("conda-meta/history"),
                  changed.prefix().resolve("conda-meta/history")))
          .isFalse();
      assertThat(
              new Command(
                      List.of(
                          "/bin/grep",
                          "-rlF",
                          running.prefix().toString(),
                          changed.prefix().toString()),
                      Map.of())
                  .run()
                  .out)
          .isEmpty();
    }
  }
}
