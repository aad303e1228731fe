package io.cistern.redis.suite;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cistern.KeyScope;
import io.cistern.jedis.CisternJedisProvider;
import io.cistern.redis.CisternRedis;
import io.cistern.test.Ports;
import io.cistern.test.Relay;
import io.lettuce.core.KillArgs;
import java.net.URI;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import redis.clients.jedis.AbstractTransaction;
import redis.clients.jedis.Connection;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.JedisPubSub;
import redis.clients.jedis.Pipeline;
import redis.clients.jedis.Protocol;
import redis.clients.jedis.RedisClient;
import redis.clients.jedis.StreamEntryID;
import redis.clients.jedis.Transaction;
import redis.clients.jedis.exceptions.JedisConnectionException;
import redis.clients.jedis.exceptions.JedisDataException;
import redis.clients.jedis.params.ScanParams;
import redis.clients.jedis.params.XReadParams;
import redis.clients.jedis.params.ZParams;

class JedisTest extends OneServer {
  private static RedisClient on(CisternRedis pool) {
    return RedisClient.builder().connectionProvider(new CisternJedisProvider(pool)).build();
  }

  @Test
  void everyKindOfReplyIsWhatJedisReadsFromItsOwnSocket() {
    List<String> expected = repliesOf(closing(RedisClient.create(server.url())));
    admin.flushall();
    assertThat(repliesOf(on(pool()))).isEqualTo(expected);
  }

  private static List<String> repliesOf(RedisClient jedis) {
    List<Supplier<Object>> calls =
        List.of(
            () -> jedis.set("text", "QUEUED"),
            () -> jedis.get("text"),
            () -> jedis.get("missing"),
            () -> jedis.set("large", "ü".repeat(400_000)) + jedis.get("large").hashCode(),
            () -> jedis.set("empty", "") + jedis.mget("text", "missing", "empty"),
            () -> jedis.incr("text"),
            () -> jedis.incrByFloat("number", 1.5),
            () -> jedis.hset("hash", Map.of("a", "1", "b", "2")) + " " + jedis.hgetAll("hash"),
            () -> jedis.hgetAll("missing"),
            () -> jedis.sadd("set", "a") + " " + jedis.smembers("set") + jedis.smembers("missing"),
            () -> jedis.zadd("scores", Map.of("a", 1.5, "b", Double.POSITIVE_INFINITY)),
            () -> jedis.zrangeWithScores("scores", 0, -1),
            () ->
                jedis.rpush("list", "a") + " " + jedis.blpop(1, "list") + jedis.blpop(0.01, "list"),
            () -> jedis.xadd("stream", new StreamEntryID(1, 1), Map.of("a", "1")),
            () -> jedis.xread(XReadParams.xReadParams(), Map.of("stream", new StreamEntryID())),
            () -> jedis.eval("return {1, {'a', {}, {false}}, 'b'}"),
            () ->
                jedis.eval(
                    "redis.setresp(3) return {true, {double=0.5}, {big_number='123456789012345678901'}}"),
            () -> jedis.evalsha("0".repeat(40)),
            () -> jedis.scan("0", new ScanParams().match("text").count(100)).getResult(),
            () -> jedis.scanIteration(2, "*").collect(new TreeSet<>()),
            () -> jedis.info("server").substring(0, 8),
            () ->
                transaction(
                    jedis, tx -> List.of(tx.incr("count"), tx.incr("text"), tx.hgetAll("hash"))),
            () -> transaction(jedis, tx -> tx.sendCommand(() -> "NONSENSE".getBytes(UTF_8), "a")),
            () -> transaction(jedis, tx -> jedis.set("watched", "changed")),
            () -> pipeline(jedis, 5),
            () -> pipeline(jedis, 12_000));
    return calls.stream().map(JedisTest::outcomeOf).toList();
  }

  private static String outcomeOf(Supplier<Object> call) {
    try {
      return String.valueOf(call.get());
    } catch (JedisDataException e) {
      return e.toString();
    }
  }

  private static List<Object> transaction(
      RedisClient jedis, Function<AbstractTransaction, Object> work) {
    try (AbstractTransaction tx = jedis.transaction(false)) {
      tx.watch("watched");
      tx.multi();
      Object unused = work.apply(tx);
      return tx.exec();
    }
  }

  private static List<Object> pipeline(RedisClient jedis, int length) {
    try (Pipeline pipeline = jedis.pipelined()) {
      pipeline.incr("text");
      IntStream.range(0, length).forEach(i -> pipeline.incr("piped"));
      return pipeline.syncAndReturnAll();
    }
  }

  @Test
  void theOlderApiReadsListsOfPairs() {
    List<String> expected = pairsOf(closing(new Jedis(URI.create(server.url()))));
    admin.flushall();
    assertThat(pairsOf(closing(new Jedis(new CisternJedisProvider(pool()).getConnection()))))
        .isEqualTo(expected);
  }

  private static List<String> pairsOf(Jedis jedis) {
    jedis.zadd("scores", Map.of("a", 0.1, "b", Double.POSITIVE_INFINITY, "c", -1e300));
    jedis.hset("hash", "a", "1");
    List<Supplier<Object>> calls =
        List.of(
            () -> jedis.zrangeWithScores("scores", 0, -1),
            () -> jedis.zrangeWithScores("missing", 0, -1),
            () -> jedis.zunionWithScores(new ZParams(), "scores"),
            () -> jedis.zscan("scores", "0").getResult(),
            () -> jedis.hrandfieldWithValues("hash", 1),
            () -> jedis.hrandfieldWithValues("hash".getBytes(UTF_8), 1).get(0).getValue()[0],
            () -> {
              Transaction tx = jedis.multi();
              tx.zrangeWithScores("scores", 0, -1);
              return tx.exec();
            },
            () -> jedis.zpopmin("scores"),
            () -> jedis.zpopmax("scores", 2));
    return calls.stream().map(JedisTest::outcomeOf).toList();
  }

  @Test
  void aPipelineThatIsNeverSyncedHasRunWholeAfterTheClose() {
    CisternJedisProvider provider = new CisternJedisProvider(pool());
    for (int length : List.of(1, 300)) {
      String key = "count" + length;
      try (Jedis jedis = new Jedis(provider.getConnection())) {
        Pipeline pipeline = jedis.pipelined();
        IntStream.range(0, length).forEach(i -> pipeline.incr(key));
        pipeline.lpush(key, "the wrong type");
      }
      assertThat(admin.get(key)).isEqualTo(String.valueOf(length));
    }
    try (Jedis jedis = new Jedis(provider.getConnection())) {
      jedis.multi().incr("never committed");
    }
    assertThat(admin.get("never committed")).isNull();
  }

  @Test
  void whatOneConnectionChangesReachesNoOther() {
    CisternRedis pool = pool("maxTotal=2");
    Connection connection = new CisternJedisProvider(pool).getConnection();
    try (Jedis careless = new Jedis(connection)) {
      careless.select(3);
      careless.set("where", "three");
      connection.executeCommand(Protocol.Command.MULTI);
      assertThat(careless.set("abandoned", "yes")).isEqualTo("QUEUED");
    }
    assertThatThrownBy(connection::ping).hasMessageContaining("gone back to its pool");
    assertThat(transaction(on(pool), tx -> tx.exists("where"))).containsExactly(false);
    assertThat(server.cli("-n", "3", "keys", "*")).isEqualTo("where");
    assertThat(bean(pool).getCreatedCount()).isEqualTo(2);
  }

  @Test
  void aBlockingCommandOutlastsTheCommandTimeoutAndHoldsUpNobody() throws Exception {
    RedisClient jedis = on(pool("commandTimeoutMillis=1000"));
    Future<List<String>> job = threads.submit(() -> jedis.blpop(0, "jobs"));
    untilBlocked(1);
    assertThat(jedis.blpop(1.5, "nothing")).isNull();
    jedis.rpush("jobs", "tea");
    assertThat(job.get()).containsExactly("jobs", "tea");
  }

  @Test
  void aLongPipelineTimesOutThoughItsLastCommandBlocks() {
    RedisClient jedis = on(poolBehindRelay("commandTimeoutMillis=1000"));
    var pipeline = jedis.pipelined();
    IntStream.range(0, 300).forEach(i -> pipeline.get("k"));
    pipeline.sync();
    relay.existing(Relay.Fault.SWALLOW, Relay.Direction.TO_CLIENT);
    IntStream.range(0, 256).forEach(i -> pipeline.get("k"));
    pipeline.blpop(0, "jobs");
    assertThatThrownBy(pipeline::close).hasMessageContaining("No reply within 1000 ms");
  }

  @Test
  void aSubscriberOutlastsABreakAndEndsWhenItUnsubscribes() throws Exception {
    RedisClient jedis = on(pool());
    List<String> heard = new CopyOnWriteArrayList<>();
    JedisPubSub listener =
        new JedisPubSub() {
          @Override
          public void onMessage(String channel, String message) {
            heard.add(message);
          }
        };
    Future<?> subscriber = threads.submit(() -> jedis.subscribe(listener, "news"));
    until(listener::isSubscribed);
    List<String> sent = IntStream.range(0, 300).mapToObj(String::valueOf).toList();
    sent.forEach(text -> jedis.publish("news", text));
    eventually(() -> assertThat(heard).isEqualTo(sent));
    admin.clientKill(KillArgs.Builder.typePubsub());
    until(() -> admin.publish("news", "again") == 1);
    until(() -> heard.contains("again"));
    listener.unsubscribe();
    subscriber.get();
    until(() -> admin.pubsubChannels().isEmpty());
  }

  @Test
  void eachTenantHasItsOwnData() {
    RedisClient jedis = on(poolAt(server.url() + "/{key}"));
    try (KeyScope scope = KeyScope.open("5")) {
      jedis.hset("cart", "tea", "1");
      assertThat(jedis.hgetAll("cart")).containsEntry("tea", "1");
    }
    assertThat(server.cli("-n", "5", "keys", "*")).isEqualTo("cart");
    assertThatThrownBy(() -> jedis.get("no tenant")).isInstanceOf(IllegalStateException.class);
  }

  @Test
  void aRedisThatIsDownGivesJedissException() {
    RedisClient jedis =
        on(poolAt("redis://" + Ports.HOST + ":" + Ports.free(), "maxWaitMillis=200"));
    assertThatThrownBy(jedis::ping).isInstanceOf(JedisConnectionException.class);
  }
}
