package envspark.compat;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.lang.reflect.AccessibleObject;
import java.lang.reflect.Constructor;
import java.lang.reflect.Method;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A class is compiled against one release of a library, and checked against another. */
class LinkageTest {
  private static final String LIBRARY =
      """
      package lib;
      public class Lib {
        public static long constant = 1;
        public String field = "";
        public Lib(int size) {}
        public static Lib make() { return new Lib(1); }
        public String name(int at) { return ""; }
        public interface Hook { void run(); }
        public static class Helper { public static void help() {} }
        public static class Marker {}
      }
      """;

  private static final String USER =
      """
      package own;
      import lib.Lib;
      public class User implements Lib.Hook {
        public void run() { Other.use(123456789012L, 0.5); }
      }
      class Other {
        static void use(long a, double b) {
          Runnable later = () -> Lib.Helper.help();
          Object text = new Lib(2).name(1) + Lib.make().field + Lib.constant;
          boolean is = text instanceof Lib.Marker;
        }
      }
      """;

  @TempDir static Path built;
  @TempDir Path folder;

  @BeforeAll
  static void compileUser() throws Exception {
    compile(built, "Lib", LIBRARY);
    compile(built, "User", USER);
  }

  private static void compile(Path folder, String name, String source) throws Exception {
    Path file = Files.writeString(folder.resolve(name + ".java"), source);
    String place = folder.toString();
    assertThat(
            ToolProvider.getSystemJavaCompiler()
                .run(null, null, null, "-proc:none", "-cp", place, "-d", place, file.toString()))
        .isZero();
  }

  private void check(String library) throws Exception {
    compile(folder, "Lib", library);
    Files.createSymbolicLink(folder.resolve("own"), built.resolve("own"));
    // Linkage sees what its own loader sees, so each case needs a copy of it.
    URL ours = Linkage.class.getProtectionDomain().getCodeSource().getLocation();
    try (URLClassLoader loader =
        new URLClassLoader(new URL[] {folder.toUri().toURL(), ours}, null)) {
      Class<?> type = loader.loadClass(Linkage.class.getName());
      Constructor<?> create = type.getDeclaredConstructor(String.class);
      Method check = type.getDeclaredMethod("check", String.class);
      AccessibleObject.setAccessible(new AccessibleObject[] {create, check}, true);
      Reflection.invoke(check, create.newInstance("own."), "own.User");
    }
  }

  @Test
  void additionsDoNoHarm() {
    assertThatCode(
            () ->
                check(
                    LIBRARY.replace("public String field", "public int more; public String field")))
        .doesNotThrowAnyException();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "String name(int at) | String name(long at) | name",
        "public String name | public Object name | name",
        "public String name | private String name | name",
        "static Lib make | static Lib build | make",
        "Lib(int size) | Lib(long size) | <init>",
        "String field | Object field | field",
        "long constant | int constant | constant",
        "void run(); | void run(); void stop(); | stop",
        "static class Helper | interface Helper | Helper",
        "class Marker | class Renamed | Marker",
      })
  void aChangeThatWouldFailACallIsFoundAndNamed(String old, String changed, String named) {
    assertThatThrownBy(() -> check(LIBRARY.replace(old, changed))).hasMessageContaining(named);
  }
}
