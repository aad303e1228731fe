package io.cistern.redis.suite;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cistern.SettingsException;
import io.cistern.redis.CisternRedis;
import io.cistern.redis.internal.lettuce.LettuceResources;
import io.cistern.test.Ports;
import io.cistern.test.Redis;
import io.cistern.test.Relay;
import io.cistern.test.Relay.Direction;
import io.cistern.test.Relay.Fault;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisConnectionException;
import io.lettuce.core.api.StatefulConnection;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.cluster.api.StatefulRedisClusterConnection;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.codec.CompressionCodec;
import io.lettuce.core.codec.StringCodec;
import io.lettuce.core.dynamic.Commands;
import io.lettuce.core.dynamic.RedisCommandFactory;
import io.lettuce.core.masterreplica.StatefulRedisMasterReplicaConnection;
import io.lettuce.core.pubsub.StatefulRedisPubSubConnection;
import io.lettuce.core.resource.Transports;
import io.lettuce.core.sentinel.api.StatefulRedisSentinelConnection;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Mono;

@SuppressWarnings("unchecked")
class PoolTest extends OneServer {
  @Test
  void eachTypeHasItsOwnPoolFromItsFirstUse() {
    CisternRedis pool = pool("maxTotalPerKey=1");
    assertThat(subPools(pool)).isEmpty();
    for (int round = 0; round < 3; round++) {
      pool.getConnection().close();
      pool.getConnection(StatefulRedisPubSubConnection.class).close();
      pool.getConnection(StatefulRedisMasterReplicaConnection.class).close();
    }
    assertThat(subPools(pool)).containsExactlyInAnyOrder("standalone", "pubsub", "master-replica");
    assertThat(bean(pool).getNumIdle()).isEqualTo(3);
    assertThat(bean(pool).getCreatedCount()).isEqualTo(3);
  }

  @Test
  void aTypeThatTheUrlCannotServeIsRefusedAtOnce() {
    CisternRedis pool = pool("maxWaitMillis=600000");
    for (var type :
        List.of(StatefulRedisClusterConnection.class, StatefulRedisSentinelConnection.class)) {
      assertThatThrownBy(() -> pool.getConnection(type))
          .isInstanceOf(RedisConnectionException.class)
          .hasMessageContaining("leads to a standalone server");
    }
    assertThatThrownBy(() -> pool.getConnection(StatefulConnection.class))
        .hasMessageContaining("no pool of");
    assertThat(subPools(pool)).isEmpty();
    until(() -> clients() == 0);
  }

  @Test
  void allCodecsShareOnePool() {
    CisternRedis pool = pool("maxTotalPerKey=1");
    try (var bytes = pool.getConnection(ByteArrayCodec.INSTANCE)) {
      bytes.sync().set(new byte[] {'k'}, new byte[] {'v'});
      assertThat(bytes.getCodec()).isSameAs(ByteArrayCodec.INSTANCE);
    }
    var gzip =
        CompressionCodec.valueCompressor(StringCodec.UTF8, CompressionCodec.CompressionType.GZIP);
    try (var compressing = pool.getConnection(gzip)) {
      compressing.sync().set("long", "x".repeat(10_000));
      assertThat(compressing.sync().get("long")).hasSize(10_000);
    }
    try (var strings = pool.getConnection()) {
      assertThat(strings.sync().get("k")).isEqualTo("v");
      assertThat(strings.sync().strlen("long")).isLessThan(100);
    }
    assertThat(bean(pool).getCreatedCount()).isEqualTo(1);
  }

  public interface Declared extends Commands {
    String set(String key, String value);

    Mono<String> get(String key);
  }

  @Test
  void lettucesCommandInterfacesWorkOnAHandle() {
    try (var connection = pool().getConnection()) {
      Declared declared = new RedisCommandFactory(connection).getCommands(Declared.class);
      declared.set("k", "v");
      assertThat(declared.get("k").block()).isEqualTo("v");
    }
  }

  @Test
  void theApplicationsClientCannotHarmThePool() {
    CisternRedis pool = poolAt(server.url() + "/1");
    pool.template().opsForValue().set("k", "v");
    RedisClient client = pool.getRedisClient();
    assertThat(pool.getRedisClient()).isSameAs(client);
    assertThat(client.connect().sync().get("k")).isEqualTo("v");
    client.shutdown();
    assertThat(pool.template().opsForValue().get("k")).isEqualTo("v");
    var forgotten = pool.getRedisClient().connect();
    pool.close();
    assertThat(forgotten.isOpen()).isFalse();
  }

  @Test
  void theBeanStartsAtFirstUseAndResizesLive() {
    CisternRedis pool = closing(new CisternRedis());
    pool.setPoolName("bean");
    pool.setUrl(server.url());
    pool.setMaxTotal(1);
    pool.setMaxWaitMillis(0);
    try (var first = pool.getConnection()) {
      assertThatThrownBy(pool::getConnection)
          .isInstanceOf(RedisConnectionException.class)
          .hasMessageContaining("bean");
      pool.setMaxTotal(2);
      try (var second = pool.getConnection()) {
        assertThat(second.sync().clientId()).isNotEqualTo(first.sync().clientId());
      }
    }
  }

  @Test
  void minIdleIsKeptReady() {
    CisternRedis pool = pool("minIdle=3");
    until(() -> bean(pool).getNumIdle() == 3);
  }

  @Test
  void noRequestFailsAfterARestartUnderIdleConnections() {
    var own = closing(Redis.start());
    CisternRedis pool = poolAt(own.url());
    List<StatefulRedisConnection<String, String>> held =
        Stream.generate(pool::getConnection).limit(5).toList();
    held.forEach(StatefulConnection::close);
    pool.template().hasKey("k");
    own.kill();
    own.restart();
    for (int i = 0; i < 10; i++) {
      assertThat(pool.template().opsForValue().increment("n")).isEqualTo(2L * i + 1);
      pool.template().execute(redis -> redis.incr("n"));
    }
  }

  @Test
  void aBorrowKeepsItsDeadlineOnASilentNetwork() {
    CisternRedis pool =
        poolBehindRelay("testOnBorrow=true", "shutdownWaitMillis=0", "validationQueryTimeout=1");
    pool.getConnection().close();
    pool.setMaxWaitMillis(300);
    relay.existing(Fault.STALL, Direction.BOTH);
    relay.next(Relay.ALL, Fault.STALL, Direction.BOTH);
    assertThatThrownBy(pool::getConnection)
        .isInstanceOf(RedisConnectionException.class)
        .hasMessageContaining(pool.getPoolName());
    assertThatThrownBy(() -> pool.template().hasKey("k"))
        .isInstanceOf(RedisConnectionException.class);
    relay.heal();
    eventually(() -> assertThat(pool.template().hasKey("k")).isFalse());
  }

  @Test
  void oneStuckLoginHoldsNobodyUp() {
    relay.next(1, Fault.STALL, Direction.BOTH);
    CisternRedis pool = poolBehindRelay("connectTimeoutMillis=600000");
    assertThat(pool.template().hasKey("k")).isFalse();
    relay.heal();
  }

  @Test
  void anUnreachableServersErrorCarriesTheCause() {
    CisternRedis pool = poolAt("redis://127.0.0.1:" + Ports.free(), "maxWaitMillis=0");
    assertThatThrownBy(pool::getConnection).hasStackTraceContaining("Connection refused");
  }

  @Test
  void shutdownNamesTheHolderAndClosesItsConnection() {
    CisternRedis pool = pool("shutdownWaitMillis=50");
    var kept = pool.getConnection();
    pool.close();
    assertThat(String.join("", logged)).contains(Thread.currentThread().getName());
    assertThat(kept.isOpen()).isFalse();
    until(() -> clients() == 0);
    assertThat(names("Pool", pool.getPoolName())).isEmpty();
    assertThatThrownBy(pool::getConnection).hasMessageContaining("closed");
    assertThatThrownBy(() -> pool.template().hasKey("k")).hasMessageContaining("closed");
    assertThatThrownBy(() -> pool.template().subscribe("c", (channel, message) -> {}))
        .hasMessageContaining("closed");
  }

  @Test
  void lettucesThreadsRunOnlyBetweenFirstUseAndShutdown() {
    until(() -> lettuceThreads() == 0);
    CisternRedis pool = pool("shutdownWaitMillis=600000");
    var template = pool.template();
    assertThat(lettuceThreads()).isZero();
    template.hasKey("k");
    template.subscribe("c", (channel, message) -> {});
    assertThat(lettuceThreads()).isPositive();
    pool.close();
    until(() -> lettuceThreads() == 0 && clients() == 0);
    assertThat(logged).noneMatch(line -> line.contains(pool.getPoolName()));
  }

  @Test
  void lettucesThreadsEndThoughAClientHasNotGivenItsEventLoopsBack() throws Exception {
    until(() -> lettuceThreads() == 0);
    try (LettuceResources resources = new LettuceResources(false)) {
      var loops =
          resources.get().eventLoopGroupProvider().allocate(Transports.eventLoopGroupClass());
      loops.submit(() -> {}).get();
      assertThat(lettuceThreads()).isPositive();
    }
    until(() -> lettuceThreads() == 0);
  }

  private static long lettuceThreads() {
    return Thread.getAllStackTraces().keySet().stream()
        .filter(thread -> thread.getName().startsWith("cistern-lettuce"))
        .count();
  }

  @Test
  void aBadUrlIsRefusedWithoutShowingIt() {
    for (String url :
        List.of(
            "jdbc:h2:mem:x",
            "redis://user:se cret@host",
            "redis-sentinel://:secret@host",
            "redis://:secret@host/x")) {
      assertThatThrownBy(() -> poolAt(url))
          .isInstanceOf(SettingsException.class)
          .hasMessageContaining("not a Redis URL")
          .hasMessageNotContaining("cret")
          .hasNoCause();
    }
  }

  @Test
  void manyBorrowersNeverShareAConnectionOrExceedTheCap() throws Exception {
    CisternRedis pool = pool("maxTotal=3");
    List<Future<?>> all = new ArrayList<>();
    for (int thread = 0; thread < 12; thread++) {
      Random random = new Random(thread);
      String name = "t" + thread;
      all.add(
          threads.submit(
              () -> {
                for (int i = 0; i < 150; i++) {
                  try (var connection = pool.getConnection()) {
                    var redis = connection.sync();
                    assertThat(redis.clientInfo()).contains(" name= ", " db=0 ", " multi=-1 ");
                    switch (random.nextInt(5)) {
                      case 0 -> redis.clientSetname(name);
                      case 1 -> connection.async().select(5).isDone();
                      case 2 -> redis.multi();
                      case 3 -> connection.async().incr("fired").isDone();
                      default -> assertThat(redis.echo(name)).isEqualTo(name);
                    }
                  }
                }
              }));
    }
    for (Future<?> each : all) {
      each.get();
    }
    assertThat(bean(pool).getCreatedCount()).isLessThanOrEqualTo(3);
  }

  @Test
  void aNewConnectionTakesItsFirstCommandAtOnce() throws Exception {
    CisternRedis pool = pool();
    Callable<Integer> connectOften =
        () -> {
          for (int i = 0; i < 40; i++) {
            try (var fresh = pool.getRedisClient().connect()) {
              fresh.sync().incr("n");
            }
          }
          return 40;
        };
    for (Future<Integer> each : threads.invokeAll(Collections.nCopies(8, connectOften))) {
      each.get();
    }
    assertThat(admin.get("n")).isEqualTo("320");
  }

  @Test
  void aTimeoutInTheUrlIsNeverMisread() {
    for (String bad : List.of("1.5s", "2sec", "soon", "")) {
      assertThatThrownBy(() -> poolAt(server.url() + "?timeout=" + bad))
          .hasMessageContaining("timeout in url");
    }
    for (String good : List.of("2s", "2000ms", "2000", "2S&clientName=shop")) {
      try (var connection = poolAt(server.url() + "?timeout=" + good).getConnection()) {
        assertThat(connection.getTimeout()).as(good).hasSeconds(2);
      }
    }
  }

  @Test
  void aRefusalsMessageGivesRedissReason() {
    assertThatThrownBy(pool("username=nobody", "password=secret-1")::getConnection)
        .hasMessageContaining("WRONGPASS");
  }
}
