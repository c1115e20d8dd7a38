package envspark.launch;

import static org.assertj.core.api.Assertions.assertThat;

import envspark.packer.model.Lock;
import envspark.packer.model.PipPackage;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class OwnPysparkTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = ' ',
      value = {
        "3.3.2 python>=3.9,<3.11",
        "3.4.1 python>=3.9,<3.13",
        "3.5.5 python>=3.9,<3.14",
        "4.0.0.dev2 python>=3.9",
        "4.1.2 python>=3.10"
      })
  void withoutAnInstalledSparkItDecidesThePythons(String version, String python) {
    PipPackage pyspark =
        PipPackage.of("pyspark", "https://example.org/pyspark-" + version + ".tar.gz", "");
    Lock lock = Lock.of("linux-64", List.of(), List.of(pyspark), Map.of());

    assertThat(PythonSupport.range(Optional.empty()).dependency(lock)).isEqualTo(python);
  }
}
