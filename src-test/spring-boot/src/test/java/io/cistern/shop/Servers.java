package io.cistern.shop;

import io.cistern.test.Ports;
import io.cistern.test.Postgres;
import io.cistern.test.Redis;
import java.util.Map;
import org.springframework.test.context.DynamicPropertyRegistry;

/** The servers that all tests of a JVM share. They end with the JVM. */
public final class Servers {
  public static final Postgres POSTGRES = Postgres.start();
  public static final Redis REDIS = Redis.start();

  private Servers() {}

  static void register(DynamicPropertyRegistry registry) {
    Map.of(
            "spring.datasource.url", POSTGRES.url(),
            "spring.datasource.username", POSTGRES.username(),
            "spring.datasource.password", POSTGRES.password(),
            "spring.data.redis.host", Ports.HOST,
            "spring.data.redis.port", REDIS.port(),
            "server.address", Ports.HOST)
        .forEach((key, value) -> registry.add(key, () -> value));
  }

  /** Whether this run has the starter on its class path. */
  static boolean withStarter() {
    return !Boolean.getBoolean("withoutStarter");
  }
}
