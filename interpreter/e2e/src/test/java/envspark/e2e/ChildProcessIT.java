package envspark.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a task starts finds the environment's programs, and they find their files. */
class ChildProcessIT {
  @ParameterizedTest
  @ValueSource(strings = {"yarn", "local[1]"})
  void fromPythonAndFromTheJvm(String master) throws Exception {
    Path note =
        World.note(
            World.folder(),
            "%envspark.session\nspark.master " + master,
            "%envspark.env\n"
                + World.PYTHON_ONLY.replace(
                    "]\ndependencies: [", "]\nvariables: {MINE: set}\ndependencies: [gawk, curl, "),
            """
        %envspark
        import subprocess
        one = sc.parallelize(['A'], 1)
        ordinal = "gawk -l ordchr '{print ord($0)}'"
        print(one.map(lambda row: subprocess.check_output(ordinal, shell=True, input=row, text=True)).collect())
        print(one.pipe(ordinal).collect(), one.pipe('sh -c "gawk 1; echo $MINE $GIVEN"', {'GIVEN': 'too'}).collect())
        print(one.pipe('curl --version').first() == subprocess.getoutput('curl --version').splitlines()[0])
        print(list(sc._jsc.sc().range(65, 66, 1, 1).pipe("gawk -l ordchr {print(chr($0))}").collect()))
        """,
            "%envspark.sql\nselect transform(id) using 'gawk -l ordchr \"{print chr(\\\\$0), \\\\\"$MINE\\\\\"}\"' as (said string) from range(66, 67)");

    assertThat(World.envspark(Cluster.shared().variables(), "run", note).succeeds().out())
        .isEqualTo("['65\\n']\n['65'] ['A', 'set too']\nTrue\n['A']\nsaid\nB set\n");
  }
}
