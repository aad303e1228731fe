package io.cistern.redis.suite;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cistern.redis.CisternRedis;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Redis's own limit on clients counts like the pool's cap. */
class FullServerTest extends OneServer {
  @AfterEach
  void liftTheLimit() {
    admin.configSet("maxclients", "1000");
  }

  @Test
  void idleConnectionsMakeRoomWhenRedisRefusesAnotherClient() {
    admin.configSet("maxclients", "4");
    CisternRedis pool = poolAt(server.url() + "/{key}", "maxWaitMillis=10000");
    for (int tenant = 0; tenant < 8; tenant++) {
      try (var connection = pool.forKey("" + tenant).getConnection()) {
        assertThat(connection.sync().clientInfo()).contains(" db=" + tenant + " ");
      }
    }
  }

  /** Redis sends its refusal unasked and hangs up, which races with the client's first command. */
  @Test
  void everyRefusedConnectSaysWhy() {
    admin.configSet("maxclients", "1");
    CisternRedis pool = pool();
    for (int attempt = 0; attempt < 100; attempt++) {
      assertThatThrownBy(() -> pool.getRedisClient().connect())
          .hasStackTraceContaining("max number of clients reached");
    }
  }
}
