package envspark.packer.lock;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class MatchSpecsTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      value = {
        "lib; true", "other; false", "main::lib=1.10; true", "lib=1.1; false",
            "lib==1.10.2=h0; true", "lib 1.10.* h*; true",
        "lib >= 1.9, < 2; true", "lib>1.10.2; false", "lib<1|>=1.10; true", "lib~=1.9; true",
            "lib~=1.9.0; false", "lib!=1.10.*; false"
      })
  void versionsAreComparedByTheirNumbers(String dependency, boolean met) throws IOException {
    Lock lock = Fixtures.lock("@EXPLICIT\n" + Fixtures.CHANNEL + "/noarch/lib-1.10.2-h0.conda");

    assertThat(MatchSpecs.isMet(dependency, lock)).isEqualTo(met);
  }
}
