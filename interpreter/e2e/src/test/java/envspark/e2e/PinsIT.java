package envspark.e2e;

import static envspark.e2e.World.LOCAL;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** A notebook's versions while packages are added, with a real solver and pip. */
class PinsIT {

  private final Registry registry =
      new Registry().conda("base", "1").conda("extra", "1", "base").conda("more", "1");
  private final Path lock = World.folder().resolve("env.lock");
  private final Note note = new Note(Zeppelin.shared());

  PinsIT() throws Exception {
    note.ok("%envspark.session\nspark.master local[1]");
  }

  @AfterEach
  void stop() throws Exception {
    note.close();
    registry.close();
  }

  private String spec(String dependencies) {
    return registry
        .spec("python=" + World.PYTHON + ", " + dependencies)
        .replace("nodefaults", "conda-forge");
  }

  private String env(String options, String dependencies) {
    return "%envspark.env(lock=" + lock + options + ")\n" + spec(dependencies);
  }

  private String base() throws Exception {
    return note.ok("%envspark\nimport sys\nopen(sys.prefix + '/share/base').read()");
  }

  private void releaseBaseTwo() throws Exception {
    registry.conda("base", "2").conda("picky", "1", "base 2");
  }

  @Test
  void aLockWinsOverTheCacheAndGainsAPackage() throws Exception {
    note.ok(LOCAL);
    note.ok(env("", "base<2"));
    releaseBaseTwo();
    assertThat(
            World.envspark(
                    World.variables(),
                    "lock",
                    World.write(World.folder().resolve("environment.yml"), spec("base, extra")))
                .succeeds()
                .out())
        .contains("base-2-0");
    assertThat(note.ok(env("", "base"))).doesNotContain("->");
    note.ok("%envspark\n%conda install extra");
    assertThat(base()).isEqualTo("'1'\n");
    assertThat(lock).content().doesNotContain("extra-1");
    assertThat(note.ok(env("", "base, extra, more"))).contains("added more 1", "wrote " + lock);
    assertThat(lock).content().contains("base-1-0", "more-1-0");
    assertThat(note.fails(env("", "base, extra, more, picky")))
        .contains("would move base 1 -> 2", "update=true");
  }

  @Test
  void aRefusedChangeLeavesTheLockAndBlocksNothing() throws Exception {
    note.ok(env("", "base"));
    base();
    String before = Files.readString(lock);
    releaseBaseTwo();
    note.ok(
        "%envspark\nimport mmap, sys\nwith open(sys.prefix + '/share/base') as file: loaded = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)");
    assertThat(note.fails("%envspark\n%conda install picky"))
        .contains("needs a restart: base 1 -> 2");
    assertThat(note.ok("%envspark\n%conda install more")).contains("added more");
    note.ok("%envspark.session\nspark.sql.shuffle.partitions 3");
    assertThat(note.fails(env(", update=true", "base"))).contains("needs a restart: base 1 -> 2");
    assertThat(lock).hasContent(before);
    assertThat(note.ok("%envspark.session\nrestart")).contains("wrote " + lock);
    assertThat(base()).isEqualTo("'2'\n");
  }

  @Test
  void aLaterPipRequestReplacesAnEarlierOne() throws Exception {
    String install = "%envspark\n%pip install -i " + registry.index() + " ";
    registry.wheel("foo", "1");
    registry.wheel("bar", "1");
    note.ok(LOCAL);
    note.ok("%envspark.env\n" + World.PYTHON_ONLY);
    note.ok(install + "foo==1 bar");
    registry.wheel("foo", "2");
    registry.wheel("bar", "2");
    assertThat(note.ok(install + "-U foo")).contains("changed foo (pip) 1 -> 2");
    registry.wheel("foo", "3");
    assertThat(note.ok(install + "foo==3")).contains("changed foo (pip) 2 -> 3");
    assertThat(note.ok("%envspark\nimport foo, bar\nfoo.VERSION, bar.VERSION"))
        .isEqualTo("('3', '1')\n");
  }

  @Test
  void filesThatANotebookWritesStayItsOwn() throws Exception {
    String env = "%envspark.env\n" + spec("base");
    note.ok(env);
    String read =
        "%envspark\nimport os, sys\nos.path.exists(sys.prefix + '/nltk_data/x'), open(sys.prefix + '/share/base').read()";
    assertThat(
            note.ok(
                "%envspark\nimport os, sys\nos.mkdir(sys.prefix + '/nltk_data')\nopen(sys.prefix + '/nltk_data/x', 'w').close()\nwith open(sys.prefix + '/share/base', 'w') as file: file.write('9')"))
        .contains("nltk_data/x and 1 more", "on the driver only");
    Path other =
        World.note(
            World.folder(),
            env,
            read,
            "%envspark\nsc.range(1).map(lambda _: open(__import__('sys').prefix + '/share/base').read()).first()");
    assertThat(World.envspark(Cluster.shared().variables(), "run", other).succeeds().out())
        .isEqualTo("(False, '1')\n'1'\n");
    assertThat(note.ok(read)).isEqualTo("(True, '9')\n");
  }
}
