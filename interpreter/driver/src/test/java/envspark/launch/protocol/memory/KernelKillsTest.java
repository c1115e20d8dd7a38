package envspark.launch.protocol.memory;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class KernelKillsTest {
  private final Path root;

  KernelKillsTest(@TempDir Path root) throws IOException {
    this.root = root;
    write("proc/meminfo", "MemTotal:       16777216 kB\n");
    write("proc/vmstat", "pgfault 5\noom_kill 7\n");
  }

  private void write(String name, String text) throws IOException {
    Files.createDirectories(root.resolve(name).getParent());
    Files.write(root.resolve(name), text.getBytes(UTF_8));
  }

  @Test
  void aGroupCountsItsOwnKillsAndItsParentMayHaveTheLimit() throws IOException {
    write("proc/self/cgroup", "0::/yarn/container_1\n");
    write("sys/fs/cgroup/yarn/container_1/memory.events", "oom 3\noom_kill 2\noom_group_kill 0\n");
    write("sys/fs/cgroup/yarn/container_1/memory.max", "max\n");
    write("sys/fs/cgroup/yarn/memory.max", "2147483648\n");

    assertThat(new KernelKills(root).count()).isEqualTo(2);
    assertThat(new KernelKills(root).exhausted()).endsWith("memory limit of 2 GiB");
  }

  @Test
  void aLimitThatWasNeverNearedIsNotBlamed() throws IOException {
    write("proc/self/cgroup", "4:memory:/docker/abc\n0::/\n");
    write("sys/fs/cgroup/memory/memory.oom_control", "oom_kill_disable 0\noom_kill 1\n");
    write("sys/fs/cgroup/memory/memory.limit_in_bytes", "2147483648\n");
    write("sys/fs/cgroup/memory/memory.max_usage_in_bytes", "1000000000\n");

    assertThat(new KernelKills(root).count()).isEqualTo(1);
    assertThat(new KernelKills(root).exhausted()).contains("machine, which has 16 GiB");
  }

  @Test
  void withoutGroupsTheMachineCounts() {
    assertThat(new KernelKills(root).count()).isEqualTo(7);
  }
}
