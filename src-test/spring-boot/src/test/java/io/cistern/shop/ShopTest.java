package io.cistern.shop;

import static io.cistern.shop.Servers.POSTGRES;
import static io.cistern.shop.Servers.REDIS;
import static io.cistern.shop.Servers.withStarter;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.jayway.jsonpath.JsonPath;
import io.cistern.test.Ports;
import java.io.IOException;
import java.net.CookieManager;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import javax.sql.DataSource;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.boot.test.web.server.LocalServerPort;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.core.ReactiveStringRedisTemplate;
import org.springframework.data.redis.core.RedisCallback;
import org.springframework.data.redis.core.RedisOperations;
import org.springframework.data.redis.core.SessionCallback;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.test.annotation.DirtiesContext;
import org.springframework.test.context.DynamicPropertyRegistry;
import org.springframework.test.context.DynamicPropertySource;

/** Runs twice: on Spring Boot's own pools, and with the starter on the class path. */
@SpringBootTest(webEnvironment = SpringBootTest.WebEnvironment.RANDOM_PORT)
@DirtiesContext
@Tag("shop")
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class ShopTest {
  private static final Duration PATIENCE = Duration.ofSeconds(60);

  private final Visitor visitor = new Visitor();

  @LocalServerPort int port;
  @Autowired StringRedisTemplate redis;

  @DynamicPropertySource
  static void servers(DynamicPropertyRegistry registry) {
    Servers.register(registry);
  }

  @Test
  void thePoolsAreThoseOfThisRun(
      @Autowired DataSource dataSource, @Autowired RedisConnectionFactory factory) {
    assertThat(dataSource.getClass().getSimpleName())
        .isEqualTo(withStarter() ? "CisternDataSource" : "HikariDataSource");
    assertThat(factory.getClass().getSimpleName())
        .isEqualTo(withStarter() ? "CisternRedisConnectionFactory" : "LettuceConnectionFactory");
  }

  @Test
  void thePropertiesReachTheServers(@Autowired JdbcClient jdbc) {
    assertThat(jdbc.sql("show application_name").query(String.class).single()).isEqualTo("shop");
    redis.opsForValue().set("motto", "open late");
    assertThat(REDIS.cli("-n", "2", "get", "motto").strip()).isEqualTo("open late");
    assertThat(REDIS.cli("client", "list")).contains("name=shop ");
  }

  /** This test comes first, since another test's sale clears the cache in the background. */
  @Test
  @Order(1)
  void theStockIsCachedUntilASale() throws Exception {
    visitor.post("/products/tea?stock=5");
    assertThat(visitor.get("/products/tea")).isEqualTo("5");
    eventually(() -> assertThat(redis.getExpire("stock::tea")).isBetween(1L, 600L));
    POSTGRES.execute("update product set stock = 9 where name = 'tea'");
    assertThat(visitor.get("/products/tea")).isEqualTo("5");

    assertThat(visitor.buy("tea")).isEqualTo(200);
    eventually(() -> assertThat(visitor.get("/products/tea")).isEqualTo("8"));
  }

  @Test
  void eachVisitorsCartLivesInRedis() throws Exception {
    visitor.post("/cart/jam");
    assertThat(new Visitor().post("/cart/egg").body()).isEqualTo("[\"egg\"]");
    assertThat(visitor.post("/cart/oil").body()).isEqualTo("[\"jam\",\"oil\"]");

    assertThat(redis.delete(redis.keys("spring:session:*"))).isGreaterThanOrEqualTo(2);
    assertThat(visitor.post("/cart/rye").body()).isEqualTo("[\"rye\"]");
  }

  @Test
  void aCheckoutThatFailsTakesNothing() throws Exception {
    visitor.post("/products/salt?stock=3");
    visitor.post("/products/saffron?stock=0");
    visitor.post("/cart/salt");
    assertThat(visitor.buy("saffron")).isEqualTo(409);
    assertThat(POSTGRES.query("select stock from product where name = 'salt'")).isEqualTo("3");
  }

  @Test
  void moreBuyersThanConnectionsGetExactlyTheStock() throws Exception {
    visitor.post("/products/cake?stock=25");
    Callable<Integer> buyer = () -> new Visitor().buy("cake");
    ExecutorService threads = Executors.newCachedThreadPool();
    try {
      assertThat(threads.invokeAll(Collections.nCopies(40, buyer)))
          .map(Future::get)
          .containsOnly(200, 409)
          .filteredOn(status -> status == 200)
          .hasSize(25);
    } finally {
      threads.shutdown();
    }
    assertThat(POSTGRES.query("select stock from product where name = 'cake'")).isEqualTo("0");
    eventually(
        () ->
            assertThat(redis.opsForZSet().score(RedisConfiguration.BESTSELLERS, "cake"))
                .isEqualTo(25));
  }

  @Test
  void pipelinesTransactionsAndTheReactiveTemplateWork(
      @Autowired ReactiveStringRedisTemplate reactive) {
    RedisCallback<Object> twice =
        connection -> {
          connection.stringCommands().incr(new byte[] {'n'});
          connection.stringCommands().incr(new byte[] {'n'});
          return null;
        };
    SessionCallback<List<Object>> transaction =
        new SessionCallback<>() {
          @Override
          public <K, V> List<Object> execute(RedisOperations<K, V> operations) {
            redis.watch("n");
            redis.multi();
            redis.opsForValue().increment("n", 10);
            return redis.exec();
          }
        };
    assertThat(redis.executePipelined(twice)).containsExactly(1L, 2L);
    assertThat(redis.execute(transaction)).containsExactly(12L);
    assertThat(reactive.opsForValue().increment("n").block(PATIENCE)).isEqualTo(13);
  }

  @Test
  void actuatorShowsHealthAndThePoolsSeries() throws Exception {
    String health = visitor.get("/actuator/health");
    assertThat(JsonPath.<String>read(health, "components.db.status")).isEqualTo("UP");
    assertThat(JsonPath.<String>read(health, "components.redis.status")).isEqualTo("UP");

    assertThat(metric("jdbc.connections.max")).isEqualTo(30);
    assertThat(metric("jdbc.connections.min")).isEqualTo(2);
    eventually(() -> assertThat(metric("jdbc.connections.idle")).isGreaterThanOrEqualTo(2));
    String pool = withStarter() ? "cistern.connections" : "hikaricp.connections";
    for (String suffix :
        List.of("", ".active", ".idle", ".pending", ".min", ".creation", ".timeout")) {
      assertThat(metric(pool + suffix + "?tag=pool:shop")).isNotNegative();
    }
    assertThat(metric(pool + ".max?tag=pool:shop")).isEqualTo(30);
    if (withStarter()) {
      assertThat(metric(pool + ".max?tag=pool:redis")).isEqualTo(-1);
    }
    double borrows = metric(pool + ".acquire?tag=pool:shop");
    visitor.post("/products/fig?stock=1");
    assertThat(metric(pool + ".acquire?tag=pool:shop")).isEqualTo(borrows + 1);
    assertThat(metric(pool + ".usage?tag=pool:shop")).isPositive();
  }

  /** This test comes last, since a pool may lend a connection that has only just died. */
  @Test
  @Order(Integer.MAX_VALUE)
  void theShopOutlivesItsConnections() throws Exception {
    visitor.post("/products/rice?stock=4");
    POSTGRES.execute(
        "select pg_terminate_backend(pid) from pg_stat_activity where application_name = 'shop'");
    REDIS.cli("client", "kill", "type", "normal");
    eventually(() -> assertThat(visitor.get("/products/rice")).isEqualTo("4"));

    REDIS.cli("client", "kill", "type", "pubsub");
    eventually(
        () -> assertThat(redis.convertAndSend(RedisConfiguration.SALES, "rice")).isEqualTo(1));
    eventually(
        () ->
            assertThat(redis.opsForZSet().score(RedisConfiguration.BESTSELLERS, "rice"))
                .isNotNull());
  }

  private double metric(String nameAndTags) throws Exception {
    return JsonPath.<Number>read(
            visitor.get("/actuator/metrics/" + nameAndTags), "measurements[0].value")
        .doubleValue();
  }

  private static void eventually(ThrowingRunnable assertion) {
    await().atMost(PATIENCE).ignoreExceptions().untilAsserted(assertion);
  }

  /** A browser, with its own cookies. */
  private final class Visitor {
    private final HttpClient http =
        HttpClient.newBuilder().cookieHandler(new CookieManager()).build();

    String get(String path) throws IOException, InterruptedException {
      HttpResponse<String> response = send("GET", path);
      assertThat(response.statusCode()).as("%s: %s", path, response.body()).isEqualTo(200);
      return response.body();
    }

    HttpResponse<String> post(String path) throws IOException, InterruptedException {
      return send("POST", path);
    }

    int buy(String product) throws IOException, InterruptedException {
      post("/cart/" + product);
      return post("/checkout").statusCode();
    }

    private HttpResponse<String> send(String method, String path)
        throws IOException, InterruptedException {
      return http.send(
          HttpRequest.newBuilder(URI.create("http://" + Ports.HOST + ":" + port + path))
              .method(method, HttpRequest.BodyPublishers.noBody())
              .build(),
          HttpResponse.BodyHandlers.ofString());
    }
  }
}
