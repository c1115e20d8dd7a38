package envspark.packer.tool;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.mockito.Mockito.mock;

import envspark.packer.cache.Cache;
import envspark.packer.cache.CacheLayout;
import envspark.packer.model.RPackage;
import envspark.packer.support.Credentials;
import envspark.packer.support.EnvsparkException;
import envspark.packer.support.EnvsparkVariables;
import envspark.packer.support.Folders;
import envspark.packer.support.Progress;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.zip.GZIPOutputStream;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveOutputStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RSourcesTest {
  private static final byte[] DESCRIPTION = "Package: zoo\nVersion: 1.2-3\n".getBytes(UTF_8);
  private static final String FILE = "zoo_1.2-3.tar.gz";

  @TempDir Path folder;
  private LoopbackServer repository;
  private Cache cache;
  private RSources sources;

  @BeforeEach
  void start() throws Exception {
    repository = new LoopbackServer();
    Map<String, String> variables =
        Map.of("PATH", System.getenv("PATH"), EnvsparkVariables.CACHE_DIR, folder.toString());
    cache = Cache.open(variables);
    sources =
        new RSources(
            new Tools(variables, cache, mock(Tools.Helpers.class)),
            new Credentials(List.of(), variables),
            Progress.NONE);
  }

  @AfterEach
  void stop() {
    repository.close();
  }

  private void serve(String name, byte[] content) {
    repository.files.put("/src/contrib/" + name, content);
  }

  private RPackage find(String version) throws Exception {
    return sources.find("zoo", version, List.of(repository.url));
  }

  private static byte[] gzip(byte[] content) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (OutputStream out = new GZIPOutputStream(bytes)) {
      out.write(content);
    }
    return bytes.toByteArray();
  }

  private static byte[] tarball() throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (TarArchiveOutputStream tar = new TarArchiveOutputStream(bytes)) {
      TarArchiveEntry entry = new TarArchiveEntry("zoo/DESCRIPTION");
      entry.setSize(DESCRIPTION.length);
      tar.putArchiveEntry(entry);
      tar.write(DESCRIPTION);
      tar.closeArchiveEntry();
    }
    return gzip(bytes.toByteArray());
  }

  @ParameterizedTest
  @ValueSource(strings = {"PACKAGES", "PACKAGES.gz"})
  void eitherIndexTellsTheNewestVersion(String index) throws Exception {
    serve(index, index.endsWith(".gz") ? gzip(DESCRIPTION) : DESCRIPTION);
    serve(FILE, tarball());

    assertThat(find("").version()).isEqualTo("1.2-3");
  }

  @Test
  void anIndexThatOnlyRCanReadIsNamedAndAVersionNeedsNone() throws Exception {
    serve("PACKAGES.rds", gzip("X\n".getBytes(UTF_8)));
    serve(FILE, tarball());

    assertThatThrownBy(() -> find("")).hasMessageContainingAll("PACKAGES.rds", "NAME==1.2");
    assertThat(find("1.2-3").version()).isEqualTo("1.2-3");
  }

  @Test
  void aDamagedIndexIsNamed() {
    serve("PACKAGES.gz", "<html>".getBytes(UTF_8));

    assertThatThrownBy(() -> find(""))
        .isInstanceOf(EnvsparkException.class)
        .hasMessageContaining("PACKAGES.gz cannot be read");
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "Archive/zoo/", "Archive/zoo/1.2-3/"})
  void aVersionHasOneAddressWhereverItLies(String place) throws Exception {
    byte[] tarball = tarball();
    serve(place + FILE, tarball);

    RPackage row = find("1.2-3");

    assertThat(row.url()).isEqualTo(repository.url + "/src/contrib/" + FILE);
    Folders.delete(cache.path(CacheLayout.DOWNLOADS));
    assertThat(sources.tarball(row)).hasBinaryContent(tarball);
  }

  @Test
  void aServerThatIsDownIsAskedOnce() {
    repository.close();

    assertThatThrownBy(() -> find(""))
        .hasMessageContaining("/PACKAGES: ")
        .hasMessageNotContaining("PACKAGES.gz");
  }
}
