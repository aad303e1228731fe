package io.cistern.redis.suite;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cistern.redis.CisternRedis;
import io.cistern.test.Redis;
import io.lettuce.core.ReadFrom;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.cluster.api.StatefulRedisClusterConnection;
import io.lettuce.core.masterreplica.StatefulRedisMasterReplicaConnection;
import io.lettuce.core.sentinel.api.StatefulRedisSentinelConnection;
import io.lettuce.core.sentinel.api.sync.RedisSentinelCommands;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

@SuppressWarnings("unchecked")
class SentinelTest extends Fixture {
  private Redis master;
  private Redis replica;
  private SentinelServers servers;

  @BeforeEach
  void startServers() {
    servers = closing(new SentinelServers());
    master = servers.master;
    replica = servers.replica;
  }

  private CisternRedis pool(String... settings) {
    return poolAt(
        servers.url,
        Stream.concat(Stream.of("sentinelPassword=sentinel-secret"), Stream.of(settings))
            .toArray(String[]::new));
  }

  private Load load(CisternRedis pool) {
    List<BiConsumer<String, String>> ways = new ArrayList<>();
    ways.add(pool.template().opsForList()::rightPush);
    for (Api api : Api.values()) {
      for (Class<?> type :
          List.of(StatefulRedisConnection.class, StatefulRedisMasterReplicaConnection.class)) {
        ways.add(
            (key, value) -> {
              try (var connection =
                  pool.getConnection((Class<StatefulRedisConnection<String, String>>) type)) {
                api.on(connection).rpush(key, value);
              }
            });
      }
    }
    Load load = closing(new Load(List.of("log"), ways));
    load.untilAllWrite();
    return load;
  }

  private void untilSwitched() {
    until(() -> servers.ask("get-master-addr-by-name", "shop").endsWith("\n" + replica.port()));
  }

  @Test
  void aForcedFailoverMovesWritesOffTheOldMasterWhileItStillTakesThem() {
    CisternRedis pool = pool();
    List<String> heard = new CopyOnWriteArrayList<>();
    pool.template().subscribe("news", (channel, message) -> heard.add(message));
    Load load = load(pool);
    var held = closing(pool.getConnection());
    // Keeps the old master writable for good, so that only the announcement can move the pool.
    master.cli("acl", "setuser", "default", "-slaveof", "-replicaof");
    until(() -> servers.ask("failover", "shop").equals("OK"));
    untilSwitched();
    until(() -> !held.isOpen());
    load.verify(pool, load.untilAllWrite());
    assertThat(master.cli("role")).startsWith("master");
    until(() -> replica.cli("publish", "news", "moved").equals("1"));
    until(() -> heard.contains("moved"));
  }

  @Test
  void writesResumeAfterTheMasterIsKilled() {
    CisternRedis pool = pool();
    Load load = load(pool);
    master.kill();
    untilSwitched();
    load.verify(pool, load.untilAllWrite());
    assertThat(replica.cli("-n", "1", "exists", "log")).isEqualTo("1");
  }

  @Test
  void oneUrlServesSentinelAndDataConnections() {
    CisternRedis pool = pool("maxWaitMillis=600000");
    for (Api api : Api.values()) {
      try (StatefulRedisSentinelConnection<String, String> connection =
          pool.getConnection(StatefulRedisSentinelConnection.class)) {
        RedisSentinelCommands<String, String> commands =
            api.view(connection, RedisSentinelCommands.class, true);
        assertThat(commands.clientGetname()).isNull();
        assertThat(commands.master("shop")).containsEntry("port", "" + master.port());
        commands.clientSetname("left");
      }
    }
    assertThat(pool.getRedisClient().connect().sync().clientInfo()).contains(" db=1 ");
    assertThatThrownBy(() -> pool.getConnection(StatefulRedisClusterConnection.class))
        .hasMessageContaining("cannot serve");
    assertThatThrownBy(poolAt(servers.sentinel.url(), "password=sentinel-secret")::getConnection)
        .hasMessageContaining("leads to a Sentinel");
    String unknown = "redis-sentinel://127.0.0.1:" + servers.sentinel.port() + "#other";
    assertThatThrownBy(
            poolAt(unknown, "sentinelPassword=sentinel-secret", "maxWaitMillis=600000")
                ::getConnection)
        .hasMessageContaining("No such master");
  }

  @Api.Each
  void aMasterReplicaConnectionIsHandedOverClean(Api api) {
    CisternRedis pool = pool("maxTotal=1");
    Supplier<StatefulRedisMasterReplicaConnection<String, String>> borrow =
        () -> pool.getConnection(StatefulRedisMasterReplicaConnection.class);
    try (var first = borrow.get()) {
      api.on(first).set("k", "v");
      first.setReadFrom(ReadFrom.REPLICA);
      until(() -> "v".equals(api.on(first).get("k")));
      assertThatThrownBy(() -> api.on(first).select(3)).hasMessageContaining("only the master");
    }
    assertThat(replica.cli("info", "commandstats")).contains("cmdstat_get");
    try (var second = borrow.get()) {
      assertThat(second.getReadFrom()).isNull();
      api.on(second).select(3);
      assertThatThrownBy(() -> second.setReadFrom(ReadFrom.REPLICA))
          .hasMessageContaining("only the master");
    }
    try (var third = borrow.get()) {
      assertThat(api.on(third).get("k")).isEqualTo("v");
      api.on(third).multi();
      api.on(third).set("k", "queued");
    }
    try (var fourth = borrow.get()) {
      assertThat(api.on(fourth).get("k")).isEqualTo("v");
      master.cli("client", "kill", "type", "normal");
      until(() -> !fourth.isOpen());
    }
    try (var fifth = borrow.get()) {
      assertThat(api.on(fifth).get("k")).isEqualTo("v");
    }
  }
}
