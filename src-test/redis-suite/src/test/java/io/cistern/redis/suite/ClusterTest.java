package io.cistern.redis.suite;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cistern.redis.CisternRedis;
import io.cistern.redis.RedisScript;
import io.cistern.redis.RedisSerializer;
import io.cistern.test.Redis;
import io.cistern.test.RedisCluster;
import io.lettuce.core.ReadFrom;
import io.lettuce.core.RedisException;
import io.lettuce.core.ScanIterator;
import io.lettuce.core.cluster.SlotHash;
import io.lettuce.core.cluster.api.StatefulRedisClusterConnection;
import io.lettuce.core.cluster.api.reactive.RedisAdvancedClusterReactiveCommands;
import io.lettuce.core.codec.ByteArrayCodec;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@SuppressWarnings({"unchecked", "FutureReturnValueIgnored"})
class ClusterTest extends Fixture {
  /** One on each of the three masters, in their order. */
  static final List<String> KEYS = List.of("b", "c", "a");

  private static RedisCluster cluster;

  @BeforeAll
  static void startCluster() {
    cluster = RedisCluster.start(1, Duration.ofMinutes(1));
  }

  @AfterAll
  static void stopCluster() {
    cluster.close();
  }

  @BeforeEach
  void empty() {
    cluster.masters().forEach(master -> master.cli("flushall"));
  }

  static StatefulRedisClusterConnection<String, String> borrow(CisternRedis pool) {
    return pool.getConnection(StatefulRedisClusterConnection.class);
  }

  @Api.Each
  void theFirstCommandToEachNodeIsServedAndCommandsSpanTheNodes(Api api) {
    CisternRedis pool = poolAt(cluster.url(), "maxTotalPerKey=1");
    for (int round = 0; round < 2; round++) {
      try (var connection = borrow(pool)) {
        KEYS.forEach(key -> assertThat(api.on(connection).set(key, "v")).isEqualTo("OK"));
        assertThat(api.on(connection).keys("*")).containsExactlyInAnyOrderElementsOf(KEYS);
        assertThat(ScanIterator.scan(api.on(connection)).stream())
            .containsExactlyInAnyOrderElementsOf(KEYS);
        assertThat(api.on(connection).del("a", "b", "c")).isEqualTo(3);
      }
      until(() -> bean(pool).getNumIdle() == 1);
    }
    assertThat(bean(pool).getCreatedCount()).isEqualTo(1);
  }

  @Test
  void theTemplateFindsTheClusterWhateverWordThePasswordIs() {
    for (String word : List.of("redis", "cluster")) {
      for (var nodes : List.of(cluster.masters(), cluster.replicas())) {
        nodes.forEach(node -> node.cli("acl", "setuser", "app", "on", ">" + word, "~*", "+@all"));
      }
      CisternRedis pool = poolAt(cluster.url(), "username=app", "password=" + word);
      assertThat(pool.template().<String>execute(redis -> redis.set("a", word))).isEqualTo("OK");
    }
  }

  @Test
  void newSocketsGetAChangedConnectTimeout() {
    CisternRedis pool = poolAt(cluster.url());
    try (var before = borrow(pool)) {
      LiveSettingsTest.assertConnectTimeout(before.getOptions(), 10_000);
      pool.setConnectTimeoutMillis(23_000L);
      bean(pool).clear();
      try (var after = borrow(pool)) {
        LiveSettingsTest.assertConnectTimeout(after.getOptions(), 23_000);
      }
    }
  }

  @Test
  void whatIsReachedThroughAClusterConnectionEndsWithItsLease() throws Exception {
    CisternRedis pool = poolAt(cluster.url(), "maxTotal=1");
    List<Runnable> kept = new ArrayList<>();
    try (var first = borrow(pool)) {
      String id = first.getPartitions().getPartition(0).getNodeId();
      var masters = first.sync().upstream();
      assertThat(masters.commands().ping()).containsExactly("PONG", "PONG", "PONG");
      var later = first.async().upstream().commands();
      assertThat(later.dbsize().toCompletableFuture().get()).hasSize(3);
      var reactive = first.commands(RedisAdvancedClusterReactiveCommands.<String, String>factory());
      kept.addAll(
          List.of(
              masters.commands()::ping,
              masters.commands(0)::ping,
              masters.asMap().values().iterator().next()::ping,
              later::ping,
              first.getConnection(id).sync()::ping,
              first.getConnectionAsync(id).get().sync()::ping,
              first.sync().getConnection(id)::ping,
              first.async().getConnection(id)::ping,
              reactive.getConnection(id).ping()::block,
              reactive.dbsize()::block));
      kept.forEach(Runnable::run);
      first.getConnection(id).close();
      assertThat(first.isOpen()).isTrue();
    }
    try (var next = borrow(pool)) {
      kept.forEach(
          use ->
              assertThatThrownBy(use::run)
                  .isInstanceOf(RedisException.class)
                  .hasMessageContaining("closed"));
      assertThat(next.sync().dbsize()).isZero();
    }
    assertThat(bean(pool).getCreatedCount()).isEqualTo(1);
  }

  @Api.Each
  void aNodesConnectionIsHandedOverClean(Api api) {
    CisternRedis pool = poolAt(cluster.url(), "maxTotal=1");
    int master = cluster.masters().get(0).port();
    int replica = cluster.replicas().get(0).port();
    try (var first = borrow(pool)) {
      first.setReadFrom(ReadFrom.REPLICA_PREFERRED);
      assertThat(api.on(first).get("b")).isNull();
      api.on(first.getConnection("127.0.0.1", master)).multi();
      api.on(first.getConnection("127.0.0.1", master)).set("b", "queued");
    }
    try (var second = borrow(pool)) {
      assertThat(second.getReadFrom()).isEqualTo(ReadFrom.UPSTREAM);
      assertThat(api.on(second).get("b")).isNull();
      api.on(second.getConnection("127.0.0.1", replica)).readOnly();
    }
    try (var third = borrow(pool)) {
      assertThat(api.on(third.getConnection("127.0.0.1", replica)).clientInfo())
          .contains(" flags=N ");
      third.setAutoFlushCommands(false);
      third.async().set("c", "buffered");
    }
    try (var fourth = borrow(pool)) {
      fourth.async().blpop(0, "a");
      until(() -> cluster.masters().get(2).cli("info", "clients").contains("blocked_clients:1"));
    }
    cluster.masters().get(2).cli("rpush", "a", "element");
    try (var fifth = borrow(pool)) {
      assertThat(api.on(fifth).keys("*")).containsExactly("a");
    }
  }

  @Test
  void aDeadSocketToOneNodeCostsTheConnectionAndRunsNothingTwice() {
    CisternRedis pool = poolAt(cluster.url(), "maxTotal=1");
    Redis node = cluster.masters().get(1);
    try (var first = borrow(pool)) {
      Future<?> pending = first.async().blpop(0, "c");
      until(() -> node.cli("info", "clients").contains("blocked_clients:1"));
      node.cli("client", "kill", "type", "normal");
      assertThatThrownBy(() -> pending.get(30, TimeUnit.SECONDS))
          .hasCauseInstanceOf(RedisException.class);
      assertThat(first.isOpen()).isFalse();
    }
    try (StatefulRedisClusterConnection<byte[], byte[]> next =
        pool.getConnection(StatefulRedisClusterConnection.class, ByteArrayCodec.INSTANCE)) {
      assertThat(next.sync().incr(new byte[] {'c'})).isEqualTo(1);
      assertThat(next.sync().scan().getKeys()).allMatch(key -> key[0] == 'c');
    }
  }

  @Test
  void theTemplateFindsOutThatOneNodesUrlIsACluster() {
    CisternRedis pool = poolAt(cluster.masters().get(0).url(), "maxWaitMillis=600000");
    var redis = pool.template();
    assertThat(redis.executePipelined(all -> KEYS.forEach(key -> all.incrby(key, key.charAt(0)))))
        .containsExactly(98L, 99L, 97L);
    assertThat(redis.opsForValue().multiGet(List.of("a", "x", "b", "a")))
        .containsExactly("97", null, "98", "97");
    redis.opsForValue().multiSet(Map.of("a", "1", "b", "2"));
    assertThat(redis.keys("*")).containsExactlyInAnyOrderElementsOf(KEYS);
    for (String key : KEYS) {
      assertThat(
              redis.execute(
                  RedisScript.of("return redis.call('del', KEYS[1])", Long.class), List.of(key)))
          .isEqualTo(1);
      assertThat(
              redis.executeTransaction(
                  List.of(key), (now, later) -> later.rpush(key, "" + now.llen(key))))
          .contains(List.of(1L));
      assertThat(redis.opsForList().leftPop(key, Duration.ofMinutes(1))).isEqualTo("0");
    }
    assertThatThrownBy(() -> redis.executeTransaction(all -> KEYS.forEach(all::incr)))
        .isInstanceOf(RedisException.class);
    assertThat(redis.delete(KEYS)).isZero();
    List<String> heard = new CopyOnWriteArrayList<>();
    redis.subscribe("news", (channel, message) -> heard.add(message));
    redis.convertAndSend("news", "hello");
    until(() -> heard.contains("hello"));
    assertThatThrownBy(pool::getConnection)
        .hasMessageContaining("ask for StatefulRedisClusterConnection");
  }

  @Test
  void aJtaTransactionsWritesGoToTheirSlots() {
    FakeJta jta = closing(new FakeJta(cluster.url(), "jta=true"));
    var redis = jta.factory().template();
    jta.begin();
    redis.opsForValue().multiSet(Map.of("a", "1", "b", "2", "c", "3"));
    redis.delete(List.of("b", "x"));
    jta.end(true);
    assertThat(redis.opsForValue().multiGet(KEYS)).containsExactly(null, "3", "1");
  }

  @Test
  void aKeysArrayMayBeReusedBeforeTheCommit() {
    FakeJta jta = closing(new FakeJta(cluster.url(), "jta=true"));
    var values =
        jta.factory().template(RedisSerializer.byteArray(), RedisSerializer.string()).opsForValue();
    byte[] reused = new byte[1];
    jta.begin();
    for (String key : KEYS) {
      reused[0] = (byte) key.charAt(0);
      values.set(reused, key);
    }
    jta.end(true);
    assertThat(jta.factory().template().opsForValue().multiGet(KEYS)).isEqualTo(KEYS);
  }

  @Test
  void aMovingSlotFailsNoCommand() {
    var values = poolAt(cluster.url()).template().opsForValue();
    String key = "moving";
    int slot = SlotHash.getSlot(key);
    Redis from = cluster.masters().get(slot * 3 / SlotHash.SLOT_COUNT);
    Redis to =
        cluster.masters().stream().filter(master -> master != from).findFirst().orElseThrow();
    String target = to.cli("cluster", "myid");
    assertThat(values.increment(key)).isEqualTo(1);
    to.cli("cluster", "setslot", "" + slot, "importing", from.cli("cluster", "myid"));
    from.cli("cluster", "setslot", "" + slot, "migrating", target);
    assertThat(from.cli("migrate", "127.0.0.1", "" + to.port(), key, "0", "30000")).isEqualTo("OK");
    assertThat(values.increment(key)).isEqualTo(2);
    Stream.of(to, from).forEach(node -> node.cli("cluster", "setslot", "" + slot, "node", target));
    assertThat(values.increment(key)).isEqualTo(3);
  }

  @Test
  void aRotatedPasswordReachesEveryNode(@TempDir Path folder) throws IOException {
    Path file = folder.resolve("password");
    Files.writeString(file, "unset");
    CisternRedis pool = poolAt(cluster.url(), "username=ann", "passwordFile=" + file);
    for (String password : List.of("first-secret", "second-secret")) {
      Stream.concat(cluster.masters().stream(), cluster.replicas().stream())
          .forEach(
              node ->
                  node.cli(
                      "acl", "setuser", "ann", "resetpass", "on", "~*", "+@all", ">" + password));
      Files.writeString(file, password);
      // Stays open, so that the second round meets the cluster client of the first.
      var connection = closing(borrow(pool));
      KEYS.forEach(key -> connection.sync().set(key, password));
      assertThat(connection.sync().keys("*")).hasSize(3);
    }
  }
}
