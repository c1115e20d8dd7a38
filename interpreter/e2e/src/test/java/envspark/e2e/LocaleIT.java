package envspark.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Names and values beyond ASCII under the POSIX locale, as in cron and containers. */
class LocaleIT {
  private static final String SPEC = World.PYTHON_ONLY + "\nvariables: {GREETING: h\u00e9llo}";

  private static Map<String, String> posix() throws Exception {
    Map<String, String> variables = Cluster.shared().variables();
    variables.put("LC_ALL", "POSIX");
    return variables;
  }

  /** In a folder that executors see too. */
  private static String code() throws IOException {
    return """
        import os
        file = '%s/donn\u00e9es.csv'
        open(file, 'w', encoding='utf-8').write('cr\u00e8me')
        def greeting(_): return os.environ['GREETING']
        print(greeting(0), sc.range(1).map(greeting).first(), spark.read.csv('file://' + file).first()[0])
        """
        .formatted(Files.createTempDirectory(World.ROOT, "data"));
  }

  @Test
  void theKernelRunsInAFolderWithAnAccent() throws Exception {
    Path jupyter = JupyterIT.installedJupyter();
    Path folder = World.folder();
    World.write(folder.resolve("environment.yml"), SPEC);
    World.ipynb(folder.resolve("a.ipynb"), code());
    // The shell spells the folder's name, so that this JVM's own locale does not matter.
    String script =
        "d=$(printf 'caf\\303\\251'); mkdir $d; mv a.ipynb environment.yml $d; cd $d; \"$0\" --kernel_name envspark --inplace a.ipynb && cat a.ipynb";
    assertThat(
            Run.of(
                    Run.builder(posix(), "sh", "-c", script, jupyter.resolve("bin/jupyter-execute"))
                        .directory(folder.toFile()))
                .succeeds()
                .out())
        .contains("h\u00e9llo h\u00e9llo cr\u00e8me");
  }

  @Test
  void zeppelinsInterpreterGetsAUtf8Locale() throws Exception {
    try (Zeppelin zeppelin = new Zeppelin(posix(), Map.of());
        Note note = new Note(zeppelin)) {
      note.ok("%envspark.session\nspark.master local[1]");
      note.ok("%envspark.env\n" + SPEC);
      assertThat(note.ok("%envspark\n" + code())).endsWith("h\u00e9llo h\u00e9llo cr\u00e8me\n");
    }
  }
}
