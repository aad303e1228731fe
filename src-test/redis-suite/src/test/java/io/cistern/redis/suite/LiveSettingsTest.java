package io.cistern.redis.suite;

import static org.assertj.core.api.Assertions.assertThat;

import io.cistern.redis.CisternRedis;
import io.lettuce.core.ClientOptions;
import java.time.Duration;
import org.junit.jupiter.api.Test;

/** Time limits that change while the pool runs reach Lettuce. */
class LiveSettingsTest extends OneServer {
  static void assertConnectTimeout(ClientOptions options, long millis) {
    Duration expected = Duration.ofMillis(millis);
    assertThat(options.getSocketOptions().getConnectTimeout()).isEqualTo(expected);
    assertThat(options.getSslOptions().getHandshakeTimeout()).isEqualTo(expected);
  }

  @Test
  void newSocketsGetTheChangedConnectTimeout() {
    CisternRedis pool = pool();
    try (var before = pool.getConnection()) {
      assertConnectTimeout(before.getOptions(), 10_000);
      assertConnectTimeout(pool.getRedisClient().getOptions(), 10_000);
      pool.setConnectTimeoutMillis(23_000L);
      bean(pool).clear();
      try (var after = pool.getConnection()) {
        assertConnectTimeout(after.getOptions(), 23_000);
      }
      assertConnectTimeout(pool.getRedisClient().getOptions(), 23_000);
    }
  }

  @Test
  void optionsThatTheApplicationGaveItsClientStay() {
    CisternRedis pool = pool();
    ClientOptions own = ClientOptions.create();
    pool.getRedisClient().setOptions(own);
    pool.setConnectTimeoutMillis(23_000L);
    assertThat(pool.getRedisClient().getOptions()).isSameAs(own);
  }

  @Test
  void aValidationMayTakeTheChangedValidationTimeout() {
    CisternRedis pool =
        pool(
            "maxTotal=1",
            "testOnBorrow=true",
            "validationQueryTimeout=1",
            "commandTimeoutMillis=1000");
    long id = pool.template().execute(redis -> redis.clientId());
    pool.setConnectTimeoutMillis(1000L);
    pool.setValidationQueryTimeout(30);
    server.cli("client", "pause", "1600");
    assertThat(pool.template().<Long>execute(redis -> redis.clientId())).isEqualTo(id);
  }
}
