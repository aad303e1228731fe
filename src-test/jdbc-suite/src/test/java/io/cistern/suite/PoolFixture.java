package io.cistern.suite;

import static org.assertj.core.api.Assertions.assertThat;

import io.cistern.jdbc.CisternDataSource;
import io.cistern.mbeans.ObjectNames;
import io.cistern.mbeans.PoolMXBean;
import io.cistern.test.Database;
import io.cistern.test.H2;
import io.cistern.test.MariaDb;
import io.cistern.test.Postgres;
import io.cistern.test.Relay;
import java.lang.management.ManagementFactory;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.logging.Handler;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import java.util.logging.SimpleFormatter;
import javax.management.JMX;
import javax.sql.DataSource;
import org.awaitility.Awaitility;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Timeout;

/** A pool on a real database, reached through a relay, with what it logs and its MBean. */
@Timeout(120)
abstract class PoolFixture {
  private static final Logger LOGGER = Logger.getLogger("io.cistern");
  private static final Map<String, Database> RUNNING = new HashMap<>();

  final List<String> log = new CopyOnWriteArrayList<>();
  final ExecutorService threads = Executors.newCachedThreadPool();
  final PoolMXBean mbean =
      JMX.newMXBeanProxy(
          ManagementFactory.getPlatformMBeanServer(),
          ObjectNames.pool("suite", 1),
          PoolMXBean.class);
  final Database database;
  final Relay relay;
  CisternDataSource pool;

  private final Handler handler =
      new Handler() {
        @Override
        public void publish(LogRecord record) {
          log.add(new SimpleFormatter().format(record));
        }

        @Override
        public void flush() {}

        @Override
        public void close() {}
      };

  PoolFixture(Database database) {
    this.database = database;
    relay = Relay.to(database.port());
    LOGGER.setLevel(java.util.logging.Level.ALL);
    LOGGER.addHandler(handler);
  }

  // One server of each kind serves all the tests, and ends with the JVM.

  static Database postgres() {
    return RUNNING.computeIfAbsent("postgres", name -> Postgres.start());
  }

  static Database mariaDb() {
    return RUNNING.computeIfAbsent("mariadb", name -> MariaDb.start());
  }

  static Database h2() {
    return RUNNING.computeIfAbsent("h2", name -> H2.start());
  }

  @AfterEach
  final void closePool() {
    threads.shutdownNow();
    relay.close();
    if (pool != null) {
      pool.close();
    }
    LOGGER.removeHandler(handler);
  }

  String url() {
    return database.url(relay.port());
  }

  /** Starts the pool with default settings but for these. */
  final void start(String... settings) {
    Properties properties = new Properties();
    properties.putAll(
        Map.of(
            "poolName",
            "suite",
            "url",
            url(),
            "username",
            database.username(),
            "password",
            database.password(),
            "shutdownWaitMillis",
            "0"));
    for (String setting : settings) {
      String[] parts = setting.split("=", 2);
      properties.put(parts[0], parts[1]);
    }
    pool = new CisternDataSource(properties);
  }

  interface Work {
    void run(Connection connection) throws Exception;
  }

  final void borrow(Work work) throws Exception {
    try (Connection connection = pool.getConnection()) {
      work.run(connection);
    }
  }

  /** Leaves so many connections idle. */
  final void warm(int count) throws SQLException {
    if (count > 0) {
      try (Connection connection = pool.getConnection()) {
        query(connection, "select 1");
        warm(count - 1);
      }
    }
  }

  final String query(String sql) throws SQLException {
    return query(pool, sql);
  }

  static String query(DataSource source, String sql) throws SQLException {
    try (Connection connection = source.getConnection()) {
      return query(connection, sql);
    }
  }

  static String query(Connection connection, String sql) throws SQLException {
    try (PreparedStatement statement = connection.prepareStatement(sql);
        ResultSet rows = statement.executeQuery()) {
      return rows.next() ? rows.getString(1) : null;
    }
  }

  static void execute(Connection connection, String... sql) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      for (String one : sql) {
        statement.execute(one);
      }
    }
  }

  /** Makes a table with one integer column {@code a}, and returns its name. */
  final String newTable() {
    String name = "t" + Long.toHexString(ThreadLocalRandom.current().nextLong());
    database.execute("create table " + name + " (a int)");
    return name;
  }

  interface Request {
    void run() throws Exception;
  }

  /**
   * The round trips of a request in a warm pool. The least of many leaves the pool's checks out.
   */
  final long roundTrips(Request request) throws Exception {
    long least = Long.MAX_VALUE;
    for (int round = 0; round < 12; round++) {
      long before = relay.roundTrips();
      request.run();
      eventually(() -> assertThat(mbean.getNumActive()).isZero());
      least = round < 6 ? least : Math.min(least, relay.roundTrips() - before);
    }
    return least;
  }

  /** Waits until the idle connections have been idle for longer than the pool trusts them. */
  final void awaitSuspicion() {
    long since = System.nanoTime();
    eventually(
        () ->
            assertThat(System.nanoTime() - since)
                .isGreaterThan(TimeUnit.MILLISECONDS.toNanos(1000)));
  }

  static void eventually(ThrowingRunnable assertion) {
    Awaitility.await()
        .pollInSameThread()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(20))
        .atMost(Duration.ofSeconds(30))
        .untilAsserted(assertion);
  }
}
