package io.cistern.starter;

import static io.cistern.shop.Servers.REDIS;
import static io.cistern.starter.Applications.assertRefusal;
import static io.cistern.starter.Applications.assertWarning;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.cistern.redis.CisternRedis;
import io.cistern.spring.boot.CisternRedisAutoConfiguration;
import io.cistern.test.Ports;
import io.cistern.test.Programs;
import io.cistern.test.Redis;
import io.cistern.test.RedisCluster;
import io.lettuce.core.ReadFrom;
import io.lettuce.core.protocol.ProtocolVersion;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.ssl.SslAutoConfiguration;
import org.springframework.boot.data.redis.autoconfigure.DataRedisAutoConfiguration;
import org.springframework.boot.data.redis.autoconfigure.DataRedisConnectionDetails;
import org.springframework.boot.data.redis.autoconfigure.LettuceClientConfigurationBuilderCustomizer;
import org.springframework.boot.data.redis.autoconfigure.LettuceClientOptionsBuilderCustomizer;
import org.springframework.boot.data.redis.health.DataRedisHealthIndicator;
import org.springframework.boot.data.redis.health.DataRedisReactiveHealthIndicator;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.Status;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ApplicationContext;
import org.springframework.data.redis.RedisConnectionFailureException;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.core.StringRedisTemplate;

/**
 * The starter's Redis half. A pool connects at its first use, so reading its settings is offline.
 */
class RedisTest {
  private final ApplicationContextRunner application =
      new ApplicationContextRunner()
          .withConfiguration(
              AutoConfigurations.of(
                  SslAutoConfiguration.class,
                  DataRedisAutoConfiguration.class,
                  CisternRedisAutoConfiguration.class))
          .withPropertyValues(
              "spring.data.redis.host=" + Ports.HOST, "spring.data.redis.port=" + REDIS.port());

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      spring.data.redis.of-the-application=1                  | maxTotal             | -1
      spring.data.redis.timeout=2s                            | commandTimeoutMillis | 2000
      spring.data.redis.timeout=0                             | commandTimeoutMillis | 2147483647
      spring.data.redis.connect-timeout=1500                  | connectTimeoutMillis | 1500
      spring.data.redis.lettuce.pool.max-active=16            | maxTotal             | 16
      spring.data.redis.lettuce.pool.max-wait=-1ms            | maxWaitMillis        | -1
      spring.data.redis.lettuce.pool.enabled=true             | poolName             | redis
      spring.data.redis.lettuce.cluster.refresh.period=30s    | poolName             | redis
      spring.data.redis.url=rediss://ann:secret@127.0.0.1:1/3 | url                  | rediss://127.0.0.1:1/3
      spring.data.redis.url=redis://[::1]:1                   | url                  | redis://[::1]:1
      cistern.redis.silence-timeout-millis=1m                 | silenceTimeoutMillis | 60000
      """)
  void aPropertyBecomesASetting(String property, String setting, String value) {
    application
        .withPropertyValues(property)
        .run(context -> assertThat(settings(context)).containsEntry(setting, value));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      cistern.redis.max-totl=3                                                | Did you mean maxTotal?
      spring.data.redis.lettuce.read-from=sideways                            | sideways
      spring.data.redis.masterreplica.nodes=127.0.0.1:1                       | no fixed list
      spring.data.redis.client-name=a&timeout=1ms                             | no &
      """)
  void aKeyThatCannotBeHonouredStopsTheStart(String property, String reason) {
    assertRefusal(application.withPropertyValues(property))
        .contains(property.substring(0, property.indexOf('=')), reason);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      spring.data.redis.max-active              | Write cistern.redis.max-total
      spring.data.redis.lettuce.max-total       | has no such property
      spring.data.redis.lettuce.pool.max-active | enabled is false
      spring.data.redis.jedis.pool.max-active   | configures Jedis
      """)
  void aKeyThatHadNoEffectHasNoneAndIsLogged(String key, String reason) {
    assertWarning(
            application.withPropertyValues(
                key + "=3", "spring.data.redis.lettuce.pool.enabled=false"),
            context -> assertThat(settings(context)).containsEntry("maxTotal", "-1"))
        .contains(key, reason);
  }

  @Test
  void aClustersKeyStopsTheStartOnlyOnACluster() {
    ApplicationContextRunner configured =
        application.withPropertyValues(
            "spring.data.redis.lettuce.cluster.refresh.dynamic-refresh-sources=false");
    configured.run(context -> assertThat(context).hasNotFailed());
    assertRefusal(
            configured.withPropertyValues(
                "spring.data.redis.cluster.nodes=" + Ports.HOST + ":" + REDIS.port()))
        .contains("dynamic-refresh-sources", "all known nodes");
  }

  @Test
  void nothingQuietlyTurnsTlsOffOrChangesTheAddress() {
    assertRefusal(
            application.withPropertyValues(
                "spring.data.redis.ssl.enabled=true", "cistern.redis.url=" + REDIS.url()))
        .contains("asks for TLS");
    assertRefusal(
            application.withBean(
                "tls",
                LettuceClientConfigurationBuilderCustomizer.class,
                () -> client -> client.useSsl()))
        .contains("the bean tls");
    assertRefusal(application.withPropertyValues("spring.data.redis.host=ann:hunter2@127.0.0.1"))
        .contains("neither a host name")
        .doesNotContain("hunter2");
  }

  @Test
  void aCustomizerChoosesTheTimeoutTheNameAndTheNodesToReadFrom() {
    application
        .withPropertyValues("spring.data.redis.timeout=20s")
        .withBean(
            LettuceClientConfigurationBuilderCustomizer.class,
            () ->
                client ->
                    client
                        .commandTimeout(Duration.ofSeconds(30))
                        .clientName("customized")
                        .readFrom(ReadFrom.REPLICA))
        .run(
            context -> {
              assertThat(increment(context, "customized")).isEqualTo(1);
              assertThat(REDIS.cli("client", "list")).contains("name=customized");
              assertThat(context.getBean(CisternRedis.class).getCommandTimeoutMillis())
                  .isEqualTo(30_000);
              StringRedisTemplate redis = context.getBean(StringRedisTemplate.class);
              assertThatThrownBy(() -> redis.opsForValue().get("this server has no replica"))
                  .hasStackTraceContaining("Cannot determine a node to read");
            });
  }

  @Test
  void aLoginAndLettucesOptionsReachTheServer() {
    REDIS.cli("acl", "setuser", "ann", "on", ">p@ss/${w}#", "~*", "&*", "+@all");
    application
        .withPropertyValues(
            "spring.data.redis.username=ann",
            "spring.data.redis.password=p@ss/${w}#",
            "spring.data.redis.client-name=till#1")
        .withBean(
            LettuceClientOptionsBuilderCustomizer.class,
            () -> options -> options.protocolVersion(ProtocolVersion.RESP2))
        .run(
            context -> {
              assertThat(increment(context, "login")).isEqualTo(1);
              assertThat(REDIS.cli("client", "list").lines())
                  .filteredOn(client -> client.contains("name=till#1 "))
                  .isNotEmpty()
                  .allMatch(client -> client.contains("user=ann ") && client.contains("resp=2"));
            });
  }

  @Test
  void connectionDetailsBeatAllProperties() {
    record Details(Standalone getStandalone) implements DataRedisConnectionDetails {}
    application
        .withBean(
            DataRedisConnectionDetails.class,
            () ->
                new Details(DataRedisConnectionDetails.Standalone.of(Ports.HOST, REDIS.port(), 4)))
        .withPropertyValues(
            "cistern.redis.url=" + REDIS.url() + "/9", "cistern.redis.password=wrong")
        .run(context -> increment(context, "details"));
    assertThat(REDIS.cli("-n", "4", "get", "details").strip()).isEqualTo("1");
  }

  @Test
  void springsConfigurationBeanNamesTheServer() {
    RedisStandaloneConfiguration server =
        new RedisStandaloneConfiguration(Ports.HOST, REDIS.port());
    server.setDatabase(5);
    application
        .withBean(RedisStandaloneConfiguration.class, () -> server)
        .run(context -> increment(context, "bean"));
    assertThat(REDIS.cli("-n", "5", "get", "bean").strip()).isEqualTo("1");
  }

  @Test
  void anSslBundleChecksTheServerAndShowsTheClientsCertificate(@TempDir Path folder) {
    String request =
        "req -x509 -newkey rsa:2048 -nodes -days 2 -keyout key.pem -out cert.pem -subj /CN=redis"
            + " -addext subjectAltName=IP:"
            + Ports.HOST;
    Programs.run(
        folder,
        Stream.concat(Stream.of(Programs.find("openssl", "openssl")), Stream.of(request.split(" ")))
            .toList());
    int port = Ports.free();
    Path certificate = folder.resolve("cert.pem");
    Path key = folder.resolve("key.pem");
    String tls = "tls-port %d\ntls-cert-file %2$s\ntls-ca-cert-file %2$s\ntls-key-file %3$s";
    try (Redis server = Redis.start(tls.formatted(port, certificate, key), List.of())) {
      ApplicationContextRunner secure =
          application.withPropertyValues("spring.data.redis.port=" + port);
      secure
          .withPropertyValues(
              "spring.data.redis.ssl.bundle=redis",
              "spring.ssl.bundle.pem.redis.truststore.certificate=file:" + certificate,
              "spring.ssl.bundle.pem.redis.keystore.certificate=file:" + certificate,
              "spring.ssl.bundle.pem.redis.keystore.private-key=file:" + key)
          .run(context -> increment(context, "tls"));
      secure
          .withPropertyValues("spring.data.redis.ssl.enabled=true", "cistern.redis.max-wait=0")
          .run(
              context ->
                  assertThatThrownBy(() -> increment(context, "tls"))
                      .hasStackTraceContaining("PKIX"));
      assertThat(server.cli("get", "tls").strip()).isEqualTo("1");
    }
  }

  @Test
  void sentinelsHaveTheirOwnLogin() {
    String watch =
        "requirepass guard\nsentinel monitor main %s %d 1".formatted(Ports.HOST, REDIS.port());
    try (Redis sentinel = Redis.start(watch, List.of("--sentinel"))) {
      application
          .withPropertyValues(
              "spring.data.redis.database=6",
              "spring.data.redis.client-name=watched",
              "spring.data.redis.sentinel.master=main",
              "spring.data.redis.sentinel.password=guard",
              "spring.data.redis.sentinel.nodes=" + Ports.HOST + ":" + sentinel.port(),
              "spring.data.redis.lettuce.read-from=replica-preferred")
          .run(
              context -> {
                increment(context, "sentinel");
                assertThat(context.getBean(StringRedisTemplate.class).opsForValue().get("sentinel"))
                    .isEqualTo("1");
                assertThat(health(context))
                    .allMatch(health -> health.getStatus().equals(Status.UP));
              });
    }
    assertThat(REDIS.cli("-n", "6", "get", "sentinel").strip()).isEqualTo("1");
  }

  @Test
  void oneNodeLeadsToTheWholeCluster() {
    try (RedisCluster cluster = RedisCluster.start(0, Duration.ofSeconds(30))) {
      application
          .withPropertyValues(
              "spring.data.redis.cluster.nodes="
                  + Ports.HOST
                  + ":"
                  + cluster.masters().get(0).port(),
              "spring.data.redis.cluster.max-redirects=3")
          .run(
              context -> {
                assertThat(Stream.of("a", "b", "c")).allMatch(key -> increment(context, key) == 1);
                assertThat(health(context))
                    .allSatisfy(
                        health ->
                            assertThat(health.getDetails()).containsEntry("cluster_size", 3L));
              });
      assertThat(cluster.masters()).allMatch(node -> node.cli("dbsize").strip().equals("1"));
    }
  }

  @Test
  void anApplicationStartsWithoutItsServerAndHealthFollowsTheServer() {
    try (Redis server = Redis.start()) {
      server.stop();
      application
          .withPropertyValues(
              "spring.data.redis.port=" + server.port(), "cistern.redis.max-wait=500ms")
          .run(
              context -> {
                assertThat(health(context)).extracting(Health::getStatus).containsOnly(Status.DOWN);
                assertThatThrownBy(() -> increment(context, "down"))
                    .isInstanceOf(RedisConnectionFailureException.class);
                server.restart();
                await()
                    .atMost(Duration.ofSeconds(60))
                    .untilAsserted(
                        () ->
                            assertThat(health(context))
                                .extracting(Health::getStatus)
                                .containsOnly(Status.UP));
              });
    }
  }

  @Test
  void anApplicationCanKeepSpringsFactory() {
    for (ApplicationContextRunner keeper :
        List.of(
            application.withPropertyValues("cistern.redis.enabled=false"),
            application.withBean(
                LettuceConnectionFactory.class,
                () -> new LettuceConnectionFactory(Ports.HOST, REDIS.port())))) {
      keeper.run(
          context ->
              assertThat(context)
                  .doesNotHaveBean(CisternRedis.class)
                  .getBean(LettuceConnectionFactory.class)
                  .isExactlyInstanceOf(LettuceConnectionFactory.class));
    }
  }

  private static long increment(ApplicationContext context, String key) {
    return context.getBean(StringRedisTemplate.class).opsForValue().increment(key);
  }

  /** Actuator uses the reactive indicator if it can, and the blocking one otherwise. */
  private static List<Health> health(ApplicationContext context) {
    LettuceConnectionFactory factory = context.getBean(LettuceConnectionFactory.class);
    return List.of(
        new DataRedisHealthIndicator(factory).health(),
        new DataRedisReactiveHealthIndicator(factory).health().block());
  }

  private static Map<String, String> settings(ApplicationContext context) {
    return context.getBean(CisternRedis.class).monitor().mbean().getSettings();
  }
}
