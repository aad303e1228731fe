package io.cistern.suite;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cistern.Endpoint;
import io.cistern.KeyResolver;
import io.cistern.KeyScope;
import io.cistern.mbeans.ObjectNames;
import io.cistern.test.Relay;
import java.lang.management.ManagementFactory;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import javax.management.ObjectName;
import javax.sql.DataSource;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@SuppressWarnings("try")
class TenantsTest extends PoolFixture {
  private static final int TENANTS = 1000;

  TenantsTest() {
    super(postgres());
  }

  @BeforeAll
  static void createTenants() {
    postgres()
        .execute(
            IntStream.range(0, TENANTS)
                .mapToObj(
                    i ->
                        "create schema t%d create view owner as select 't%1$d' as name"
                            .formatted(i))
                .toArray(String[]::new));
  }

  private void startBySchema() {
    start("url=" + url() + "?currentSchema={key}");
  }

  @Test
  void aScopeChoosesTheTenantAndWithoutOneTheCallFails() throws Exception {
    startBySchema();
    try (KeyScope outer = KeyScope.open("t1")) {
      try (KeyScope inner = KeyScope.open("t2")) {
        assertThat(query("select name from owner")).isEqualTo("t2");
        assertThat(query(pool.forKey("t3"), "select name from owner")).isEqualTo("t3");
      }
      assertThat(query("select name from owner")).isEqualTo("t1");
      assertThatThrownBy(() -> threads.submit(() -> query("select 1")).get())
          .hasMessageContaining("needs a key");
    }
    assertThatThrownBy(pool::getConnection)
        .isInstanceOf(SQLException.class)
        .hasMessageContaining("needs a key");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "t1&user=other",
        "t1?x",
        "t1;INIT=x",
        "../t1",
        "a..b",
        "t1/",
        "t1%26",
        "t1,t2",
        "t1 ",
        "t1\n",
        "-t1",
        "a@b",
        "a:1",
        "{key}",
        "*"
      })
  void aKeyCannotAlterTheUrl(String key) {
    startBySchema();
    assertThatThrownBy(() -> pool.forKey(key))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContaining("refuses key")
        .message()
        .doesNotContain("\n");
    try (KeyScope scope = KeyScope.open(key)) {
      assertThatThrownBy(pool::getConnection)
          .isInstanceOf(SQLException.class)
          .hasMessageContaining("refuses key");
    }
    assertThat(relay.accepted()).isZero();
  }

  @Test
  void limitsAndAPoolWithoutTenantsRefuseClearly() {
    startBySchema();
    assertThatThrownBy(() -> pool.forKey("k".repeat(129))).hasMessageContaining("maxKeyLength");
    pool.close();
    start();
    assertThatThrownBy(() -> pool.forKey("t1")).hasMessageContaining("the pool has no tenants");
  }

  @Test
  void aKeyThatNeverConnectsLeavesNothingBehind() throws Exception {
    start("url=" + database.url(relay.port(), "{key}"), "maxKeys=1");
    for (int i = 0; i < 3; i++) {
      DataSource absent = pool.forKey("absent" + i);
      assertThatThrownBy(absent::getConnection).hasMessageContaining("does not exist");
    }
    assertThat(query(pool.forKey("postgres"), "select current_database()")).isEqualTo("postgres");
    assertThat(
            ManagementFactory.getPlatformMBeanServer()
                .queryNames(new ObjectName("io.cistern:type=SubPool,name=suite,*"), null))
        .hasSize(1);
    assertThatThrownBy(pool.forKey("template1")::getConnection).hasMessageContaining("maxKeys");
  }

  /** Sends the tenant "hung" through a relay, and the others straight to the database. */
  public static final class Resolver implements KeyResolver {
    static volatile int relayPort;

    @Override
    public Endpoint resolve(String key) {
      int port = key.equals("hung") ? relayPort : postgres().port();
      String schema = key.matches("t\\d+") ? key : "t0";
      return key.equals("unknown")
          ? null
          : new Endpoint(
              postgres().url(port) + "?ApplicationName=tenants&currentSchema=" + schema,
              null,
              null);
    }
  }

  @Test
  void aResolversKeysMayBeAnyTextAndTheMBeanSteersEach() throws Exception {
    start(
        "url=",
        "keyResolver=" + Resolver.class.getName(),
        "minEvictableIdleTimeMillis=1",
        "timeBetweenEvictionRunsMillis=0");
    String odd = "Müller & Söhne, \"a=b\":*";
    for (String key : List.of(odd, "t1", "t2")) {
      query(pool.forKey(key), "select 1");
    }
    assertThatThrownBy(pool.forKey("unknown")::getConnection)
        .hasMessageContaining("does not know key \"unknown\"");
    assertThat(
            ManagementFactory.getPlatformMBeanServer()
                .getAttribute(ObjectNames.subPool("suite", 1, odd), "Key"))
        .isEqualTo(odd);
    mbean.clear(odd);
    mbean.evict("t1");
    assertThat(mbean.listKeys())
        .extracting(key -> key.key() + "=" + key.numIdle())
        .containsExactly(odd + "=0", "t1=0", "t2=1");
  }

  @Test
  void aThousandTenantsShareTwentyConnectionsWhileOneHangs() throws Exception {
    Resolver.relayPort = relay.port();

    start("url=", "keyResolver=" + Resolver.class.getName(), "maxTotal=20");
    query(pool.forKey("hung"), "select 1");
    relay.existing(Relay.Fault.STALL, Relay.Direction.BOTH);
    relay.next(Relay.ALL, Relay.Fault.STALL, Relay.Direction.BOTH);
    List<Future<String>> hung =
        IntStream.range(0, 25)
            .mapToObj(i -> threads.submit(() -> query(pool.forKey("hung"), "select 1")))
            .toList();

    AtomicInteger next = new AtomicInteger();
    List<Future<Object>> clients =
        IntStream.range(0, 32)
            .mapToObj(
                seed ->
                    threads.submit(
                        () -> {
                          Random random = new Random(seed);
                          for (int request = next.getAndIncrement();
                              request < 5 * TENANTS;
                              request = next.getAndIncrement()) {
                            // Every tenant comes once, and four requests in five go to a few busy
                            // ones.
                            String tenant =
                                "t"
                                    + (request % 5 == 0
                                        ? request / 5
                                        : (int) (10 * Math.pow(random.nextDouble(), 3)));
                            assertThat(query(pool.forKey(tenant), "select name from owner"))
                                .isEqualTo(tenant);
                          }
                          return null;
                        }))
            .toList();

    int most = 0;
    try (Connection observer = database.connect()) {
      while (!clients.stream().allMatch(Future::isDone)) {
        // A backend that has been told to end stays listed until it gets the processor, so count
        // those that last.
        execute(
            observer,
            "drop table if exists seen",
            "create temporary table seen as select pid from pg_stat_activity where application_name = 'tenants'",
            "select pg_sleep(0.1)");
        most =
            Math.max(
                most,
                Integer.parseInt(
                    query(
                        observer, "select count(*) from seen join pg_stat_activity using (pid)")));
        assertThat(mbean.getNumTotal()).isLessThanOrEqualTo(20);
      }
    }
    for (Future<Object> client : clients) {
      client.get();
    }
    assertThat(most).isBetween(1, 20);
    assertThat(mbean.getNumKeys()).isEqualTo(TENANTS + 1);
    assertThat(mbean.listKeys())
        .allMatch(key -> key.timeoutCount() == 0 || key.key().equals("hung"));
    assertThat(hung).noneMatch(request -> request.isDone() && !hasFailed(request));
  }

  private static boolean hasFailed(Future<?> request) {
    return org.assertj.core.api.Assertions.catchThrowable(request::get) != null;
  }
}
