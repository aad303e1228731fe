package io.cistern.spring.boot.internal;

import io.cistern.internal.settings.Configuration;
import io.cistern.internal.settings.Definition;
import io.cistern.internal.settings.LiteralProperties;
import java.util.HashMap;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One pool's settings, as they are gathered from the weakest source to the strongest. */
final class PoolProperties {
  private final Map<String, String> settings = new HashMap<>();

  /** Sets a value, unless it is null or empty. */
  void put(String name, @Nullable String value) {
    if (value != null && !value.isEmpty()) {
      settings.put(name, value);
    }
  }

  void putAll(Map<String, String> stronger) {
    Configuration.override(settings, stronger);
  }

  @Nullable String get(String name) {
    return settings.get(name);
  }

  /** Replaces the login, wherever it was to come from. */
  void replaceLogin(@Nullable String username, @Nullable String password) {
    settings
        .keySet()
        .removeAll(
            Set.of("username", "password", "usernameFile", "passwordFile", "credentialsProvider"));
    put("username", username);
    put("password", password);
  }

  /**
   * Lowers {@code minIdle} to another setting's value, as HikariCP and Commons Pool do with their
   * own properties where Cistern would refuse the contradiction.
   */
  void lowerMinIdleTo(Definition limit) {
    int most = number(limit.name(), limit.setting().fallback());
    boolean known = settings.containsKey(limit.name()) || !settings.containsKey("configFile");
    if (known && most >= 0 && number("minIdle", "0") > most) {
      settings.put("minIdle", Integer.toString(most));
    }
  }

  private int number(String name, String fallback) {
    String given = settings.getOrDefault(name, "");
    return Integer.parseInt(given.isEmpty() ? fallback : given.strip());
  }

  Properties toProperties() {
    return new LiteralProperties(settings);
  }
}
