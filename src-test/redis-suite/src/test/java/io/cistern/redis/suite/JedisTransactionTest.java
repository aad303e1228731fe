package io.cistern.redis.suite;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cistern.jedis.CisternJedisProvider;
import io.cistern.redis.CisternRedis;
import io.cistern.test.Redis;
import io.cistern.test.Relay;
import io.cistern.test.Relay.Direction;
import io.cistern.test.Relay.Fault;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import redis.clients.jedis.AbstractTransaction;
import redis.clients.jedis.Pipeline;
import redis.clients.jedis.Protocol;
import redis.clients.jedis.RedisClient;
import redis.clients.jedis.exceptions.JedisConnectionException;
import redis.clients.jedis.exceptions.JedisDataException;

/** Jedis's transactions, which go over the shared connection unless they watch a key. */
class JedisTransactionTest extends OneServer {
  private static RedisClient on(CisternRedis pool) {
    return RedisClient.builder().connectionProvider(new CisternJedisProvider(pool)).build();
  }

  private static List<Object> transaction(RedisClient jedis, Consumer<AbstractTransaction> work) {
    try (AbstractTransaction tx = jedis.multi()) {
      work.accept(tx);
      return tx.exec();
    }
  }

  private static List<Object> countTwice(RedisClient jedis) {
    return transaction(jedis, tx -> IntStream.range(0, 2).forEach(i -> tx.incr("n")));
  }

  @Test
  void noOtherCallersCommandComesBetweenMultiAndExec() throws Exception {
    CisternRedis pool = pool();
    RedisClient jedis = on(pool);
    List<Callable<Object>> work = new ArrayList<>();
    for (int i = 0; i < 16; i++) {
      work.add(
          () -> {
            for (int round = 0; round < 100; round++) {
              List<Object> counts = countTwice(jedis);
              assertThat((Long) counts.get(0) + 1).isEqualTo(counts.get(1));
              assertThat(Long.parseLong(jedis.get("n"))).isEven();
            }
            return jedis;
          });
    }
    for (Future<Object> done : threads.invokeAll(work)) {
      done.get();
    }
    assertThat(admin.get("n")).isEqualTo("3200");
    assertThat(subPools(pool)).containsExactly("shared");
  }

  @Test
  void everyEndIsAsOnJedissOwnPool() {
    for (String rule : List.of("+multi", "-multi", "-exec", "-incr")) {
      addUser("limited", ">secret-1", rule);
      String url = server.url().replace("//", "//limited:secret-1@");
      List<String> expected;
      try (RedisClient own = RedisClient.create(url)) {
        expected = endsOf(own);
      }
      assertThat(endsOf(on(poolAt(url)))).as(rule).isEqualTo(expected);
    }
  }

  private static List<String> endsOf(RedisClient jedis) {
    admin.flushall();
    return Stream.<Callable<Object>>of(
            () -> countTwice(jedis),
            () -> transaction(jedis, tx -> {}),
            () ->
                transaction(jedis, tx -> List.of(tx.set("k", "v"), tx.incr("k")).forEach(r -> {})),
            () -> transaction(jedis, tx -> tx.sendCommand(Protocol.Command.GET, "too", "many")),
            () -> transaction(jedis, tx -> IntStream.range(0, 300).forEach(i -> tx.del("k"))),
            () -> {
              try (AbstractTransaction tx = jedis.multi()) {
                tx.set("discarded", "v");
                return tx.discard();
              }
            },
            () -> {
              try (Pipeline pipeline = jedis.pipelined()) {
                pipeline.sendCommand(Protocol.Command.MULTI, new String[0]);
                pipeline.sendCommand(Protocol.Command.GET, "too", "many");
                pipeline.sync();
                pipeline.sendCommand(Protocol.Command.EXEC, new String[0]);
                return pipeline.syncAndReturnAll();
              }
            },
            () -> jedis.mget("n", "k", "discarded"))
        .map(JedisTransactionTest::outcomeOf)
        .toList();
  }

  private static String outcomeOf(Callable<Object> call) {
    try {
      return String.valueOf(call.call());
    } catch (Exception e) {
      return e + " " + List.of(e.getSuppressed());
    }
  }

  @Test
  void aTransactionWhoseReplyIsLostFailsAndRanOnce() {
    RedisClient jedis = on(poolBehindRelay("commandTimeoutMillis=1000"));
    countTwice(jedis);
    for (Fault fault : List.of(Fault.CUT, Fault.SWALLOW)) {
      admin.del("n");
      relay.existing(fault, Direction.TO_CLIENT);
      assertThatThrownBy(() -> countTwice(jedis)).isInstanceOf(JedisConnectionException.class);
      assertThat(countTwice(jedis)).containsExactly(3L, 4L);
    }
  }

  @Test
  void anInterruptLosesNoReplyAndKeepsItsFlag() throws Exception {
    RedisClient jedis = on(poolBehindRelay());
    admin.rpush("jobs", "first", "second", "third");
    Thread.currentThread().interrupt();
    assertThat(jedis.lpop("jobs")).isEqualTo("first");
    assertThat(transaction(jedis, tx -> IntStream.range(0, 50).forEach(i -> tx.get("n"))))
        .hasSize(50);
    assertThat(jedis.lpop("jobs")).isEqualTo("second");
    assertThat(countTwice(jedis)).containsExactly(1L, 2L);
    assertThat(Thread.interrupted()).isTrue();

    jedis.ping();
    relay.existing(Fault.STALL, Direction.TO_CLIENT);
    Thread caller = Thread.currentThread();
    Future<?> interrupter =
        threads.submit(
            () -> {
              until(() -> admin.exists("jobs") == 0);
              caller.interrupt();
              until(() -> !caller.isInterrupted());
              relay.heal();
            });
    assertThat(jedis.lpop("jobs")).isEqualTo("third");
    assertThat(Thread.interrupted()).isTrue();
    interrupter.get();
  }

  @Test
  void aServerWithoutExecGivesOtherCallersNoWrongReply() throws Exception {
    Redis odd = closing(Redis.start("--rename-command", "EXEC", "RUN"));
    Relay before = closing(Relay.to(odd.port()));
    RedisClient jedis = on(poolAt(urlOf(before)));
    jedis.set("k", "v");
    before.existing(Fault.STALL, Direction.TO_CLIENT);
    Future<List<Object>> refused = threads.submit(() -> countTwice(jedis));
    until(() -> odd.cli("client", "list").contains("multi=2"));
    Future<String> other = threads.submit(() -> jedis.get("k"));
    until(() -> odd.cli("client", "list").contains("cmd=get"));
    before.heal();
    assertThatThrownBy(refused::get).hasCauseInstanceOf(JedisDataException.class);
    assertThatThrownBy(other::get).hasCauseInstanceOf(JedisConnectionException.class);
    eventually(() -> assertThat(jedis.get("k")).isEqualTo("v"));
  }
}
