package envspark.packer.solve;

import static java.nio.charset.StandardCharsets.UTF_8;

import envspark.packer.cache.CacheLayout;
import envspark.packer.support.Command;
import envspark.packer.support.Folders;
import envspark.packer.tool.Tools;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What conda assumes of the machines that will run an environment, as inputs of a solve. */
final class VirtualPackages {
  private static final File GPU_DRIVER = new File("/proc/driver/nvidia/version");

  private VirtualPackages() {}

  /** One line for each that is overridden, and for each in which this host is not the usual one. */
  static List<String> keyParts(Tools tools, String glibc) throws IOException {
    List<String> parts = new ArrayList<>();
    new TreeMap<>(tools.variables)
        .forEach(
            (name, value) -> {
              if (name.matches("CONDA_OVERRIDE_(?!GLIBC$).+")) {
                parts.add(name + "=" + value);
              }
            });
    // Hosts may share a cache. Its first host's solves are filed under the spec alone.
    Path first = tools.cache.path(CacheLayout.FIRST_HOST);
    List<String> here = List.of(glibc(tools.variables), cuda());
    if (!Files.exists(first)) {
      Folders.write(first, String.join("\n", here) + "\n");
    }
    List<String> differing = new ArrayList<>(here);
    differing.removeAll(Files.readAllLines(first));
    differing.removeIf(
        line ->
            line.startsWith("cuda")
                ? tools.variables.containsKey("CONDA_OVERRIDE_CUDA")
                : !glibc.isEmpty());
    parts.addAll(differing);
    return parts;
  }

  private static String glibc(Map<String, String> variables) throws IOException {
    Path getconf = Command.find("getconf", variables).orElse(Path.of("/usr/bin/getconf"));
    try (InputStream out =
        new ProcessBuilder(getconf.toString(), "GNU_LIBC_VERSION")
            .redirectErrorStream(true)
            .start()
            .getInputStream()) {
      return new String(out.readAllBytes(), UTF_8).strip();
    }
  }

  /** Each branch of the driver, such as 535, stands for one version of CUDA. */
  private static String cuda() throws IOException {
    Matcher branch =
        Pattern.compile("\\s(\\d+)\\.\\d")
            .matcher(GPU_DRIVER.canRead() ? Files.readString(GPU_DRIVER.toPath()) : "");
    return "cuda driver " + (branch.find() ? branch.group(1) : "none");
  }
}
