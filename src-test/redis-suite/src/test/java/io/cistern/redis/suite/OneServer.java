package io.cistern.redis.suite;

import static org.assertj.core.api.Assertions.assertThat;

import io.cistern.redis.CisternRedis;
import io.cistern.test.Redis;
import io.cistern.test.Relay;
import io.lettuce.core.RedisClient;
import io.lettuce.core.api.sync.RedisCommands;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;

/** One empty redis-server, a relay before it, and a connection to it outside any pool. */
abstract class OneServer extends Fixture {
  static Redis server;
  static RedisCommands<String, String> admin;
  private static RedisClient client;

  Relay relay;

  @BeforeAll
  static void startServer() {
    server = Redis.start();
    client = RedisClient.create(server.url());
    admin = client.connect().sync();
  }

  @AfterAll
  static void stopServer() {
    client.shutdown(0, 5, TimeUnit.SECONDS);
    server.close();
  }

  @BeforeEach
  void emptyServer() {
    until(() -> clients() == 0);
    admin.flushall();
    relay = closing(Relay.to(server.port()));
  }

  CisternRedis pool(String... settings) {
    return poolAt(server.url(), settings);
  }

  CisternRedis poolBehindRelay(String... settings) {
    return poolAt(urlOf(relay), settings);
  }

  /** The server's connections, but for the test's own. */
  static long clients() {
    return admin.clientList().lines().count() - 1;
  }

  static void untilBlocked(int clients) {
    until(() -> admin.info("clients").contains("blocked_clients:" + clients + "\r"));
  }

  static void addUser(String name, String... rules) {
    List<String> command =
        new ArrayList<>(List.of("acl", "setuser", name, "reset", "on", "~*", "&*", "+@all"));
    command.addAll(List.of(rules));
    assertThat(server.cli(command.toArray(String[]::new))).isEqualTo("OK");
  }
}
