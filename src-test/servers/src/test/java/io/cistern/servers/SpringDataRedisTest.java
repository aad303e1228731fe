package io.cistern.servers;

import static org.assertj.core.api.Assertions.assertThat;

import io.cistern.servers.harness.Backends;
import io.cistern.spring.redis.CisternRedisConnectionFactory;
import java.io.File;
import java.util.stream.Stream;
import org.jboss.arquillian.container.test.api.Deployment;
import org.jboss.arquillian.junit5.container.annotation.ArquillianTest;
import org.jboss.shrinkwrap.api.spec.WebArchive;
import org.junit.jupiter.api.Test;

/** An application that has Spring's jars, and gets Cistern, Lettuce and Reactor from the RAR. */
@ArquillianTest
class SpringDataRedisTest {
  @Deployment(testable = false)
  static WebArchive application() {
    WebArchive war =
        Applications.war("spring")
            .addClass(SpringCounter.class)
            .addPackage(CisternRedisConnectionFactory.class.getPackage());
    Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
        .map(File::new)
        .filter(jar -> jar.getName().matches("(spring-|commons-logging-).*\\.jar"))
        .forEach(war::addAsLibrary);
    return war;
  }

  @Test
  void springsTemplatesRunOnAPoolFromJndi() throws Exception {
    assertThat(
            Applications.call(
                "spring", SpringCounter.class, "countThrice", "redis/cache", "spring"))
        .isEqualTo("3");
    assertThat(Backends.redis().cli("get", "spring")).isEqualTo("3");
  }
}
