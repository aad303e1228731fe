package io.cistern.servers.soak;

import static org.assertj.core.api.Assertions.assertThat;

import io.cistern.servers.harness.AppServer;
import io.cistern.servers.harness.Archives;
import io.cistern.test.Ports;
import io.cistern.test.Postgres;
import io.cistern.test.Redis;
import io.cistern.test.Relay;
import io.cistern.test.Service;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/** The soak's own PostgreSQL and Redis, each behind a relay, and what can befall them. */
final class Stores implements AutoCloseable {
  static final List<String> TENANTS = List.of("north", "south", "east", "west");
  static final List<String> POOLS = List.of("orders", "plain", "audit", "events");
  static final int CAP = 6;
  static final String PASSWORD_PREFIX = "soak-Secret-";

  /** Longer than a borrow may take, so that one which waited an outage out would show. */
  private static final Duration OUTAGE = Duration.ofSeconds(5);

  interface Fault {
    void strike() throws Exception;
  }

  private final Postgres postgres = Postgres.start();

  /** It writes to its log before it answers, so a kill loses nothing that was acknowledged. */
  private final Redis redis = Redis.start("--appendonly", "yes", "--appendfsync", "no");

  private final Relay toPostgres = Relay.to(postgres.port());
  private final Relay toRedis = Relay.to(redis.port());
  private final Path passwordFile = redis.folder().resolve("password");
  private int passwords;

  Stores() throws Exception {
    postgres.execute("create role shop login");
    for (String database : Stream.concat(TENANTS.stream(), Stream.of("audit")).toList()) {
      postgres.execute("create database " + database);
      try (Connection connection = connect(database);
          Statement statement = connection.createStatement()) {
        // No key, so that a write that ran twice stays to be seen.
        statement.execute("create table notes (name varchar(80)); grant all on notes to shop");
      }
    }
    rotatePasswords();
  }

  void bindPools(AppServer server) throws Exception {
    Map<String, String> events = settings("redis://" + Ports.HOST + ":" + toRedis.port());
    events.put("commandTimeoutMillis", "3000");
    server.bindRedis("events", events);
    server.bindJdbc("plain", jdbc("{key}", false));
    server.bindJdbc("orders", jdbc("{key}", true));
    server.bindJdbc("audit", jdbc("audit", true));
  }

  private Map<String, String> jdbc(String database, boolean xa) {
    Map<String, String> settings = settings(postgres.url(toPostgres.port(), database));
    settings.put("driverPath", Archives.jarOf(org.postgresql.Driver.class).toString());
    if (xa) {
      settings.put("dataSourceClassName", "org.postgresql.xa.PGXADataSource");
    }
    if (database.equals("{key}")) {
      settings.put("knownKeys", String.join(",", TENANTS));
    }
    return settings;
  }

  private Map<String, String> settings(String url) {
    return new HashMap<>(
        Map.of(
            "url",
            url,
            "username",
            "shop",
            "passwordFile",
            passwordFile.toString(),
            "maxTotal",
            "" + CAP,
            "maxWaitMillis",
            "" + Shop.MAX_WAIT_MILLIS));
  }

  /** Each fault has ended when it returns. */
  Map<String, Fault> faults() {
    Map<String, Fault> faults = new TreeMap<>(Map.of("passwords rotated", this::rotatePasswords));
    addFaults(faults, "PostgreSQL", postgres, toPostgres);
    addFaults(faults, "Redis", redis, toRedis);
    return faults;
  }

  private static void addFaults(
      Map<String, Fault> faults, String name, Service service, Relay relay) {
    faults.put(name + " restarted", service::restart);
    faults.put(
        name + " killed",
        () -> {
          service.kill();
          Thread.sleep(OUTAGE.toMillis());
          service.restart();
        });
    faults.put(
        name + " cut off",
        () -> {
          relay.next(Relay.ALL, Relay.Fault.STALL, Relay.Direction.BOTH);
          relay.existing(Relay.Fault.STALL, Relay.Direction.BOTH);
          Thread.sleep(OUTAGE.toMillis());
          relay.heal();
        });
    faults.put(
        name + " replies lost",
        () -> {
          for (int wave = 0; wave < 5; wave++) {
            relay.existing(Relay.Fault.CUT, Relay.Direction.TO_CLIENT);
            Thread.sleep(400);
          }
          relay.heal();
        });
  }

  private void rotatePasswords() throws IOException {
    String password = PASSWORD_PREFIX + ++passwords;
    postgres.execute("alter role shop password '" + password + "'");
    assertThat(
            redis.cli("acl", "setuser", "shop", "on", "~*", "+@all", "resetpass", ">" + password))
        .isEqualTo("OK");
    assertThat(redis.cli("config", "rewrite")).isEqualTo("OK");
    Path next = Files.writeString(passwordFile.resolveSibling("next-password"), password);
    Files.move(next, passwordFile, StandardCopyOption.ATOMIC_MOVE);
  }

  /** The pools' connections, as the two servers count them. */
  long connections() {
    return Long.parseLong(
            postgres.query("select count(*) from pg_stat_activity where usename = 'shop'"))
        + redis.cli("client", "list").lines().filter(line -> line.contains(" user=shop")).count()
        + toPostgres.open()
        + toRedis.open();
  }

  int preparedTransactions() {
    return Integer.parseInt(postgres.query("select count(*) from pg_prepared_xacts"));
  }

  List<String> rows(String database) throws SQLException {
    List<String> names = new ArrayList<>();
    try (Connection connection = connect(database);
        Statement statement = connection.createStatement();
        ResultSet rows = statement.executeQuery("select name from notes")) {
      while (rows.next()) {
        names.add(rows.getString(1));
      }
    }
    return names;
  }

  List<String> pushes(String tenant) {
    return redis.cli("lrange", tenant, "0", "-1").lines().toList();
  }

  private Connection connect(String database) throws SQLException {
    String url = postgres.url(postgres.port(), database);
    return DriverManager.getConnection(url, postgres.username(), postgres.password());
  }

  @Override
  public void close() {
    toPostgres.close();
    toRedis.close();
    postgres.close();
    redis.close();
  }
}
