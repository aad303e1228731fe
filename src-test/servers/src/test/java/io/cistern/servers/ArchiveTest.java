package io.cistern.servers;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.cistern.servers.harness.Archives;
import java.io.IOException;
import java.util.List;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.junit.jupiter.api.Test;

/** What cistern.rar holds. */
class ArchiveTest {
  @Test
  void everyLibraryHasItsLicenceAndNoneWouldReplaceADriverOrALogger() throws IOException {
    try (ZipFile rar = new ZipFile(Archives.built("cistern-rar.rar").toFile())) {
      List<String> names = rar.stream().map(ZipEntry::getName).toList();
      String notices =
          new String(
              rar.getInputStream(rar.getEntry("META-INF/THIRD-PARTY.txt")).readAllBytes(), UTF_8);

      assertThat(names)
          .contains(
              "META-INF/LICENSE",
              "META-INF/licenses/hk2-api/META-INF/LICENSE.md",
              "META-INF/licenses/lettuce-core/META-INF/LICENSE");
      assertThat(names)
          .filteredOn(name -> name.endsWith(".jar") && !name.startsWith("cistern-"))
          .isNotEmpty()
          .noneMatch(jar -> jar.matches("(h2|postgresql|mariadb|hk2|slf4j).*"))
          .allSatisfy(
              jar -> assertThat(notices).contains(jar.replaceFirst("(?<=^netty-).*|-\\d.*", "")));
    }
  }
}
