package io.cistern.starter;

import static io.cistern.shop.Servers.POSTGRES;
import static io.cistern.starter.Applications.assertRefusal;
import static io.cistern.starter.Applications.assertWarning;
import static io.cistern.starter.Applications.withVariables;
import static org.assertj.core.api.Assertions.assertThat;

import com.zaxxer.hikari.HikariDataSource;
import io.cistern.jdbc.CisternDataSource;
import io.cistern.jdbc.KeyedDataSource;
import io.cistern.micrometer.CisternMetrics;
import io.cistern.spring.boot.CisternDataSourceAutoConfiguration;
import io.cistern.spring.boot.CisternMetricsAutoConfiguration;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;
import io.micrometer.core.instrument.composite.CompositeMeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.opentelemetry.api.OpenTelemetry;
import io.opentelemetry.sdk.metrics.data.MetricData;
import io.opentelemetry.sdk.testing.junit5.OpenTelemetryExtension;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.util.Map;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.source.MapConfigurationPropertySource;
import org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.JdbcConnectionDetails;
import org.springframework.boot.test.context.FilteredClassLoader;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ApplicationContext;
import org.springframework.core.env.MapPropertySource;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.LazyConnectionDataSourceProxy;

/** The starter's JDBC half. Without a URL, the pool is on Spring Boot's embedded H2. */
class DataSourceTest {
  @RegisterExtension
  static final OpenTelemetryExtension TELEMETRY = OpenTelemetryExtension.create();

  private final ApplicationContextRunner application =
      new ApplicationContextRunner()
          .withConfiguration(
              AutoConfigurations.of(
                  DataSourceAutoConfiguration.class,
                  CisternDataSourceAutoConfiguration.class,
                  CisternMetricsAutoConfiguration.class));

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      spring.datasource.name=orders                              | poolName                    | orders
      spring.datasource.hikari.maximum-pool-size=30              | maxTotal                    | 30
      spring.datasource.hikari.maximumPoolSize=30                | maxTotal                    | 30
      spring.datasource.hikari.minimum-idle=20                   | minIdle                     | 10
      spring.datasource.hikari.connection-timeout=0              | maxWaitMillis               | -1
      spring.datasource.hikari.validation-timeout=2500           | validationQueryTimeout      | 3
      spring.datasource.hikari.max-lifetime=10m                  | maxConnLifetimeMillis       | 600000
      spring.datasource.hikari.auto-commit=off                   | defaultAutoCommit           | false
      spring.datasource.hikari.transaction-isolation=TRANSACTION_SERIALIZABLE | defaultTransactionIsolation | SERIALIZABLE
      spring.datasource.hikari.register-mbeans=true              | maxTotal                    | 10
      spring.datasource.of-the-application=1                     | maxTotal                    | 10
      cistern.jdbc.max_total=${size:7}                           | maxTotal                    | 7
      cistern.jdbc.max-wait-millis=5s                            | maxWaitMillis               | 5000
      cistern.jdbc.max-wait=PT2M                                 | maxWaitMillis               | 120000
      cistern.jdbc.max-wait-millis=-1                            | maxWaitMillis               | -1
      cistern.jdbc.default-query-timeout=2m                      | defaultQueryTimeout         | 120
      cistern.jdbc.remove-abandoned-timeout=45                   | removeAbandonedTimeout      | 45
      cistern.jdbc.default-transaction-isolation=read-committed  | defaultTransactionIsolation | READ_COMMITTED
      cistern.jdbc.default-transaction-isolation=-1              | defaultTransactionIsolation | DRIVER_DEFAULT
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
      cistern.jdbc.max-totl=3                                  | Did you mean maxTotal?
      cistern.jdbc.pasword=hunter2                             | Did you mean password?
      cistern.jdbc.max.total=3                                 | write cistern.jdbc.max-total
      cistern.jdbc.max-total=many                              | must be a whole number
      cistern.jdbc.max-wait-millis=soon                        | a duration such as 30s
      cistern.jdbc.max-wait-millis=999999999999999999d         | a duration such as 30s
      cistern.jdbc.default-query-timeout=500ms                 | whole seconds
      spring.datasource.hikari.exception-override-class-name=A | there is no setting
      """)
  void aKeyThatCannotBeHonouredStopsTheStart(String property, String reason) {
    assertRefusal(application.withPropertyValues(property))
        .contains(property.substring(0, property.indexOf('=')), reason)
        .doesNotContain("hunter2");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      spring.datasource.maximum-pool-size           | Write cistern.jdbc.max-total
      spring.datasource.hikari.max-active           | has no such property
      spring.datasource.hikari.maximum-pool-sise    | has no such property
      spring.datasource.tomcat.max-active           | would not choose that pool
      spring.datasource.dbcp2.max-total             | would not choose that pool
      spring.datasource.xa.properties.server-number | needs a JTA transaction manager
      """)
  void aKeyThatHadNoEffectHasNoneAndIsLogged(String key, String reason) {
    assertWarning(
            application.withPropertyValues(
                key + "=4321", "spring.datasource.hikari.maximum-pool-size=30"),
            context -> assertThat(settings(context)).containsEntry("maxTotal", "30"))
        .contains(key, reason)
        .doesNotContain("4321");
  }

  @Test
  void aKeyOfThePoolThatSpringBootWouldHaveChosenStopsTheStart() {
    ApplicationContextRunner withoutHikari =
        application
            .withClassLoader(new FilteredClassLoader(HikariDataSource.class))
            .withPropertyValues("spring.datasource.hikari.maximum-pool-size=30");
    withoutHikari.run(context -> assertThat(settings(context)).containsEntry("maxTotal", "30"));
    assertRefusal(withoutHikari.withPropertyValues("spring.datasource.tomcat.max-active=4"))
        .contains("spring.datasource.tomcat.max-active", "configures another pool");
  }

  @Test
  void twoNamesOfOneSettingMustAgree() {
    assertRefusal(
            application.withPropertyValues("cistern.jdbc.max-total=3", "cistern.jdbc.max-active=4"))
        .contains("cistern.jdbc.max-total", "cistern.jdbc.max-active", "same setting");
  }

  @Test
  void cisternsKeysBeatHikarisAndVariablesBeatFiles() {
    ApplicationContextRunner configured =
        application.withPropertyValues(
            "spring.datasource.hikari.maximum-pool-size=30",
            "spring.datasource.hikari.idle-timeout=1000",
            "cistern.jdbc.soft-min-evictable-idle-time-millis=",
            "cistern.jdbc.max-idle=4");
    withVariables(configured, Map.of("CISTERN_JDBC_MAX_TOTAL", "6", "CISTERN_JDBC_MAXIDLE", "5"))
        .run(
            context ->
                assertThat(settings(context))
                    .containsEntry("maxTotal", "6")
                    .containsEntry("maxIdle", "5")
                    .containsEntry("softMinEvictableIdleTimeMillis", "300000"));
    assertRefusal(withVariables(application, Map.of("CISTERN_JDBC_MAXTOTL", "6")))
        .contains("CISTERN_JDBC_MAXTOTL", "Did you mean maxTotal?");
  }

  @Test
  void textsReachTheDatabaseAsTheyAre() {
    String password = " a${b;c ";
    POSTGRES.execute("create user odd password '" + password + "'");
    Map<String, Object> properties =
        Map.of(
            "spring.datasource.hikari.jdbc-url", POSTGRES.url(),
            "spring.datasource.username", "odd",
            "spring.datasource.password", password,
            "cistern.jdbc.connection-properties.ApplicationName", "a=b;${c}",
            "cistern.jdbc.connection-init-sqls[0]", "set my.a = 'x, y'",
            "cistern.jdbc.connection-init-sqls[1]", "set my.b = 'z'");
    application
        .withInitializer(
            context ->
                context
                    .getEnvironment()
                    .getPropertySources()
                    .addFirst(new MapPropertySource("odd", properties)))
        .run(
            context -> {
              assertThat(query(context, "show application_name")).isEqualTo("a=b;${c}");
              assertThat(query(context, "show my.a")).isEqualTo("x, y");
              assertThat(query(context, "show my.b")).isEqualTo("z");
            });
  }

  @Test
  void aLoginInFilesBeatsSpringBootsLogin(@TempDir Path folder) throws Exception {
    application
        .withPropertyValues(
            "spring.datasource.url=" + POSTGRES.url(),
            "spring.datasource.username=former",
            "spring.datasource.password=former",
            "cistern.jdbc.username-file="
                + Files.writeString(folder.resolve("user"), POSTGRES.username()),
            "cistern.jdbc.password-file="
                + Files.writeString(folder.resolve("password"), POSTGRES.password()))
        .run(
            context ->
                assertThat(query(context, "select current_user")).isEqualTo(POSTGRES.username()));
  }

  @Test
  void connectionDetailsBeatAllProperties() {
    record Details(String getJdbcUrl, String getUsername, String getPassword)
        implements JdbcConnectionDetails {}
    application
        .withBean(
            JdbcConnectionDetails.class,
            () -> new Details(POSTGRES.url(), POSTGRES.username(), POSTGRES.password()))
        .withPropertyValues(
            "cistern.jdbc.url=jdbc:h2:mem:other",
            "cistern.jdbc.password-file=missing",
            "spring.datasource.driver-class-name=org.h2.Driver")
        .run(context -> assertThat(query(context, "select version()")).startsWith("PostgreSQL"));
  }

  @Test
  void anEmbeddedDatabaseDoesNotDisplaceTheUrlOfAConfigFile(@TempDir Path folder) throws Exception {
    Path file = Files.writeString(folder.resolve("pool.properties"), "url=jdbc:h2:mem:filed");
    application
        .withPropertyValues("cistern.jdbc.config-file=" + file)
        .run(context -> assertThat(query(context, "select database()")).isEqualTo("FILED"));
  }

  @Test
  void tenantsNeedOnlyAUrl() {
    application
        .withPropertyValues("spring.datasource.url=jdbc:h2:mem:{key}")
        .run(
            context ->
                assertThat(
                        new JdbcTemplate(context.getBean(KeyedDataSource.class).forKey("acme"))
                            .queryForObject("select database()", String.class))
                    .isEqualTo("ACME"));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "cistern.jdbc.enabled=false",
        "spring.datasource.type=com.zaxxer.hikari.HikariDataSource"
      })
  void anApplicationCanKeepSpringBootsPool(String property) {
    application
        .withPropertyValues(property)
        .run(
            context ->
                assertThat(context).getBean(DataSource.class).isInstanceOf(HikariDataSource.class));
  }

  @Test
  void theApplicationsOwnPoolsStayAndEachHasItsMetrics() {
    MeterRegistry registry = new SimpleMeterRegistry();
    CisternDataSource second = pool(2);
    application
        .withBean("first", DataSource.class, () -> pool(1))
        .withBean("second", DataSource.class, () -> second)
        .withBean("lazy", DataSource.class, () -> new LazyConnectionDataSourceProxy(second))
        .withBean(OpenTelemetry.class, TELEMETRY::getOpenTelemetry)
        .run(
            context -> {
              assertThat(context).doesNotHaveBean("dataSource");
              context.getBean(MeterBinder.class).bindTo(registry);
              assertThat(registry.get("cistern.connections.max").gauges())
                  .extracting(gauge -> gauge.getId().getTag("pool") + " " + gauge.value())
                  .containsExactlyInAnyOrder("jdbc 1.0", "jdbc#second 2.0");
              assertThat(TELEMETRY.getMetrics())
                  .extracting(MetricData::getName)
                  .contains("db.client.connection.max");
            });
    assertThat(registry.getMeters()).isEmpty();
  }

  @Test
  void twoApplicationsOnOneRegistryEachHaveTheirMetrics() {
    MeterRegistry registry = new SimpleMeterRegistry();
    application
        .withBean(DataSource.class, () -> pool(1))
        .run(
            first -> {
              first.getBean(MeterBinder.class).bindTo(registry);
              application
                  .withBean(DataSource.class, () -> pool(2))
                  .run(
                      second -> {
                        second.getBean(MeterBinder.class).bindTo(registry);
                        assertThat(registry.get("cistern.connections.max").gauges())
                            .extracting(gauge -> gauge.value())
                            .containsExactlyInAnyOrder(1.0, 2.0);
                      });
            });
  }

  @Test
  void aPoolThatTheApplicationHasBoundToACompositeIsCountedOnce() {
    MeterRegistry registry = new SimpleMeterRegistry();
    application
        .withPropertyValues("spring.datasource.name=composed")
        .run(
            context -> {
              KeyedDataSource pool = context.getBean(KeyedDataSource.class);
              new CisternMetrics(pool.monitor()).bindTo(new CompositeMeterRegistry().add(registry));
              context.getBean(MeterBinder.class).bindTo(registry);
              pool.getConnection().close();
              assertThat(registry.get("cistern.connections.usage").timers())
                  .extracting(timer -> timer.count())
                  .containsExactly(1L);
            });
  }

  @Test
  void aLazyFetchBorrowsAtTheFirstStatementAndThePoolStillCloses() {
    CisternDataSource[] pool = new CisternDataSource[1];
    application
        .withPropertyValues("spring.datasource.connection-fetch=lazy")
        .run(
            context -> {
              DataSource bean = context.getBean(DataSource.class);
              pool[0] = bean.unwrap(CisternDataSource.class);
              try (Connection connection = bean.getConnection()) {
                assertThat(pool[0].getNumActive()).isZero();
                connection.createStatement().close();
                assertThat(pool[0].getNumActive()).isEqualTo(1);
              }
            });
    assertThat(pool[0].isClosed()).isTrue();
  }

  @Test
  void aSecondPoolTakesItsSettingsAsABean() {
    Map<String, String> properties =
        Map.of(
            "reports.url",
            "jdbc:h2:mem:",
            "reports.max-total",
            "3",
            "reports.validation-query-timeout",
            "9");
    try (CisternDataSource pool = new CisternDataSource()) {
      new Binder(new MapConfigurationPropertySource(properties))
          .bind("reports", Bindable.ofInstance(pool));
      assertThat(pool.monitor().mbean().getSettings())
          .containsEntry("maxTotal", "3")
          .containsEntry("validationQueryTimeout", "9");
    }
  }

  private static CisternDataSource pool(int maxTotal) {
    CisternDataSource pool = new CisternDataSource();
    pool.setUrl("jdbc:h2:mem:");
    pool.setMaxTotal(maxTotal);
    return pool;
  }

  private static Map<String, String> settings(ApplicationContext context) {
    return context.getBean(CisternDataSource.class).monitor().mbean().getSettings();
  }

  private static String query(ApplicationContext context, String sql) {
    return new JdbcTemplate(context.getBean(CisternDataSource.class))
        .queryForObject(sql, String.class);
  }
}
