package io.cistern.test;

import java.io.ByteArrayInputStream;
import java.sql.CallableStatement;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.sql.Statement;
import java.sql.Types;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import javax.sql.DataSource;

/** Kinds of work on PostgreSQL, small and large, for the benchmarks of every interface. */
public enum JdbcWork {
  SMALL_QUERY(connection -> read(connection, "select * from item where id = 7")),
  TEXT_THAT_NEVER_COMES_AGAIN(
      connection -> read(connection, "select * from item where id = " + System.nanoTime())),
  RESULT_OF_10000_ROWS(connection -> read(connection, "select * from item")),
  CURSOR_OF_100000_ROWS(JdbcWork::scroll),
  STATEMENT_OF_1_MB(JdbcWork::readLongText),
  LIST_OF_2000_PARAMETERS(connection -> select(connection, 2000, 1)),
  STATEMENT_RUN_50_TIMES(connection -> select(connection, 10, 50)),
  BATCH_OF_10(connection -> insert(connection, 10)),
  BATCH_OF_2000(connection -> insert(connection, 2000)),
  GENERATED_KEY(JdbcWork::generateKey),
  STREAM_OF_1_MB(JdbcWork::stream),
  STORED_FUNCTION(JdbcWork::call),
  FAILURE_AND_SAVEPOINT(JdbcWork::failAndGoOn),
  METADATA(connection -> read(connection.getMetaData().getPrimaryKeys(null, null, "item"))),
  LOCAL_SETTING(JdbcWork::setLocal),
  /** This kind comes last, since other pools leave the schema to the next borrower. */
  SCHEMA_FOR_EACH_REQUEST(JdbcWork::setSchema);

  /** The statements that prepare a database for the work. */
  public static final List<String> SET_UP =
      List.of(
          "create table item (id int primary key, name text, price numeric, added timestamp)",
          "insert into item select i, 'item ' || i, i / 7.0, now() from generate_series(1, 10000) i",
          "create unlogged table sale (id bigserial, item int, note text)",
          "create function twice(n int) returns int language plpgsql as 'begin return 2 * n; end'",
          "analyze");

  private static final byte[] MEGABYTE = new byte[1 << 20];

  private static final String LONG_TEXT =
      IntStream.range(0, 50_000)
          .mapToObj(i -> "(" + i + ", 'name" + i + "')")
          .collect(Collectors.joining(", ", "select count(*) from (values ", ") v"));

  private interface Steps {
    void on(Connection connection) throws SQLException;
  }

  @SuppressWarnings("ImmutableEnumChecker") // The steps keep no state.
  private final Steps steps;

  JdbcWork(Steps steps) {
    this.steps = steps;
  }

  /** Borrows a connection, does the work once and closes the connection. */
  public void run(DataSource pool) throws SQLException {
    try (Connection connection = pool.getConnection()) {
      steps.on(connection);
    }
  }

  private static void read(Connection connection, String sql) throws SQLException {
    try (PreparedStatement statement = connection.prepareStatement(sql)) {
      read(statement.executeQuery());
    }
  }

  private static void read(ResultSet rows) throws SQLException {
    try (rows) {
      while (rows.next()) {
        // Spring's queryForList makes these calls for each row.
        ResultSetMetaData columns = rows.getMetaData();

        for (int column = columns.getColumnCount(); column > 0; column--) {
          columns.getColumnLabel(column);
          rows.getObject(column);
        }
      }
    }
  }

  private static void readLongText(Connection connection) throws SQLException {
    read(connection, LONG_TEXT);
  }

  private static void scroll(Connection connection) throws SQLException {
    connection.setAutoCommit(false);
    try (PreparedStatement statement =
        connection.prepareStatement("select generate_series(1, 100000), 'name'")) {
      statement.setFetchSize(10_000);
      try (ResultSet rows = statement.executeQuery()) {
        while (rows.next()) {
          rows.getInt(1);
          rows.getString(2);
        }
      }
    }
    connection.commit();
    connection.setAutoCommit(true);
  }

  private static void select(Connection connection, int parameters, int times) throws SQLException {
    String sql = "select count(*) from item where id in (?" + ", ?".repeat(parameters - 1) + ")";
    try (PreparedStatement statement = connection.prepareStatement(sql)) {
      for (int time = 0; time < times; time++) {
        for (int parameter = 1; parameter <= parameters; parameter++) {
          statement.setInt(parameter, parameter + time);
        }
        read(statement.executeQuery());
      }
    }
  }

  private static void insert(Connection connection, int rows) throws SQLException {
    connection.setAutoCommit(false);
    try (PreparedStatement statement =
        connection.prepareStatement("insert into sale (item, note) values (?, ?)")) {
      for (int row = 0; row < rows; row++) {
        statement.setInt(1, row);
        statement.setObject(2, "sold");
        statement.addBatch();
      }
      statement.executeBatch();
    }
    connection.commit();
    connection.setAutoCommit(true);
  }

  private static void generateKey(Connection connection) throws SQLException {
    try (PreparedStatement statement =
        connection.prepareStatement(
            "insert into sale (item) values (1)", Statement.RETURN_GENERATED_KEYS)) {
      statement.executeUpdate();
      read(statement.getGeneratedKeys());
    }
  }

  private static void stream(Connection connection) throws SQLException {
    try (PreparedStatement statement = connection.prepareStatement("select cast(? as bytea)")) {
      statement.setBinaryStream(1, new ByteArrayInputStream(MEGABYTE), MEGABYTE.length);
      read(statement.executeQuery());
    }
  }

  private static void call(Connection connection) throws SQLException {
    try (CallableStatement statement = connection.prepareCall("{? = call twice(?)}")) {
      statement.registerOutParameter(1, Types.INTEGER);
      statement.setInt(2, 21);
      statement.execute();
    }
  }

  private static void failAndGoOn(Connection connection) throws SQLException {
    connection.setAutoCommit(false);
    Savepoint before = connection.setSavepoint();
    try (Statement statement = connection.createStatement()) {
      statement.execute("insert into item (id) values (1)");
    } catch (SQLException duplicate) {
      connection.rollback(before);
    }
    connection.commit();
    connection.setAutoCommit(true);
  }

  private static void setSchema(Connection connection) throws SQLException {
    connection.setSchema("pg_catalog");
    read(connection, "select * from public.item where id = 7");
  }

  private static void setLocal(Connection connection) throws SQLException {
    connection.setAutoCommit(false);
    read(connection, "select set_config('app.tenant', 'acme', true)");
    read(connection, "select * from item where id = 7");
    connection.commit();
    connection.setAutoCommit(true);
  }
}
