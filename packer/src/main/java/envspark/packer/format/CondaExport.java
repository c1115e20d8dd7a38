package envspark.packer.format;

import static java.util.stream.Collectors.partitioningBy;
import static java.util.stream.Collectors.toList;
import static java.util.stream.Collectors.toSet;

import envspark.packer.model.Spec;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Makes the export of another platform's environment a spec for this one, with the same versions.
 */
final class CondaExport {
  private static final Pattern PINNED =
      Pattern.compile("((?:\\S+::)?[\\w.+-]+)==?([\\w.+!]+)(=\\S+)?");

  /**
   * What only one system has, and the runtimes and BLAS, which each platform chooses for itself.
   */
  private static final Pattern OWN =
      Pattern.compile(
          String.join(
              "|",
              "vc|vc\\d+_runtime|vcomp\\d+|vs\\d+_runtime|ucrt|(m2w64|m2|msys2)-.*|libwinpthread|winpty|icc_rt",
              "pywin(32.*|pty)|win_inet_pton|wincertstore|win32.setctime|pyreadline3?|comtypes|menuinst|\\w+_shortcut",
              "libcxx.*|appnope|appscript|pyobjc.*|python\\.app|cctools|ld64|tapi|sigtool|libintl.*",
              ".*_(linux|osx|win)-\\w+|_libgcc_mutex|_openmp_mutex|_.*-microarch-level|_sysroot.*",
              "lib(gcc|gfortran|stdcxx|quadmath|gomp).*|(llvm|intel)-openmp|mkl.*|blas(-devel)?|khronos-opencl.*"));

  private static final String WINDOWS = "Windows";
  private static final Pattern WINDOWS_RUNTIME = Pattern.compile("vc|v[cs]\\d+_runtime|ucrt");

  private CondaExport() {}

  /**
   * The {@code origin} is the platform that the file names, or empty. Other specs stay as they are.
   */
  static Spec fitted(Spec spec, String origin, String platform) {
    String from = origin.isEmpty() ? origin(spec.dependencies()) : origin;
    if (from.isEmpty()
        || from.equals(platform)
        || (from.equals(WINDOWS) && platform.startsWith("win-"))) {
      return spec;
    }
    List<String> leftOut = new ArrayList<>();
    // Among rows with build strings, one without was added by hand, and means what it says.
    boolean hasBuilds = spec.dependencies().stream().anyMatch(CondaExport::hasBuild);
    List<String> conda =
        without(spec.dependencies(), leftOut).stream()
            .map(
                row ->
                    PINNED.matcher(row).matches() && hasBuild(row) == hasBuilds
                        ? PINNED.matcher(row).replaceFirst("$1==$2")
                        : row)
            .collect(toList());
    List<String> pip = without(spec.pip(), leftOut);
    String note =
        "the list was exported on "
            + from
            + ", so it is solved for "
            + platform
            + " by its versions, without build strings"
            + (leftOut.isEmpty()
                ? ""
                : ". Left out as that platform's own: " + String.join(", ", leftOut));
    return spec.toBuilder().dependencies(conda).pip(pip).notes(List.of(note)).build();
  }

  private static List<String> without(List<String> rows, List<String> leftOut) {
    Map<Boolean, List<String>> own =
        rows.stream().collect(partitioningBy(row -> OWN.matcher(Spec.packageName(row)).matches()));
    own.getOrDefault(true, List.of()).forEach(row -> leftOut.add(Spec.packageName(row)));
    return own.getOrDefault(false, List.of());
  }

  private static boolean hasBuild(String row) {
    Matcher pinned = PINNED.matcher(row);
    return pinned.matches() && pinned.group(3) != null;
  }

  /**
   * 'conda env export' names no platform, but pins every package, and each platform has its linker
   * or runtime. A list that someone has written may have those too, but seldom openssl or builds.
   */
  private static String origin(List<String> rows) {
    boolean allPinned = rows.stream().allMatch(row -> PINNED.matcher(row).matches());
    // No other platform has a use for Windows' runtimes, so they count in an edited export too.
    if (rows.stream()
        .anyMatch(
            row ->
                WINDOWS_RUNTIME.matcher(Spec.packageName(row)).matches()
                    && (allPinned || hasBuild(row)))) {
      return WINDOWS;
    }
    Set<String> names = rows.stream().map(Spec::packageName).collect(toSet());
    if (!allPinned
        || !(names.contains("openssl") || rows.stream().allMatch(CondaExport::hasBuild))) {
      return "";
    }
    Optional<String> linker =
        names.stream().filter(name -> name.startsWith("ld_impl_linux-")).findAny();
    if (linker.isPresent()) {
      return linker.get().substring("ld_impl_".length());
    }
    return names.stream().noneMatch(name -> name.startsWith("libgcc"))
            && (names.contains("libcxx") || names.contains("appnope"))
        ? "macOS"
        : "";
  }
}
