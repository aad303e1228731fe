package io.cistern.redis.suite;

import static io.cistern.redis.suite.SpringTemplates.bytes;
import static io.cistern.redis.suite.SpringTemplates.inSession;
import static io.cistern.redis.suite.SpringTemplates.listen;
import static io.cistern.redis.suite.SpringTemplates.started;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cistern.KeyScope;
import io.cistern.redis.CisternRedis;
import io.cistern.redis.internal.DelegatingFactory;
import io.cistern.spring.redis.CisternRedisConnectionFactory;
import io.cistern.test.Ports;
import io.lettuce.core.AclSetuserArgs;
import io.lettuce.core.KillArgs;
import io.lettuce.core.protocol.CommandType;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.dao.DataAccessException;
import org.springframework.dao.QueryTimeoutException;
import org.springframework.data.redis.RedisConnectionFailureException;
import org.springframework.data.redis.RedisSystemException;
import org.springframework.data.redis.cache.RedisCacheManager;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.stream.StreamOffset;
import org.springframework.data.redis.core.Cursor;
import org.springframework.data.redis.core.RedisCallback;
import org.springframework.data.redis.core.RedisTemplate;
import org.springframework.data.redis.core.ScanOptions;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.data.redis.core.script.RedisScript;
import org.springframework.data.redis.listener.ChannelTopic;
import org.springframework.data.redis.listener.RedisMessageListenerContainer;
import org.springframework.data.redis.serializer.RedisSerializer;
import org.springframework.data.redis.stream.StreamMessageListenerContainer;
import org.springframework.session.Session;
import org.springframework.session.data.redis.RedisIndexedSessionRepository;
import org.springframework.session.events.SessionDeletedEvent;

/** Spring's blocking API on one server. */
class SpringTemplateTest extends OneServer {
  private CisternRedis pool;
  private CisternRedisConnectionFactory factory;
  private StringRedisTemplate redis;

  private void use(CisternRedis chosen) {
    pool = chosen;
    factory = started(pool);
    closing(factory::destroy);
    redis = new StringRedisTemplate(factory);
  }

  @Test
  void manyThreadsShareOneConnectionAndEachGetsItsOwnReplies() throws Exception {
    use(pool());
    List<Callable<Long>> callers = new ArrayList<>();
    for (int i = 0; i < 16; i++) {
      String key = "counter" + i;
      callers.add(
          () -> {
            for (long n = 1; n <= 200; n++) {
              assertThat(redis.opsForValue().increment(key)).isEqualTo(n);
            }
            return 0L;
          });
    }
    for (Future<Long> caller : threads.invokeAll(callers)) {
      caller.get();
    }
    assertThat(subPools(pool)).containsExactly("shared");
    assertThat(clients()).isOne();
  }

  @Test
  @SuppressWarnings("deprecation")
  void theFactoryNamesThePoolsServerAndRefusesAnother() {
    use(poolAt(server.url() + "/3"));
    assertThat(factory.getStandaloneConfiguration())
        .extracting("hostName", "port", "database")
        .containsExactly(Ports.HOST, server.port(), 3);
    factory.setDatabase(3);
    assertThatThrownBy(() -> factory.setDatabase(5)).hasMessageContainingAll("database", "forKey");
    assertThatThrownBy(() -> factory.setHostName("elsewhere")).hasMessageContaining("The host");
    assertThatThrownBy(() -> factory.setPort(1)).hasMessageContaining("The port");
    assertThatThrownBy(() -> factory.setUseSsl(true)).hasMessageContaining("TLS");
    assertThatThrownBy(() -> factory.setPassword("hunter2")).hasMessageNotContaining("hunter2");
  }

  @Test
  void theFactoryNamesThePoolsTimeoutAndTheFirstOfSeveralNodes() {
    var several =
        new CisternRedisConnectionFactory(
            poolAt("redis://%1$s:7001,%1$s:7002?timeout=3s".formatted(Ports.HOST)));
    assertThat(several)
        .extracting("hostName", "port", "timeout")
        .containsExactly(Ports.HOST, 7001, 3000L);
    use(poolAt(server.url() + "/{key}", "commandTimeoutMillis=1500"));
    assertThat(factory.getTimeout()).isEqualTo(1500);
  }

  @Test
  void pipelinesTransactionsScriptsAndCursorsWork() {
    use(pool("maxTotal=2"));
    assertThat(
            redis.executePipelined(
                (RedisCallback<Object>)
                    connection -> {
                      IntStream.range(0, 12_000)
                          .forEach(i -> connection.stringCommands().incr(bytes("k" + i % 100)));
                      return null;
                    }))
        .hasSize(12_000)
        .endsWith(120L);
    assertThat(inSession(redis, () -> append(() -> {}))).containsExactly(4);
    assertThat(inSession(redis, () -> append(() -> admin.set("k1", "changed")))).isEmpty();
    assertThat(
            redis.execute(
                RedisScript.of("return redis.call('get', KEYS[1])", String.class), List.of("k1")))
        .isEqualTo("changed");
    try (Cursor<byte[]> afterTheClose =
        redis.execute(
            (RedisCallback<Cursor<byte[]>>)
                connection ->
                    connection.keyCommands().scan(ScanOptions.scanOptions().count(10).build()))) {
      assertThat(afterTheClose.stream().map(key -> new String(key, UTF_8)).distinct()).hasSize(100);
    }
    until(() -> bean(pool).getNumActive() == 0);
  }

  @Test
  void aTransactionKeepsItsOrderWhateverItsLengthAndItsCommands() {
    use(pool());
    try (RedisConnection connection = factory.getConnection()) {
      connection.multi();
      IntStream.range(0, 600).forEach(i -> connection.stringCommands().incr(bytes("n")));
      connection.listCommands().rPush(bytes("jobs"), bytes("tea"));
      connection.listCommands().bLPop(1, bytes("jobs"));
      connection.listCommands().lLen(bytes("jobs"));
      connection.execute("INCRBY", bytes("n"), bytes("10"));
      connection.stringCommands().incr(bytes("n"));
      assertThat(connection.exec()).hasSize(605).startsWith(1L, 2L).endsWith(0L, 610L, 611L);

      connection.multi();
      connection.stringCommands().incr(bytes("n"));
      connection.discard();
      assertThat(connection.stringCommands().incr(bytes("n"))).isEqualTo(612);
    }
  }

  @Test
  void afterARefusedMultiTheNextCommandsAreAnswered() {
    admin.aclSetuser(
        "plain",
        AclSetuserArgs.Builder.on()
            .addPassword("x")
            .allKeys()
            .allCommands()
            .removeCommand(CommandType.MULTI));
    use(pool("username=plain", "password=x"));
    try (RedisConnection connection = factory.getConnection()) {
      assertThatThrownBy(connection::multi).isInstanceOf(DataAccessException.class);
      assertThatThrownBy(connection::discard).isInstanceOf(DataAccessException.class);
      assertThat(connection.stringCommands().incr(bytes("n"))).isEqualTo(1);
    } finally {
      admin.aclDeluser("plain");
    }
  }

  private List<Integer> append(Runnable meanwhile) {
    redis.watch("k1");
    meanwhile.run();
    redis.multi();
    redis.opsForValue().append("k1", "!");
    return redis.exec().stream().map(length -> ((Number) length).intValue()).toList();
  }

  @Test
  void whatOneConnectionChangesReachesNoOther() {
    use(pool("maxTotal=2"));
    try (RedisConnection connection = factory.getConnection()) {
      connection.execute("SELECT", bytes("3"));
      connection.serverCommands().setClientName(bytes("mine"));
      connection.stringCommands().set(bytes("where"), bytes("three"));
      redis.opsForValue().set("where", "zero");
      assertThat(connection.stringCommands().get(bytes("where"))).isEqualTo(bytes("three"));
      connection.multi();
      connection.stringCommands().set(bytes("abandoned"), bytes("yes"));
    }
    assertThat(
            inSession(
                redis,
                () -> {
                  redis.multi();
                  redis.opsForValue().get("where");
                  return redis.exec();
                }))
        .containsExactly("zero");
    assertThat(admin.clientList()).doesNotContain("name=mine", "db=3");
    assertThat(server.cli("-n", "3", "keys", "*")).isEqualTo("where");
  }

  @Test
  void aTransactionWhoseSocketBreaksRunsNoCommandOutsideIt() {
    use(pool());
    try (RedisConnection connection = factory.getConnection()) {
      connection.multi();
      admin.clientKill(KillArgs.Builder.typeNormal().skipme());
      until(() -> bean(pool).getNumIdle() == 0 && clients() == 0);
      assertThatThrownBy(
              () -> {
                connection.stringCommands().set(bytes("half"), bytes("done"));
                connection.exec();
              })
          .isInstanceOf(DataAccessException.class);
      eventually(() -> assertThat(connection.stringCommands().get(bytes("half"))).isNull());
    }
    assertThat(admin.exists("half")).isZero();
  }

  @Test
  void blockingCommandsLeaveTheLastConnectionToTheOthers() throws Exception {
    use(pool("maxTotal=3"));
    List<Future<String>> workers =
        Stream.generate(
                () ->
                    threads.submit(
                        () -> redis.opsForList().leftPop("jobs", Duration.ofSeconds(45))))
            .limit(5)
            .toList();
    untilBlocked(2);
    redis.opsForList().rightPushAll("jobs", "a", "b", "c", "d", "e");
    List<String> done = new ArrayList<>();
    for (Future<String> worker : workers) {
      done.add(worker.get());
    }
    assertThat(done).containsExactlyInAnyOrder("a", "b", "c", "d", "e");
  }

  @Test
  void aCommandWhoseReplyIsLostFailsAndIsNotRepeated() throws Exception {
    use(pool());
    redis.opsForValue().set("paid", "0");
    server.cli("client", "pause", "45000", "write");
    Future<Long> payment = threads.submit(() -> redis.opsForValue().increment("paid"));
    untilBlocked(1);
    admin.clientKill(KillArgs.Builder.typeNormal().skipme());
    server.cli("client", "unpause");
    assertThatThrownBy(payment::get).hasCauseInstanceOf(DataAccessException.class);
    eventually(() -> assertThat(redis.opsForValue().get("paid")).isEqualTo("0"));
  }

  @Test
  void failuresAreSpringsExceptions() {
    use(poolAt(server.url() + "?timeout=1s"));
    eventually(() -> redis.opsForValue().set("text", "a"));
    assertThatThrownBy(() -> redis.opsForValue().increment("text"))
        .isInstanceOf(RedisSystemException.class);
    server.cli("client", "pause", "45000", "write");
    assertThatThrownBy(() -> redis.opsForValue().set("text", "b"))
        .isInstanceOf(QueryTimeoutException.class);
    until(() -> clients() == 0);
    server.cli("client", "unpause");
    use(poolAt("redis://" + Ports.HOST + ":" + Ports.free(), "maxWaitMillis=200"));
    assertThatThrownBy(() -> redis.hasKey("text"))
        .isInstanceOf(RedisConnectionFailureException.class);
  }

  @Test
  void listenerContainersShareOneConnectionAndOutlastItsBreak() throws Exception {
    use(pool("maxTotal=2"));
    List<String> heard = new CopyOnWriteArrayList<>();
    try (AutoCloseable first = listen(factory, "news.*", heard);
        AutoCloseable second = listen(factory, "news.a", new CopyOnWriteArrayList<>())) {
      List<String> sent = IntStream.range(0, 200).mapToObj(String::valueOf).toList();
      sent.forEach(text -> redis.convertAndSend("news." + text, text));
      eventually(() -> assertThat(heard).isEqualTo(sent));
      assertThat(admin.clientKill(KillArgs.Builder.typePubsub())).isOne();
      until(() -> admin.publish("news.a", "again") == 2);
      eventually(() -> assertThat(heard).contains("again"));
    }
    until(() -> admin.pubsubNumpat() == 0);
  }

  @Test
  void aStreamListenerGetsItsRecords() {
    use(pool());
    List<String> heard = new CopyOnWriteArrayList<>();
    var container = StreamMessageListenerContainer.create(factory);
    container.receive(
        StreamOffset.fromStart("orders"), record -> heard.add(record.getValue().get("item")));
    container.start();
    redis.opsForStream().add("orders", Map.of("item", "tea"));
    eventually(() -> assertThat(heard).containsExactly("tea"));
    container.stop();
    redis.opsForStream().add("orders", Map.of("item", "ends the last poll"));
  }

  @EnableCaching
  static class Prices {
    private int lookups;

    @Cacheable("prices")
    public String of(String item) {
      return item + ++lookups;
    }
  }

  @Test
  void cacheableCachesForEachTenant() {
    use(poolAt(server.url() + "/{key}"));
    var context = closing(new AnnotationConfigApplicationContext());
    context.registerBean(RedisCacheManager.class, () -> RedisCacheManager.create(factory));
    context.register(Prices.class);
    context.refresh();
    Prices prices = context.getBean(Prices.class);
    for (String tenant : List.of("1", "2", "1", "2")) {
      try (KeyScope scope = KeyScope.open(tenant)) {
        assertThat(prices.of("tea")).isEqualTo("tea" + tenant);
      }
    }
    assertThat(new StringRedisTemplate(factory.forKey("2")).keys("*"))
        .containsExactly("prices::tea");
    assertThatThrownBy(() -> redis.hasKey("no tenant")).isInstanceOf(IllegalStateException.class);
  }

  @Test
  void springSessionStoresSessionsAndHearsOfTheirEnd() {
    use(poolAt(server.url() + "/2"));
    RedisTemplate<String, Object> objects = new RedisTemplate<>();
    objects.setConnectionFactory(factory);
    objects.setKeySerializer(RedisSerializer.string());
    objects.setHashKeySerializer(RedisSerializer.string());
    objects.afterPropertiesSet();
    RedisIndexedSessionRepository sessions = new RedisIndexedSessionRepository(objects);
    sessions.setDatabase(factory.getDatabase());
    List<Object> events = new CopyOnWriteArrayList<>();
    sessions.setApplicationEventPublisher(events::add);
    admin.configSet("notify-keyspace-events", "Egx");
    RedisMessageListenerContainer container = new RedisMessageListenerContainer();
    container.setConnectionFactory(factory);
    container.setMaxSubscriptionRegistrationWaitingTime(45_000);
    container.addMessageListener(sessions, new ChannelTopic(sessions.getSessionDeletedChannel()));
    container.afterPropertiesSet();
    container.start();
    closing(container::destroy);

    var session = sessions.createSession();
    session.setAttribute("cart", "tea");
    sessions.save(session);
    Session found = sessions.findById(session.getId());
    assertThat(found.<String>getAttribute("cart")).isEqualTo("tea");
    sessions.deleteById(session.getId());
    eventually(() -> assertThat(events).hasAtLeastOneElementOfType(SessionDeletedEvent.class));
  }

  @Test
  void aServersFactoryIsFollowedToThePoolThatReplacesItsFirst() {
    AtomicReference<CisternRedis> current = new AtomicReference<>(pool());
    DelegatingFactory fromJndi = current::get;
    StringRedisTemplate template = new StringRedisTemplate(started(fromJndi));
    template.opsForValue().set("name", "tea");
    current.getAndSet(pool()).close();
    assertThat(template.opsForValue().get("name")).isEqualTo("tea");
  }

  @Test
  void withoutSharingAConnectionMaySelectItsDatabase() {
    use(pool("maxTotal=2"));
    factory.setShareNativeConnection(false);
    try (RedisConnection connection = factory.getConnection()) {
      connection.select(4);
      connection.stringCommands().set(bytes("where"), bytes("four"));
    }
    assertThat(redis.hasKey("where")).isFalse();
    assertThat(server.cli("-n", "4", "get", "where")).isEqualTo("four");
  }
}
