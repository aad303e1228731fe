package io.cistern.tomcat;

import static io.cistern.tomcat.Tomcat.soon;
import static org.assertj.core.api.Assertions.assertThat;

import io.cistern.test.Postgres;
import io.cistern.test.Redis;
import java.io.IOException;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

class TomcatTest {
  private static final String CISTERN = "factory='io.cistern.jdbc.CisternDataSourceFactory'";
  private static final String LOGIN = "username='${db.user}' password='${db.password}'";

  private static Postgres postgres;
  private static Redis redis;
  private static Tomcat tomcat;

  @BeforeAll
  static void start() throws IOException {
    postgres = Postgres.start();
    redis = Redis.start();
    tomcat =
        new Tomcat(
            Map.of(
                "db.url", postgres.url(),
                "db.user", postgres.username(),
                "db.password", postgres.password(),
                "redis.url", redis.url()));
    tomcat.deploy("watcher", "");
  }

  @AfterAll
  static void stop() {
    tomcat.close();
    redis.close();
    postgres.close();
  }

  @Test
  void aDbcpResourceNeedsOnlyAnotherFactory() throws IOException {
    postgres.execute("create user ann password ' a${b} '");
    compare(
        "dbcp",
        "",
        """
        username="ann" password=" a${b} " maxTotal="3" maxIdle="2" minIdle="3" maxWaitMillis="5000"
        defaultAutoCommit="false" defaultTransactionIsolation="REPEATABLE_READ" defaultQueryTimeout="7"
        connectionInitSqls="set lock_timeout = '4s';commit" validationQuery="select 1" testOnBorrow="true"
        removeAbandonedOnBorrow="true" removeAbandonedTimeout="60" logAbandoned="true" lifo="false"
        poolPreparedStatements="true" autoReconnect="true" description="The orders"
        """,
        "[ann, false, 4, 7, 4s]");
    assertThat(tomcat.log())
        .contains("is ignored, because there is no setting \"autoReconnect\"")
        .contains("minIdle (3) is lowered to maxIdle (2)")
        .doesNotContain("a${b}");
  }

  @Test
  void aTomcatJdbcResourceNeedsOnlyAnotherFactory() throws IOException {
    compare(
        "tomcatjdbc",
        "factory='org.apache.tomcat.jdbc.pool.DataSourceFactory'",
        LOGIN
            + """
             maxActive="3" minIdle="1" initialSize="10" maxWait="5000" maxAge="600000"
            testOnBorrow="true" testWhileIdle="true" testOnConnect="true" validationQuery="select 1"
            validationInterval="30000" timeBetweenEvictionRunsMillis="30000" suspectTimeout="60"
            removeAbandoned="true" removeAbandonedTimeout="60" abandonWhenPercentageFull="50"
            initSQL="set lock_timeout = '5s'" defaultTransactionIsolation="SERIALIZABLE" jmxEnabled="true"
            fairQueue="true" jdbcInterceptors="ConnectionState;StatementFinalizer;QueryTimeoutInterceptor(queryTimeout=9)"
            """,
        "[cistern, true, 8, 9, 5s]");
  }

  /** Deploys one resource twice, with the peer's factory and with Cistern's. */
  private static void compare(String name, String peersFactory, String attributes, String session)
      throws IOException {
    String both = attributes + " auth='Container' driverClassName='org.postgresql.Driver'";
    tomcat.deploy(
        name,
        dataSource("peer", peersFactory + " " + both) + dataSource(name, CISTERN + " " + both));
    for (String resource : new String[] {"jdbc/peer", "jdbc/" + name}) {
      assertThat(tomcat.call(name, "session", resource)).as(resource).isEqualTo(session);
      assertThat(tomcat.call(name, "fill", resource)).as(resource).isEqualTo("3");
    }
    assertThat(pools()).contains(name);

    tomcat.undeploy(name);
    soon().until(() -> sessions(name) == 0 && !pools().contains(name));
  }

  @Test
  void anApplicationsPoolsCloseWithItAndTheGlobalOnesGoOn() throws IOException {
    String links =
        """
        <ResourceLink name="jdbc/everybody" global="jdbc/everybody" type="javax.sql.DataSource"/>
        <ResourceLink name="redis/common" global="redis/common" type="io.cistern.redis.RedisConnectionFactory"/>
        """;
    String own =
        """
        <Resource name="redis/cache" type="io.cistern.redis.RedisConnectionFactory"
                  factory="io.cistern.redis.CisternRedisFactory" url="${redis.url}?clientName=cache"/>
        <Resource name="jdbc/keyed" type="io.cistern.jdbc.KeyedDataSource" %s %s
                  url="${db.url}?ApplicationName=keyed"/>
        """
            .formatted(CISTERN, LOGIN);
    tomcat.deploy("shop", links + own + dataSource("orders", CISTERN + " " + LOGIN));
    for (String name : new String[] {"orders", "keyed", "everybody"}) {
      assertThat(tomcat.call("shop", "session", "jdbc/" + name)).startsWith("[cistern, true");
    }
    assertThat(tomcat.call("shop", "count", "redis/cache")).isEqualTo("1");
    assertThat(tomcat.call("shop", "count", "redis/common")).isEqualTo("1");
    assertThat(pools()).contains("cache", "common", "everybody", "keyed", "orders");

    tomcat.undeploy("shop");
    soon()
        .untilAsserted(
            () -> {
              assertThat(pools()).doesNotContain("cache", "keyed", "orders");
              assertThat(sessions("orders") + sessions("keyed")).isZero();
              assertThat(redis.cli("client", "list")).doesNotContain("name=cache");
              assertThat(tomcat.call("watcher", "leaks", "")).doesNotContain("shop");
            });
    assertThat(tomcat.log()).doesNotContain("application [shop] appears to have started");

    tomcat.deploy("next", links);
    assertThat(tomcat.call("next", "count", "redis/common")).isEqualTo("2");
    assertThat(tomcat.call("next", "session", "jdbc/everybody")).startsWith("[cistern, true");
  }

  @Test
  void theDriverMayBeInTheApplication() throws IOException {
    tomcat.deploy(
        "embedded",
        "<Resource name='jdbc/h2' type='javax.sql.DataSource' %s url='jdbc:h2:mem:a' username='bob'/>"
            .formatted(CISTERN),
        org.h2.Driver.class);
    assertThat(tomcat.call("embedded", "session", "jdbc/h2")).isEqualTo("[BOB, true, 2, 0]");
  }

  @Test
  void aLookupSaysWhatIsWrongWithItsResource() throws IOException {
    tomcat.deploy(
        "broken",
        dataSource("size", CISTERN + " maxTotal='many'")
            + dataSource("each", CISTERN + " singleton='false'")
            + "<Resource name='redis/typo' type='io.cistern.redis.RedisConnectionFactory'"
            + " factory='io.cistern.redis.CisternRedisFactory' url='${redis.url}' maxTotl='3'/>");
    assertThat(tomcat.call("broken", "session", "jdbc/size"))
        .contains("NamingException: Pool \"size\": maxTotal must be a whole number");
    assertThat(tomcat.call("broken", "session", "jdbc/each")).contains("a pool at each lookup");
    assertThat(tomcat.call("broken", "count", "redis/typo")).contains("Did you mean maxTotal?");
  }

  private static String dataSource(String name, String attributes) {
    return "<Resource name='jdbc/%s' type='javax.sql.DataSource' url='${db.url}?ApplicationName=%1$s' %s/>"
        .formatted(name, attributes);
  }

  private static String pools() throws IOException {
    return tomcat.call("watcher", "pools", "");
  }

  private static int sessions(String name) {
    return Integer.parseInt(
        postgres.query(
            "select count(*) from pg_stat_activity where application_name = '" + name + "'"));
  }
}
