package io.cistern.redis.suite;

import io.cistern.redis.CisternRedis;
import io.cistern.test.Redis;
import io.cistern.test.RedisCluster;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import org.junit.jupiter.api.Test;

/** Commands have ten minutes, so that no timeout can be what brings the writes back. */
class ClusterFailoverTest extends Fixture {
  @Test
  void writesFollowAManualFailoverAKilledMasterAndAFrozenOne() {
    RedisCluster cluster = closing(RedisCluster.start(1, Duration.ofSeconds(3)));
    CisternRedis pool =
        poolAt(
            cluster.url(),
            "maxTotal=20",
            "commandTimeoutMillis=600000",
            "silenceTimeoutMillis=600000",
            "shutdownWaitMillis=0");
    List<BiConsumer<String, String>> ways = new ArrayList<>();
    ways.add(pool.template().opsForList()::rightPush);
    for (Api api : Api.values()) {
      ways.add(
          (key, value) -> {
            try (var connection = ClusterTest.borrow(pool)) {
              api.on(connection).rpush(key, value);
            }
          });
    }
    Load load = closing(new Load(ClusterTest.KEYS, ways));
    List<Runnable> faults =
        List.of(
            () -> cluster.replicas().get(0).cli("cluster", "failover"),
            cluster.masters().get(1)::kill,
            cluster.masters().get(2)::freeze);
    for (int shard = 0; shard < faults.size(); shard++) {
      load.untilAllWrite();
      faults.get(shard).run();
      Redis heir = cluster.replicas().get(shard);
      until(() -> heir.cli("role").startsWith("master"));
      long switched = System.nanoTime();
      load.untilAllWrite();
      System.out.printf(
          "Writes resumed %d ms after failover %d%n",
          (System.nanoTime() - switched) / 1_000_000, shard);
    }
    load.verify(pool, load.untilAllWrite());
  }
}
