package io.cistern.servers.soak;

import io.cistern.mbeans.PoolMXBean;
import io.cistern.servers.harness.AppServer;
import io.cistern.servers.soak.Bookkeepers.Failover;
import io.cistern.test.Database;
import io.cistern.test.Ports;
import io.cistern.test.Relay;
import io.cistern.test.ReplicatedPair;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Consumer;

/** The ledger's primary and standby, each behind a relay, and what can befall them. */
final class Replication implements AutoCloseable {
  private static final long TROUBLE_MILLIS = 3000;

  private final ReplicatedPair pair = ReplicatedPair.ofPostgres();
  private final Map<Database, Relay> relays =
      Map.of(
          pair.primary(), Relay.to(pair.primary().port()),
          pair.standby(), Relay.to(pair.standby().port()));
  private final Bookkeepers bookkeepers;

  Replication(Bookkeepers bookkeepers) {
    this.bookkeepers = bookkeepers;
    pair.primary().execute("grant pg_read_all_stats to " + ReplicatedPair.USER);
    for (String tenant : Bookkeepers.TENANTS) {
      pair.primary()
          .execute(
              "create schema " + tenant,
              "create table " + tenant + ".notes (name varchar(80))",
              "create index on " + tenant + ".notes (name)");
    }
    pair.awaitStandby();
  }

  void bindPool(AppServer server) throws Exception {
    Map<String, String> settings =
        Stores.jdbcSettings(pair.urlWithPlaceholder("cistern") + "?currentSchema={key}");
    settings.put("hosts", hostOf(pair.primary()) + "," + hostOf(pair.standby()));
    settings.put("readFromReplicas", "true");
    settings.put("multiplexing", "true");
    settings.put("username", ReplicatedPair.USER);
    settings.put("password", password());
    server.bindJdbc("ledger", settings);
  }

  String password() {
    return pair.primary().password();
  }

  Faults faults(PoolMXBean pool) {
    return new Faults()
        .add("primary killed", dice -> failOver(Database::kill, pool, dice))
        .add("primary frozen", dice -> failOver(Database::freeze, pool, dice))
        .add("primary fenced", dice -> failOver(unused -> pair.fencePrimary(), pool, dice))
        .add(
            "primary cut off",
            dice -> failOver(former -> Stores.cutOff(relays.get(former)), pool, dice))
        .add(
            "standby killed",
            dice -> {
              pair.standby().kill();
              Thread.sleep(TROUBLE_MILLIS);
              pair.standby().restart();
            })
        .add(
            "stream stopped",
            dice -> {
              stopStream(TROUBLE_MILLIS);
              pair.stream().heal();
            })
        .add(
            "stream delayed",
            dice -> {
              pair.stream().delayAnswers(Duration.ofMillis(300));
              Thread.sleep(TROUBLE_MILLIS);
              pair.stream().delayAnswers(Duration.ZERO);
            });
  }

  /** Half the failovers promote a standby that is behind, and so lose writes. */
  private void failOver(Consumer<Database> blow, PoolMXBean pool, Random dice) throws Exception {
    Database former = pair.primary();
    long syncedAt = System.nanoTime();
    pair.awaitStandby();
    if (dice.nextBoolean()) {
      stopStream(TROUBLE_MILLIS / 2);
    }
    blow.accept(former);
    long promotedAt = System.nanoTime();
    pair.promote();
    awaitService();
    bookkeepers.failovers.add(new Failover(former.port(), syncedAt, promotedAt, System.nanoTime()));

    // A former primary that was only cut off now comes back writable.
    relays.get(former).heal();
    Thread.sleep(TROUBLE_MILLIS / 2);
    pair.rebuildStandby();
    // The pool returns to a former primary only when it has seen it read-only.
    Soak.soon("the pool to see the new standby")
        .until(() -> pool.getHostRoles().get(hostOf(former)), "REPLICA"::equals);
  }

  private void stopStream(long millis) throws InterruptedException {
    pair.stream().existing(Relay.Fault.STALL, Relay.Direction.TO_CLIENT);
    Thread.sleep(millis);
  }

  void awaitService() {
    bookkeepers.awaitWritesTo(pair.primary().port());
  }

  /** The pool's connections, beyond the one that watches each host. */
  long connections() {
    return relays.values().stream().mapToInt(relay -> Math.max(0, relay.open() - 1)).sum();
  }

  List<String> rows(String tenant) throws SQLException {
    return Stores.names(pair.primary(), "cistern", tenant + ".notes");
  }

  private String hostOf(Database server) {
    return Ports.HOST + ":" + relays.get(server).port();
  }

  @Override
  public void close() {
    relays.values().forEach(Relay::close);
    pair.close();
  }
}
