package io.cistern.spring.boot.internal;

import io.cistern.jdbc.internal.config.JdbcSettings;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.jdbc.autoconfigure.DataSourceProperties;
import org.springframework.boot.jdbc.autoconfigure.JdbcConnectionDetails;
import org.springframework.core.env.Environment;
import org.springframework.util.StringUtils;

/**
 * Gathers the JDBC pool's settings. From the weakest to the strongest, they come from {@code
 * spring.datasource}, {@code spring.datasource.hikari}, {@code cistern.jdbc} and the application's
 * connection details.
 */
public final class JdbcPoolProperties {
  /** The prefix of the pool's own properties. */
  public static final String PREFIX = "cistern.jdbc";

  private static final String SPRING = "spring.datasource";

  private JdbcPoolProperties() {}

  /** The details are null unless they come from elsewhere than the properties. */
  public static Properties read(
      Environment environment,
      DataSourceProperties spring,
      @Nullable JdbcConnectionDetails details) {
    PropertyKeys keys = new PropertyKeys(environment);
    SettingsBinder binder = new SettingsBinder(keys, JdbcSettings.class);
    keys.skip(PREFIX + ".enabled");
    ClassLoader loader = spring.getClassLoader();
    Map<String, String> hikari =
        binder.bindFor(BootPool.HIKARI.prefix, BootPool.HIKARI.propertiesInEffect(loader));
    Map<String, String> own = binder.bind(PREFIX);
    checkTheRest(keys, binder, loader);

    PoolProperties pool = new PoolProperties();
    pool.put("poolName", spring.getName());
    pool.put("driverClassName", spring.getDriverClassName());
    boolean addressedElsewhere =
        details != null
            || Stream.of("url", "configFile", "keyResolver", "dataSourceClassName")
                .anyMatch(name -> hikari.containsKey(name) || own.containsKey(name));
    if (addressedElsewhere && !StringUtils.hasText(spring.getUrl())) {
      pool.replaceLogin(spring.getUsername(), spring.getPassword());
    } else {
      // Without a URL, Spring Boot chooses an embedded database or says what is missing.
      pool.put("url", spring.determineUrl());
      pool.replaceLogin(spring.determineUsername(), spring.determinePassword());
    }
    pool.putAll(hikari);
    pool.putAll(own);
    if (hikari.containsKey("minIdle") && !own.containsKey("minIdle")) {
      pool.lowerMinIdleTo(binder.definition("maxTotal"));
    }
    if (details != null) {
      pool.put("url", details.getJdbcUrl());
      pool.replaceLogin(details.getUsername(), details.getPassword());
      if (pool.get("dataSourceClassName") == null) {
        pool.put("driverClassName", details.getDriverClassName());
      }
    }
    return pool.toProperties();
  }

  /**
   * Keys that are neither Spring Boot's nor a pool's are left alone: they are the application's.
   */
  private static void checkTheRest(
      PropertyKeys keys, SettingsBinder binder, @Nullable ClassLoader loader) {
    for (BootPool other : List.of(BootPool.TOMCAT, BootPool.DBCP2, BootPool.ORACLE_UCP)) {
      binder.ignoreAllBut(other.prefix, other.propertiesInEffect(loader));
      List<ConfigurationPropertyName> inEffect = keys.unread(other.prefix);
      if (!inEffect.isEmpty()) {
        throw keys.refusal(inEffect.get(0), "it configures another pool. Set it under " + PREFIX);
      }
    }
    // With a JTA transaction manager, Spring Boot makes the data source and the starter stays out.
    keys.ignoreUnread(
        SPRING + ".xa",
        "it needs a JTA transaction manager. To connect through a class, set "
            + PREFIX
            + ".data-source-class-name");
    keys.skip(SPRING, DataSourceProperties.class);
    binder.ignoreMisplaced(SPRING, PREFIX);
  }
}
