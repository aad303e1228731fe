package io.cistern.redis.suite;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cistern.redis.CisternRedis;
import io.lettuce.core.LettuceVersion;
import java.io.File;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class LettuceVersionTest {
  @Test
  void eachRunOfTheSuiteHasTheLettuceThatItIsMeantFor() {
    assertThat(LettuceVersion.getVersion())
        .startsWith(System.getProperty("lettuce.expected", "7.9."));
  }

  @Test
  void anOlderLettuceIsRefusedWhenThePoolIsMade() throws Exception {
    List<URL> classPath = new ArrayList<>();
    classPath.add(Path.of("target/versions/refused-lettuce.jar").toUri().toURL());
    for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
      if (!entry.matches(".*lettuce[^/]*\\.jar")) {
        classPath.add(Path.of(entry).toUri().toURL());
      }
    }
    try (URLClassLoader loader =
        new URLClassLoader(classPath.toArray(URL[]::new), ClassLoader.getPlatformClassLoader())) {
      Class<?> pool = loader.loadClass(CisternRedis.class.getName());
      assertThatThrownBy(() -> pool.getConstructor().newInstance())
          .cause()
          .isInstanceOf(IllegalStateException.class)
          .hasMessageContainingAll("Lettuce 7.5 or later", "has Lettuce 6.8.2");
    }
  }
}
