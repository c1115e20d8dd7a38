package envspark.driver.support;

import static org.assertj.core.api.Assertions.assertThat;

import org.apache.hadoop.conf.Configuration;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class OwnFilesTest {
  private static final String KEY = "dfs.client.block.write.locateFollowingBlock.";

  @ParameterizedTest
  @CsvSource({"400, 5", "400, 10", "1001, 1", "3, 8"})
  void itAsksSoonerAndWaitsNoShorterThanTheSiteDoes(int delay, int retries) {
    Configuration site = new Configuration(false);
    site.setInt(KEY + "initial.delay.ms", delay);
    site.setInt(KEY + "retries", retries);
    Configuration own = OwnFiles.askingSooner(site);
    assertThat(own.getInt(KEY + "initial.delay.ms", 0)).isBetween(1, 10);
    assertThat(patience(own)).isGreaterThanOrEqualTo(patience(site));
    assertThat(site.getInt(KEY + "initial.delay.ms", 0)).isEqualTo(delay);
  }

  private static long patience(Configuration hadoop) {
    return hadoop.getInt(KEY + "initial.delay.ms", 0)
        * ((1L << hadoop.getInt(KEY + "retries", 0)) - 1);
  }
}
