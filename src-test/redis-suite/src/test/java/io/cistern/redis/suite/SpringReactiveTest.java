package io.cistern.redis.suite;

import static io.cistern.redis.suite.SpringTemplates.started;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cistern.redis.CisternRedis;
import io.cistern.spring.redis.CisternRedisConnectionFactory;
import io.cistern.test.Ports;
import io.lettuce.core.KillArgs;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.springframework.dao.DataAccessException;
import org.springframework.data.redis.RedisConnectionFailureException;
import org.springframework.data.redis.core.ReactiveListOperations;
import org.springframework.data.redis.core.ReactiveStringRedisTemplate;
import org.springframework.data.redis.core.ReactiveValueOperations;
import org.springframework.data.redis.core.StringRedisTemplate;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** Spring's reactive API on one server. */
class SpringReactiveTest extends OneServer {
  private static final Duration PATIENCE = Duration.ofSeconds(45);

  private static ReactiveStringRedisTemplate template(CisternRedis pool) {
    return new ReactiveStringRedisTemplate(started(pool));
  }

  @Test
  void commandsThatWaitForTheConnectionHoldNoThreadAndKeepTheirOrder() {
    CisternRedis pool = pool("maxTotal=1");
    ReactiveStringRedisTemplate redis = template(pool);
    CompletableFuture<List<Long>> counts;
    try (var held = pool.getConnection()) {
      // The subscribing thread comes back while the pool's only connection is still held.
      counts =
          Flux.range(0, 1000)
              .flatMap(i -> redis.opsForValue().increment("n"), 1000)
              .collectList()
              .toFuture();
      assertThat(counts).isNotDone();
    }
    assertThat(counts.join()).hasSize(1000).isSorted();
  }

  @Test
  void anEventLoopIsNotHeldByARedisThatIsDown() {
    var redis =
        template(poolAt("redis://" + Ports.HOST + ":" + Ports.free(), "maxWaitMillis=1000"));
    CompletableFuture<String> reply =
        Mono.fromSupplier(() -> redis.opsForValue().get("name").toFuture())
            .subscribeOn(Schedulers.parallel())
            .block(PATIENCE);
    assertThatThrownBy(reply::join).hasCauseInstanceOf(RedisConnectionFailureException.class);
  }

  @Test
  void aSubscriberMayCallTheBlockingTemplate() {
    CisternRedisConnectionFactory factory = started(pool());
    StringRedisTemplate blocking = new StringRedisTemplate(factory);
    assertThat(
            new ReactiveStringRedisTemplate(factory)
                .opsForValue()
                .set("name", "tea")
                .map(done -> blocking.opsForValue().get("name"))
                .block(PATIENCE))
        .isEqualTo("tea");
  }

  @Test
  void aCancelledBlockingCommandTakesNoElementAndKeepsNoConnection() {
    CisternRedis pool = pool("maxTotal=2");
    ReactiveListOperations<String, String> lists = template(pool).opsForList();
    Disposable blocked = lists.leftPop("jobs", PATIENCE).subscribe();
    untilBlocked(1);
    Disposable waiting = lists.leftPop("jobs", PATIENCE).subscribe();
    waiting.dispose();
    blocked.dispose();
    untilBlocked(0);
    lists.rightPush("jobs", "kept").block(PATIENCE);
    assertThat(lists.leftPop("jobs", PATIENCE).block(PATIENCE)).isEqualTo("kept");
    until(() -> bean(pool).getNumActive() == 0);
  }

  @Test
  void cancelledCommandsLetTheSharedConnectionGoBack() {
    CisternRedis pool = pool();
    ReactiveValueOperations<String, String> values = template(pool).opsForValue();
    values.set("name", "tea").block(PATIENCE);
    IntStream.range(0, 1000).forEach(i -> values.get("name").subscribe().dispose());
    until(() -> bean(pool).getNumActive() == 0);
    assertThat(bean(pool).getNumIdle()).isOne();
  }

  @Test
  void aBrokenSocketFailsItsSubscribers() {
    ReactiveStringRedisTemplate redis = template(pool());
    redis.hasKey("connected").block(PATIENCE);
    CompletableFuture<?> pop = redis.opsForList().leftPop("jobs", PATIENCE).toFuture();
    untilBlocked(1);
    server.cli("client", "pause", "45000", "write");
    CompletableFuture<?> set = redis.opsForValue().set("name", "tea").toFuture();
    untilBlocked(2);
    admin.clientKill(KillArgs.Builder.typeNormal().skipme());
    server.cli("client", "unpause");
    assertThatThrownBy(pop::join).hasCauseInstanceOf(DataAccessException.class);
    assertThatThrownBy(set::join).hasCauseInstanceOf(DataAccessException.class);
  }

  @Test
  void moreListenersThanConnectionsAllHearAMessage() {
    ReactiveStringRedisTemplate redis = template(pool("maxTotal=2"));
    List<CompletableFuture<String>> heard = new ArrayList<>();
    for (int i = 0; i < 20; i++) {
      heard.add(
          redis
              .listenToChannelLater("news")
              .block(PATIENCE)
              .map(message -> message.getMessage())
              .next()
              .toFuture());
    }
    redis.convertAndSend("news", "tea").block(PATIENCE);
    assertThat(heard).allSatisfy(message -> assertThat(message.join()).isEqualTo("tea"));
    until(() -> admin.pubsubChannels().isEmpty());
  }
}
