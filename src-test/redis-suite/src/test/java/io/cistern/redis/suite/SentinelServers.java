package io.cistern.redis.suite;

import io.cistern.test.Ports;
import io.cistern.test.Redis;
import java.util.List;
import java.util.stream.Stream;

/** A master, its replica and a Sentinel. The first Sentinel that the URL names is down. */
final class SentinelServers implements AutoCloseable {
  final Redis master = Redis.start("--repl-diskless-sync-delay", "0");
  final Redis replica = Redis.start("--replicaof", Ports.HOST, "" + master.port());
  final Redis sentinel;
  final String url;

  SentinelServers() {
    Fixture.until(() -> master.cli("info", "replication").contains("state=online"));
    sentinel =
        Redis.start(
            """
            requirepass sentinel-secret
            sentinel monitor shop 127.0.0.1 %d 1
            sentinel down-after-milliseconds shop 3000
            sentinel failover-timeout shop 5000
            """
                .formatted(master.port()),
            List.of("--sentinel"));
    url =
        "redis-sentinel://127.0.0.1:%d,127.0.0.1:%d/1#shop"
            .formatted(Ports.free(), sentinel.port());
    Fixture.until(() -> ask("replicas", "shop").contains("master-link-status\nok"));
  }

  String ask(String... arguments) {
    return sentinel.cli(
        Stream.concat(
                Stream.of("--no-auth-warning", "-a", "sentinel-secret", "sentinel"),
                Stream.of(arguments))
            .toArray(String[]::new));
  }

  @Override
  public void close() {
    List.of(sentinel, replica, master).forEach(Redis::close);
  }
}
