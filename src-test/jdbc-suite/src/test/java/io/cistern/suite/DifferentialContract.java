package io.cistern.suite;

import static org.assertj.core.api.Assertions.assertThat;

import io.cistern.internal.runtime.PoolRuntime;
import io.cistern.internal.settings.Configuration;
import io.cistern.jdbc.internal.JdbcPool;
import io.cistern.jdbc.internal.config.JdbcKey;
import io.cistern.jdbc.internal.config.JdbcSettings;
import io.cistern.test.Database;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.ThreadLocalRandom;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/**
 * Makes the same random calls on the pool and on a new bare connection for each borrow, and
 * compares every result, every error and the stored rows. A failure names its {@code
 * -Ddifferential.seed}.
 */
abstract class DifferentialContract extends PoolFixture {
  private static final long SEED = Long.getLong("differential.seed", 1);
  private static final int STEPS = Integer.getInteger("differential.steps", 1200);
  private static final int[] LEVELS = {1, 2, 4, 8, 2, 4, 3};

  private final PoolRuntime runtime = PoolRuntime.standalone();
  private final List<String> history = new ArrayList<>();
  private JdbcPool jdbc;
  private List<String> namespaces;

  DifferentialContract(Database database) {
    super(database);
  }

  /**
   * The pool's own namespace, and another. Each gets a table {@code marker} that holds its name.
   */
  abstract List<String> namespaces();

  abstract void moveTo(Connection connection, String namespace) throws SQLException;

  /** Queries that show the session's modes. */
  abstract List<String> modeQueries();

  /** Statements that change the session's modes. */
  abstract List<String> modeStatements();

  abstract Class<? extends Connection> driversClass();

  String urlAt(int port) {
    return database.url(port);
  }

  /** Whether the driver would report a commit that the pool refuses, since it stores nothing. */
  boolean isDoomed(Connection bare) throws SQLException {
    return false;
  }

  @AfterEach
  void closeRuntime() {
    jdbc.close();
    runtime.close();
  }

  /** One side of the comparison. */
  private static final class Side {
    final String table;
    Connection connection;
    PreparedStatement keptInsert;
    PreparedStatement keptQuery;
    ResultSet openRows;

    Side(String table) {
      this.table = table;
    }

    void open(Connection next) {
      connection = next;
      keptInsert = null;
      keptQuery = null;
      openRows = null;
    }
  }

  private interface Call {
    Object on(Side side) throws SQLException;
  }

  private interface Action {
    void on(Side side) throws SQLException;
  }

  private record Step(String name, Call call) {
    static Step of(String name, Action action) {
      return new Step(
          name,
          side -> {
            action.on(side);
            return "done";
          });
    }
  }

  @Test
  void nothingShowsThatThePoolHoldsCallsBack() throws Exception {
    compare(SEED, STEPS, false);
  }

  @Test
  void nothingShowsThatAWorkerEndsTransactions() throws Exception {
    relay.delayAnswers(Duration.ofMillis(1));
    compare(SEED + 1, STEPS / 2, false);
  }

  @Test
  void nothingShowsThatRivalsTakeEveryRestingConnection() throws Exception {
    assertThat(compare(SEED + 2, STEPS, true)).isGreaterThan(STEPS / 50);
  }

  /** Returns how often a connection was taken from the handle. */
  private int compare(long seed, int steps, boolean multiplexing) throws Exception {
    namespaces = namespaces();
    for (String namespace : namespaces) {
      database.execute(
          "create schema if not exists " + namespace,
          "drop table if exists " + namespace + ".marker",
          "create table " + namespace + ".marker as select '" + namespace + "' as name");
    }
    Map<String, String> settings =
        Map.of(
            "url", urlAt(relay.port()),
            "username", database.username(),
            "password", database.password(),
            "maxTotal", "3",
            "multiplexing", String.valueOf(multiplexing));
    jdbc =
        new JdbcPool(
            Configuration.read(JdbcSettings.class, settings),
            runtime,
            getClass().getClassLoader(),
            false);
    Side pooled = new Side(keyedTable());
    Side bare = new Side(keyedTable());
    Random random = new Random(seed);
    int taken = 0;
    for (int done = 0; done < steps; ) {
      try (Connection mine = jdbc.borrow(JdbcKey.DEFAULT, null);
          Connection fresh =
              DriverManager.getConnection(
                  urlAt(database.port()), database.username(), database.password())) {
        history.add("borrow");
        pooled.open(mine);
        bare.open(fresh);
        // pgjdbc asks the server the first time, which would begin a transaction later on.
        fresh.getCatalog();
        for (Step step : borrowersSteps(random)) {
          run(step, pooled, bare, seed);
          done++;
          if (multiplexing && jdbc.logical().multiplexer().takeAllAtRest() > 0) {
            history.add("taken");
            taken++;
            rival(random);
          }
        }
      }
      assertThat(stored(pooled)).as(describe(seed)).isEqualTo(stored(bare));
    }
    return taken;
  }

  private void run(Step step, Side pooled, Side bare, long seed) throws SQLException {
    history.add(step.name());
    boolean commits = step.name().matches("commit|setAutoCommit true");
    boolean doomed = commits && isDoomed(bare.connection);
    String expected = outcome(step, bare);
    String actual = outcome(step, pooled);
    if (!doomed || !actual.equals("25P02")) {
      assertThat(actual).as(describe(seed)).isEqualTo(expected);
    }
  }

  private static String outcome(Step step, Side side) {
    try {
      return String.valueOf(step.call().on(side));
    } catch (SQLException e) {
      return String.valueOf(e.getSQLState());
    }
  }

  private String describe(long seed) {
    return "seed "
        + seed
        + ": "
        + history.subList(Math.max(0, history.size() - 40), history.size());
  }

  /** Leaves the connection with other modes than the handle that it was taken from has. */
  private void rival(Random random) throws SQLException {
    try (Connection rival = jdbc.borrow(JdbcKey.DEFAULT, null)) {
      moveTo(rival, namespaces.get(random.nextInt(2)));
      rival.setReadOnly(random.nextBoolean());
      rival.setTransactionIsolation(LEVELS[random.nextInt(4)]);
      rival.setAutoCommit(random.nextBoolean());
      query(rival, "select name from marker");
    }
  }

  /** Most borrowers are a framework's transaction, since those reach the pool's shortcuts. */
  private List<Step> borrowersSteps(Random random) {
    List<Step> steps = new ArrayList<>();
    if (random.nextBoolean()) {
      boolean readOnly = random.nextInt(3) > 0;
      steps.add(Step.of("setReadOnly " + readOnly, side -> side.connection.setReadOnly(readOnly)));
      steps.add(Step.of("setAutoCommit false", side -> side.connection.setAutoCommit(false)));
      steps.add(
          new Step("sum", side -> query(side.connection, "select sum(a) from " + side.table)));
      steps.add(Step.of("commit", side -> side.connection.commit()));
    }
    for (int left = random.nextInt(20); left > 0; left--) {
      steps.add(randomStep(random));
    }
    return steps;
  }

  private Step randomStep(Random random) {
    boolean flag = random.nextBoolean();
    int level = LEVELS[random.nextInt(LEVELS.length)];
    int value = random.nextInt(400);
    String namespace = random.nextInt(8) == 0 ? "nowhere" : namespaces.get(random.nextInt(2));
    String ask = modeQueries().get(random.nextInt(modeQueries().size()));
    String change = modeStatements().get(random.nextInt(modeStatements().size()));
    return switch (random.nextInt(27)) {
      case 0, 1, 2 -> Step.of("setAutoCommit " + flag, side -> side.connection.setAutoCommit(flag));
      case 3, 4 -> Step.of("setReadOnly " + flag, side -> side.connection.setReadOnly(flag));
      case 5, 6 ->
          Step.of("setIsolation " + level, side -> side.connection.setTransactionIsolation(level));
      case 7 -> Step.of("moveTo " + namespace, side -> moveTo(side.connection, namespace));
      case 8, 9 -> new Step("getters", side -> getters(side.connection));
      case 10 -> new Step("getSchema", side -> side.connection.getSchema());
      case 11, 12 -> new Step(ask, side -> query(side.connection, ask));
      case 13 -> new Step("marker", side -> query(side.connection, "select name from marker"));
      case 14, 15 ->
          Step.of(
              "insert " + value,
              side ->
                  execute(
                      side.connection, "insert into " + side.table + " values (" + value + ")"));
      case 16, 17 -> Step.of("commit", side -> side.connection.commit());
      case 18 -> Step.of("rollback", side -> side.connection.rollback());
      case 19, 20 ->
          new Step("keptInsert " + value + " " + flag, side -> keptInsert(side, value, flag));
      case 21 -> new Step("keptQuery " + value + " " + flag, side -> keptQuery(side, value, flag));
      case 22 -> new Step("readOn " + flag, side -> readOn(side, flag));
      case 23 -> Step.of("fail", side -> query(side.connection, "select * from no_such_table"));
      case 24 ->
          flag
              ? Step.of(change, side -> execute(side.connection, change))
              : new Step("unwrap", side -> getters(side.connection.unwrap(driversClass())));
      default ->
          new Step("sum", side -> query(side.connection, "select sum(a) from " + side.table));
    };
  }

  private static List<Object> getters(Connection connection) throws SQLException {
    return Arrays.asList(
        connection.getAutoCommit(),
        connection.isReadOnly(),
        connection.getTransactionIsolation(),
        connection.getCatalog());
  }

  /** Either runs the statement or only adds to its batch, which a later step then runs. */
  private static Object keptInsert(Side side, int value, boolean run) throws SQLException {
    if (side.keptInsert == null) {
      side.keptInsert =
          side.connection.prepareStatement("insert into " + side.table + " values (?)");
    }
    side.keptInsert.setInt(1, value + 1000);
    side.keptInsert.addBatch();
    return run ? Arrays.toString(side.keptInsert.executeBatch()) : "added";
  }

  private static Object keptQuery(Side side, int value, boolean setAgain) throws SQLException {
    if (side.keptQuery == null) {
      side.keptQuery =
          side.connection.prepareStatement("select count(*) from " + side.table + " where a > ?");
      side.keptQuery.setInt(1, value);
    } else if (setAgain) {
      side.keptQuery.setObject(1, value);
    }
    try (ResultSet rows = side.keptQuery.executeQuery()) {
      return rows.next() ? rows.getString(1) : null;
    }
  }

  private static Object readOn(Side side, boolean close) throws SQLException {
    if (side.openRows == null) {
      side.openRows =
          side.connection
              .createStatement()
              .executeQuery("select a from " + side.table + " order by a");
    }
    Object value = side.openRows.next() ? side.openRows.getInt(1) : null;
    if (close) {
      side.openRows.getStatement().close();
      side.openRows = null;
    }
    return value;
  }

  private String keyedTable() {
    String name =
        namespaces.get(0) + ".t" + Long.toHexString(ThreadLocalRandom.current().nextLong());
    database.execute("create table " + name + " (a int primary key)");
    return name;
  }

  private String stored(Side side) {
    return database.query("select concat(count(*), ' rows, sum ', sum(a)) from " + side.table);
  }
}
