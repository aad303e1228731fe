package io.cistern.servers.soak;

import static org.assertj.core.api.Assertions.assertThat;

import io.cistern.servers.harness.AppServer;
import io.cistern.servers.harness.Archives;
import io.cistern.servers.soak.app.Sessions;
import io.cistern.test.Database;
import io.cistern.test.Ports;
import io.cistern.test.Postgres;
import io.cistern.test.Redis;
import io.cistern.test.Relay;
import io.cistern.test.Service;
import io.cistern.test.SessionCounter;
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
import java.util.stream.Stream;

/** The soak's own PostgreSQL and Redis, each behind a relay, and what can befall them. */
final class Stores implements AutoCloseable {
  static final List<String> TENANTS = List.of("north", "south", "east", "west");
  static final String STOCK = "stock";
  static final int CAP = 6;
  static final long MAX_WAIT_MILLIS = 2000;
  static final String PASSWORD_PREFIX = "soak-Secret-";

  /** Longer than a borrow may take, so that one which waited an outage out would show. */
  private static final Duration OUTAGE = Duration.ofSeconds(5);

  private final Postgres postgres = Postgres.start();

  /** It writes to its log before it answers, so a kill loses nothing that was acknowledged. */
  private final Redis redis = Redis.start("--appendonly", "yes", "--appendfsync", "no");

  private final Relay toPostgres = Relay.to(postgres.port());
  private final Relay toRedis = Relay.to(redis.port());
  private final Path passwordFile = redis.folder().resolve("password");
  private int passwords;

  Stores() throws Exception {
    postgres.execute("create role shop login", "create role member login");
    for (String database : Stream.concat(TENANTS.stream(), Stream.of("audit", STOCK)).toList()) {
      postgres.execute("create database " + database);
      try (Connection connection = connect(postgres, database);
          Statement statement = connection.createStatement()) {
        statement.execute(Sessions.SCHEMA);
      }
    }
    rotatePasswords();
  }

  void bindPools(AppServer server) throws Exception {
    Map<String, String> events = settings("redis://" + Ports.HOST + ":" + toRedis.port());
    events.put("commandTimeoutMillis", "3000");
    server.bindRedis("events", withLogin(events, "shop"));
    server.bindJdbc("plain", jdbc("{key}", false));
    server.bindJdbc("orders", jdbc("{key}", true));
    server.bindJdbc("audit", jdbc("audit", true));
    Map<String, String> lent = jdbc("{key}", true);
    lent.put("multiplexing", "true");
    server.bindJdbc("lent", lent);
  }

  private Map<String, String> jdbc(String database, boolean xa) {
    Map<String, String> settings = jdbcSettings(postgres.url(toPostgres.port(), database));
    if (xa) {
      settings.put("dataSourceClassName", "org.postgresql.xa.PGXADataSource");
    }
    if (database.equals("{key}")) {
      settings.put("knownKeys", String.join(",", TENANTS));
    }
    return withLogin(settings, "shop");
  }

  Map<String, String> stockSettings() {
    return withLogin(jdbcSettings(postgres.url(postgres.port(), STOCK)), "member");
  }

  SessionCounter countStockSessions() {
    return SessionCounter.acrossRestarts(
        postgres, "select count(*) from pg_stat_activity where usename = 'member'");
  }

  static Map<String, String> jdbcSettings(String url) {
    Map<String, String> settings = settings(url);
    settings.put("driverPath", Archives.jarOf(org.postgresql.Driver.class).toString());
    return settings;
  }

  private static Map<String, String> settings(String url) {
    return new HashMap<>(
        Map.of("url", url, "maxTotal", "" + CAP, "maxWaitMillis", "" + MAX_WAIT_MILLIS));
  }

  private Map<String, String> withLogin(Map<String, String> settings, String user) {
    settings.put("username", user);
    settings.put("passwordFile", passwordFile.toString());
    return settings;
  }

  Faults faults() {
    Faults faults = new Faults().add("passwords rotated", dice -> rotatePasswords());
    addFaults(faults, "PostgreSQL", postgres, toPostgres);
    addFaults(faults, "Redis", redis, toRedis);
    return faults;
  }

  private static void addFaults(Faults faults, String name, Service service, Relay relay) {
    faults.add(name + " restarted", dice -> service.restart());
    faults.add(
        name + " killed",
        dice -> {
          service.kill();
          Thread.sleep(OUTAGE.toMillis());
          service.restart();
        });
    faults.add(
        name + " cut off",
        dice -> {
          cutOff(relay);
          Thread.sleep(OUTAGE.toMillis());
          relay.heal();
        });
    faults.add(
        name + " replies lost",
        dice -> {
          for (int wave = 0; wave < 5; wave++) {
            relay.existing(Relay.Fault.CUT, Relay.Direction.TO_CLIENT);
            Thread.sleep(400);
          }
          relay.heal();
        });
  }

  static void cutOff(Relay relay) {
    relay.next(Relay.ALL, Relay.Fault.STALL, Relay.Direction.BOTH);
    relay.existing(Relay.Fault.STALL, Relay.Direction.BOTH);
  }

  private void rotatePasswords() throws IOException {
    String password = PASSWORD_PREFIX + ++passwords;
    postgres.execute(
        "alter role shop password '" + password + "'",
        "alter role member password '" + password + "'");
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
    return names(postgres, database, "notes");
  }

  static List<String> names(Database server, String database, String table) throws SQLException {
    List<String> names = new ArrayList<>();
    try (Connection connection = connect(server, database);
        Statement statement = connection.createStatement();
        ResultSet rows = statement.executeQuery("select name from " + table)) {
      while (rows.next()) {
        names.add(rows.getString(1));
      }
    }
    return names;
  }

  List<String> pushes(String tenant) {
    return redis.cli("lrange", tenant, "0", "-1").lines().toList();
  }

  private static Connection connect(Database server, String database) throws SQLException {
    String url = server.url(server.port(), database);
    return DriverManager.getConnection(url, server.username(), server.password());
  }

  @Override
  public void close() {
    toPostgres.close();
    toRedis.close();
    postgres.close();
    redis.close();
  }
}
