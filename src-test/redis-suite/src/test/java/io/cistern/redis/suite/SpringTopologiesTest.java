package io.cistern.redis.suite;

import static io.cistern.redis.suite.SpringTemplates.bytes;
import static io.cistern.redis.suite.SpringTemplates.listen;
import static io.cistern.redis.suite.SpringTemplates.started;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cistern.jedis.CisternJedisProvider;
import io.cistern.redis.CisternRedis;
import io.cistern.spring.redis.CisternRedisConnectionFactory;
import io.cistern.test.RedisCluster;
import io.lettuce.core.ReadFrom;
import io.lettuce.core.cluster.RedisClusterClient;
import java.time.Duration;
import java.util.List;
import java.util.Properties;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.springframework.data.redis.connection.ReactiveRedisClusterConnection;
import org.springframework.data.redis.connection.ReactiveRedisConnectionFactory;
import org.springframework.data.redis.connection.RedisSentinelConnection;
import org.springframework.data.redis.core.Cursor;
import org.springframework.data.redis.core.ReactiveStringRedisTemplate;
import org.springframework.data.redis.core.RedisCallback;
import org.springframework.data.redis.core.ScanOptions;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.data.redis.core.script.RedisScript;
import reactor.core.publisher.Flux;
import redis.clients.jedis.Pipeline;
import redis.clients.jedis.RedisClient;

/** Spring Data Redis and Jedis on a cluster, and behind Sentinels. */
class SpringTopologiesTest extends Fixture {
  private static final List<String> KEYS = IntStream.range(0, 30).mapToObj(i -> "key" + i).toList();

  private static RedisCluster cluster;

  @BeforeAll
  static void startCluster() {
    cluster = RedisCluster.start(0, Duration.ofSeconds(30));
  }

  @AfterAll
  static void stopCluster() {
    cluster.close();
  }

  /** One node is enough for the pool to find that it is a cluster's. */
  private CisternRedis clusterPool() {
    cluster.masters().forEach(master -> master.cli("flushall"));
    return poolAt(cluster.masters().get(0).url(), "maxTotal=4");
  }

  @Test
  void theTemplateSpansTheNodesOfACluster() throws Exception {
    CisternRedis pool = clusterPool();
    CisternRedisConnectionFactory factory = started(pool);
    StringRedisTemplate redis = new StringRedisTemplate(factory);
    redis.opsForValue().multiSet(KEYS.stream().collect(Collectors.toMap(key -> key, key -> key)));
    assertThat(redis.opsForValue().multiGet(KEYS)).isEqualTo(KEYS);
    assertThat(factory.getConnection().ping()).isEqualTo("PONG");
    assertThat(factory.getClusterConnection().clusterGetClusterInfo().getKnownNodes()).isEqualTo(3);
    assertThat(subPools(pool)).containsExactly("shared");

    assertThat(redis.keys("key*")).hasSameElementsAs(KEYS);
    try (Cursor<String> all = redis.scan(ScanOptions.NONE)) {
      assertThat(all.stream()).hasSameElementsAs(KEYS);
    }
    assertThat(
            redis.executePipelined(
                (RedisCallback<Object>)
                    connection -> {
                      KEYS.forEach(key -> connection.stringCommands().get(bytes(key)));
                      return null;
                    }))
        .isEqualTo(KEYS);
    assertThat(
            redis.execute(
                RedisScript.of("return redis.call('get', KEYS[1])", String.class), List.of("key7")))
        .isEqualTo("key7");
    redis.opsForList().rightPush("jobs", "tea");
    assertThat(redis.opsForList().leftPop("jobs", Duration.ofSeconds(45))).isEqualTo("tea");
    List<String> heard = new CopyOnWriteArrayList<>();
    try (AutoCloseable container = listen(factory, "news", heard)) {
      redis.convertAndSend("news", "tea");
      eventually(() -> assertThat(heard).containsExactly("tea"));
    }
    try (var outside = ((RedisClusterClient) factory.getNativeClient()).connect()) {
      assertThat(outside.sync().get("key7")).isEqualTo("key7");
    }
    assertThat(redis.delete(KEYS)).isEqualTo(30);
    until(() -> bean(pool).getNumActive() == 0);
  }

  @Test
  void theReactiveTemplateSpansTheNodesOfACluster() {
    CisternRedis pool = clusterPool();
    CisternRedisConnectionFactory factory = started(pool);
    ReactiveStringRedisTemplate redis = new ReactiveStringRedisTemplate(factory);
    Flux.fromIterable(KEYS).flatMap(key -> redis.opsForValue().set(key, key)).blockLast();
    assertThat(redis.opsForValue().multiGet(KEYS).block()).isEqualTo(KEYS);
    assertThat(redis.keys("key*").collectList().block()).hasSameElementsAs(KEYS);
    assertThat(redis.scan().flatMap(redis.opsForValue()::get).collectList().block())
        .hasSameElementsAs(KEYS);
    ReactiveRedisClusterConnection nodes =
        ((ReactiveRedisConnectionFactory) factory).getReactiveClusterConnection();
    assertThat(nodes.clusterGetClusterInfo().block().getKnownNodes()).isEqualTo(3);
    assertThat(nodes.ping().block()).isEqualTo("PONG");
    until(() -> bean(pool).getNumActive() == 0);
  }

  @Test
  void jedisReachesEachKeysNodeAndRefusesWhatWouldMissNodes() {
    RedisClient jedis =
        RedisClient.builder().connectionProvider(new CisternJedisProvider(clusterPool())).build();
    try (Pipeline pipeline = jedis.pipelined()) {
      KEYS.forEach(key -> pipeline.set(key, key));
    }
    assertThat(KEYS.stream().map(jedis::get)).isEqualTo(KEYS);
    assertThat(cluster.masters())
        .noneMatch(master -> master.cli("info", "errorstats").contains("MOVED"));
    assertThatThrownBy(() -> jedis.keys("*")).hasMessageContaining("only one node");
    assertThatThrownBy(() -> jedis.scan("0")).hasMessageContaining("only one node");
    assertThatThrownBy(() -> jedis.multi().exec()).hasMessageContaining("refused on a cluster");
  }

  @Test
  void templatesAndListenersFollowASentinelsFailover() throws Exception {
    SentinelServers servers = closing(new SentinelServers());
    CisternRedis pool = poolAt(servers.url, "sentinelPassword=sentinel-secret");
    CisternRedisConnectionFactory factory = started(pool);
    StringRedisTemplate redis = new StringRedisTemplate(factory);
    List<String> heard = new CopyOnWriteArrayList<>();
    closing(listen(factory, "news", heard));
    redis.opsForValue().set("before", "yes");

    CisternRedisConnectionFactory readers = started(pool);
    readers.setReadFrom(ReadFrom.REPLICA);
    eventually(
        () ->
            assertThat(new StringRedisTemplate(readers).opsForValue().get("before"))
                .isEqualTo("yes"));
    assertThat(servers.replica.cli("info", "commandstats")).contains("cmdstat_get:");

    try (RedisSentinelConnection sentinel = factory.getSentinelConnection()) {
      sentinel.failover(factory.getSentinelConfiguration().getMaster());
    }
    eventually(
        () ->
            assertThat(
                    redis.execute(
                        (RedisCallback<Properties>)
                            connection -> connection.serverCommands().info("server")))
                .containsEntry("tcp_port", "" + servers.replica.port()));
    eventually(
        () -> new ReactiveStringRedisTemplate(factory).opsForValue().set("after", "yes").block());
    assertThat(servers.replica.cli("-n", "1", "get", "after")).isEqualTo("yes");
    until(() -> servers.replica.cli("publish", "news", "tea").equals("1"));
    eventually(() -> assertThat(heard).contains("tea"));
  }
}
