package io.cistern.shop;

import static io.cistern.shop.Servers.POSTGRES;
import static io.cistern.shop.Servers.REDIS;
import static org.assertj.core.api.Assertions.assertThat;

import io.cistern.test.Comparison;
import io.cistern.test.JdbcWork;
import io.cistern.test.Ports;
import io.cistern.test.Relay;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.springframework.boot.SpringApplication;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.jdbc.core.JdbcTemplate;

/**
 * The shop with the starter, beside the same shop on Spring Boot's own pools. It runs only when
 * named, and writes target/benchmark.md.
 */
class ShopBenchmark {
  private static final int CROWD = 32;

  private Comparison comparison;
  private ConfigurableApplicationContext cistern;
  private ConfigurableApplicationContext own;
  private long teaId;

  @Test
  void measure() throws Throwable {
    comparison = new Comparison(Path.of("target", "benchmark.md"), "Work, µs", "Boot's own");
    POSTGRES.execute(JdbcWork.SET_UP.toArray(String[]::new));
    try (Relay relay = Relay.to(POSTGRES.port())) {
      withShops(POSTGRES.port(), this::onLoopback);
      relay.delayAnswers(Duration.ofMillis(1));
      withShops(relay.port(), this::atOneMillisecond);
    }
  }

  /** This comes first, since a distant database answers too slowly for the code to be compiled. */
  private void onLoopback() throws Exception {
    teaId = cistern.getBean(Products.class).save(new Product("tea", 5)).id;
    for (int round = 0; round < 12; round++) {
      for (ApplicationContext shop : List.of(cistern, own)) {
        Comparison.microsPerRequest(2, () -> List.of(find(shop), save(shop), cached(shop)));
      }
    }
    compare("`@Cacheable` hit, one thread", 1, ShopBenchmark::cached);
    compare("`@Cacheable` hit, " + CROWD + " threads", CROWD, ShopBenchmark::cached);
    for (String rows : List.of("1", "10000")) {
      compare(
          "`queryForList`, rows: " + rows,
          1,
          shop ->
              shop.getBean(JdbcTemplate.class).queryForList("select * from item limit " + rows));
    }
  }

  private void atOneMillisecond() throws Exception {
    compare("`findById` at 1 ms", 1, this::find);
    compare("`save` at 1 ms", 1, ShopBenchmark::save);
  }

  private Object find(ApplicationContext shop) {
    return shop.getBean(Products.class).findById(teaId).orElseThrow();
  }

  private static Object save(ApplicationContext shop) {
    return shop.getBean(Products.class).save(new Product(UUID.randomUUID().toString(), 1));
  }

  private static Object cached(ApplicationContext shop) {
    return shop.getBean(Warehouse.class).stockOf("tea");
  }

  private void withShops(int port, Executable measurement) throws Throwable {
    try (ConfigurableApplicationContext with = start(port, true);
        ConfigurableApplicationContext without = start(port, false)) {
      cistern = with;
      own = without;
      measurement.execute();
    }
  }

  private void compare(String work, int threads, Function<ApplicationContext, Object> request)
      throws Exception {
    comparison.add(
        work,
        cistern,
        own,
        shop -> Comparison.microsPerRequest(threads, () -> request.apply(shop)));
  }

  private static ConfigurableApplicationContext start(int port, boolean withStarter) {
    List<String> arguments =
        new ArrayList<>(
            List.of(
                "--spring.datasource.url=" + POSTGRES.url(port),
                "--spring.datasource.username=" + POSTGRES.username(),
                "--spring.datasource.password=" + POSTGRES.password(),
                "--spring.data.redis.host=" + Ports.HOST,
                "--spring.data.redis.port=" + REDIS.port(),
                "--spring.main.web-application-type=none"));
    if (!withStarter) {
      arguments.add(
          Stream.of("DataSource", "Health", "Metrics", "Redis")
              .map(part -> "io.cistern.spring.boot.Cistern" + part + "AutoConfiguration")
              .collect(Collectors.joining(",", "--spring.autoconfigure.exclude=", "")));
    }
    ConfigurableApplicationContext shop =
        SpringApplication.run(ShopApplication.class, arguments.toArray(String[]::new));
    assertThat(shop.getBean(DataSource.class).getClass().getSimpleName())
        .isEqualTo(withStarter ? "CisternDataSource" : "HikariDataSource");
    return shop;
  }
}
