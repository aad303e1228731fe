package io.cistern.manual;

import static org.assertj.core.api.Assertions.assertThat;

import io.cistern.jdbc.CisternDataSource;
import io.cistern.jdbc.KeyedDataSource;
import io.cistern.mbeans.ConnectionInfo;
import io.cistern.redis.RedisConnectionFactory;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.time.Duration;
import java.util.List;
import java.util.Properties;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Code and settings that were written for 0.1.0 go on working. */
class CompatibilityTest {
  @Test
  void anApplicationsOwnImplementationNeedsNoFurtherMethod() {
    assertThat(abstractMethodsOf(KeyedDataSource.class)).containsExactly("forKey");
    assertThat(abstractMethodsOf(RedisConnectionFactory.class))
        .containsExactlyInAnyOrder(
            "forKey", "getConnection", "getConnection", "getRedisClient", "template", "template");
  }

  @Test
  void aLiteralNullUndoesWhatDbcpsSettersSet() {
    try (CisternDataSource pool = new CisternDataSource()) {
      pool.setDefaultQueryTimeout(Duration.ofSeconds(7));
      pool.setConnectionInitSqls(List.of("select 1"));
      assertThat(pool.getDefaultQueryTimeout()).isEqualTo(7);
      assertThat(pool.getConnectionInitSqls()).isEqualTo("select 1");

      pool.setDefaultQueryTimeout(null);
      pool.setConnectionInitSqls(null);
      assertThat(pool.getDefaultQueryTimeout()).isNull();
      assertThat(pool.getConnectionInitSqls()).isNull();
    }
  }

  @Test
  void aConnectionInfoCanBeMadeWithoutItsHoldersActivity() {
    ConnectionInfo info = new ConnectionInfo(1, "acme", "IDLE", 5, "", 0, "", List.of());
    assertThat(info.key()).isEqualTo("acme");
    assertThat(info.activity()).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "initSql",
        "connectionProperties",
        "defaultTransactionIsolation",
        "oracle.jdbc.provider.username",
        "oracle.jdbc.provider.password"
      })
  void aRealDriversPropertyIsAcceptedThoughASettingHasItsName(String property) {
    Properties settings = new Properties();
    settings.setProperty("url", "jdbc:h2:mem:compatibility");
    settings.setProperty("dataSource." + property, "value");
    try (CisternDataSource pool = new CisternDataSource(settings)) {
      assertThat(pool.monitor().mbean().getSettings().get("connectionProperties"))
          .contains(property);
    }
  }

  private static Stream<String> abstractMethodsOf(Class<?> type) {
    return Stream.of(type.getDeclaredMethods())
        .filter(method -> Modifier.isAbstract(method.getModifiers()))
        .map(Method::getName);
  }
}
