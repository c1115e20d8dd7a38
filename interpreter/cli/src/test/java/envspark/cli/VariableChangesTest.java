package envspark.cli;

import static org.assertj.core.api.Assertions.assertThat;

import envspark.packer.support.Command;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** Runs the scripts in a real bash, and compares the variables that it is left with. */
class VariableChangesTest {
  private static final List<String> NAMES = List.of("A", "home", "MANPATH", "R_LIBS");
  private static final List<String> PIECES =
      List.of("/a", "/b c", "it's", "\"", "$HOME", "`id`", "*", "[x]", "\\", "\n", "&");

  private static Command.Result bash(CharSequence script, Map<String, String> variables)
      throws Exception {
    String whole = "run() {\n" + script + ":\n}\nrun && exec /usr/bin/env -0";
    return new Command(List.of("/bin/bash", "--norc", "-c", whole), variables).run();
  }

  private static Map<String, String> after(CharSequence script, Map<String, String> variables)
      throws Exception {
    Command.Result result = bash(script, variables);
    assertThat(result.exit).as("%s%s", script, result.tail()).isZero();
    Map<String, String> left = new HashMap<>();
    for (String pair : result.out.split("\0", -1)) {
      String[] parts = pair.split("=", 2);
      if (parts.length == 2 && !parts[0].matches("PWD|SHLVL|_")) {
        left.put(parts[0], parts[1]);
      }
    }
    return left;
  }

  private static String value(Random random) {
    return PIECES.get(random.nextInt(PIECES.size())) + random.nextInt(1000);
  }

  @Test
  void enteringGivesTheCommandsVariablesAndLeavingTheCallers() throws Exception {
    for (int seed = 0; seed < 40; seed++) {
      Random random = new Random(seed);
      Map<String, String> caller = new HashMap<>();
      Map<String, String> command = new HashMap<>();
      for (String name : NAMES) {
        String old = value(random) + ":" + value(random);
        if (random.nextBoolean()) {
          caller.put(name, old);
        }
        String added = value(random);
        List<String> values =
            List.of(
                old, added, "", added + ":" + old, old + ":" + added, added + ":" + old + ":/z");
        if (random.nextInt(5) > 0) {
          command.put(name, values.get(random.nextInt(values.size())));
        }
      }
      VariableChanges changes = new VariableChanges(caller, command, Set.of());

      assertThat(after(changes.check + "" + changes.enter, caller))
          .as("seed %d", seed)
          .isEqualTo(command);
      assertThat(after(changes.leave, command)).as("seed %d", seed).isEqualTo(caller);
    }
  }

  @Test
  void anotherCallerKeepsItsOwnLists() throws Exception {
    VariableChanges changes =
        new VariableChanges(
            Map.of("PATH", "/bin"),
            Map.of("PATH", "/env/bin:/bin", "PYTHONPATH", "/hooks"),
            Set.of("PATH"));

    assertThat(
            after(
                changes.check + "" + changes.enter,
                Map.of("PATH", "/editor:/usr/bin", "PYTHONPATH", "/helpers", "TERM", "dumb")))
        .isEqualTo(
            Map.of(
                "PATH", "/env/bin:/editor:/usr/bin",
                "PYTHONPATH", "/hooks:/helpers",
                "TERM", "dumb"));
  }

  @Test
  void aCallerWhoseCommandWouldDifferIsNotServed() throws Exception {
    VariableChanges changes =
        new VariableChanges(
            Map.of("CFLAGS", "-g", "SEED", "0"),
            Map.of("CFLAGS", "-O2 -g", "SEED", "0"),
            Set.of("SEED", "R_HOME"));

    assertThat(bash(changes.check, Map.of("CFLAGS", "-g", "SEED", "0")).exit).isZero();
    for (Map<String, String> other :
        List.of(
            Map.of("CFLAGS", "-Wall", "SEED", "0"),
            Map.of("CFLAGS", "-g"),
            Map.of("CFLAGS", "-g", "SEED", "0", "R_HOME", ""))) {
      assertThat(bash(changes.check, other).exit).as("%s", other).isOne();
    }
  }

  @Test
  void leavingKeepsWhatTheCommandHasSet() throws Exception {
    VariableChanges changes =
        new VariableChanges(
            Map.of("PATH", "/bin"),
            Map.of("PATH", "/env/bin:/bin", "HADOOP_CONF_DIR", "/site"),
            Set.of());

    assertThat(
            after(changes.leave, Map.of("PATH", "/own:/env/bin:/bin", "HADOOP_CONF_DIR", "/own")))
        .isEqualTo(Map.of("PATH", "/own:/bin", "HADOOP_CONF_DIR", "/own"));
  }
}
