package io.cistern.redis.suite;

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
