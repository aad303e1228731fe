package io.cistern.suite;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.io.InputStream;
import java.io.StringReader;
import java.sql.Array;
import java.sql.Blob;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLTransactionRollbackException;
import java.sql.Savepoint;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.postgresql.PGConnection;
import org.postgresql.geometric.PGpoint;
import org.postgresql.jdbc.AutoSave;

class PostgresHandOverTest extends HandOverContract {
  private static final String ALL_SETTINGS =
      "select string_agg(name || '=' || setting, ',' order by name) || current_user from pg_settings where name not like 'plpgsql%'";

  PostgresHandOverTest() {
    super(postgres());
  }

  @Override
  Map<String, String> sessionChanges() {
    return Map.of(
        "SET statement_timeout = 1234", ALL_SETTINGS,
        "select set_config('app.tenant', '42', false)",
            "select current_setting('app.tenant', true)",
        "set role pg_monitor", "select current_user",
        "select pg_advisory_lock(7)", "select count(*) from pg_locks where locktype = 'advisory'",
        "do $$ begin set work_mem = '9MB'; end $$", ALL_SETTINGS,
        "prepare mine as select 1", "select count(*) from pg_prepared_statements where from_sql",
        "set session characteristics as transaction read only", ALL_SETTINGS,
        "declare c cursor with hold for select 1",
            "select count(*) from pg_cursors where name = 'c'");
  }

  @Override
  String namespaceQuery() {
    return "show search_path";
  }

  @Override
  void moveToOther(Connection connection) throws SQLException {
    connection.setSchema("other");
  }

  @Override
  boolean hasReset() {
    return true;
  }

  @Override
  String longQuery() {
    return "select pg_sleep(60)";
  }

  @Override
  String longQueriesRunning() {
    return "select count(*) from pg_stat_activity where wait_event = 'PgSleep'";
  }

  @Test
  void aResetLeavesTheSessionExactlyAsANewOne() throws Exception {
    start(
        "maxTotal=1",
        "dataSource.ApplicationName=orders",
        "defaultTransactionIsolation=REPEATABLE_READ",
        "defaultReadOnly=true",
        "dataSource.readOnlyMode=always",
        "connectionInitSqls=set search_path = other, public; set lock_timeout = 77");
    String fresh = query(ALL_SETTINGS);
    assertThat(fresh)
        .contains(
            "application_name=orders",
            "lock_timeout=77",
            "default_transaction_read_only=on",
            "search_path=other, public");
    List<Work> changes =
        List.of(
            connection -> execute(connection, "reset all"),
            connection -> connection.setSchema("public"),
            connection -> connection.setClientInfo("ApplicationName", "changed"),
            connection ->
                execute(
                    (Connection) connection.unwrap(PGConnection.class),
                    "set lock_timeout = 1",
                    "begin"));
    for (Work change : changes) {
      borrow(change);
      assertThat(query(ALL_SETTINGS)).isEqualTo(fresh);
    }
    assertThat(mbean.getCreatedCount()).as("%s", log).isEqualTo(1);
  }

  @Test
  void changesToOneTransactionCostNoReset() throws Exception {
    start("maxTotal=1");
    borrow(
        connection -> {
          connection.setAutoCommit(false);
          execute(
              connection,
              "set local statement_timeout = 1234",
              "select set_config('app.tenant', '42', true)",
              "select pg_advisory_xact_lock(1)");
          connection.commit();
        });
    assertThat(query("show statement_timeout")).isEqualTo("0");
    assertThat(mbean.getSessionResetCount()).isZero();
  }

  @Test
  void alwaysResetsAfterAnyUse() throws Exception {
    start("maxTotal=1", "sessionReset=always");
    query("select 1");
    assertThat(mbean.getSessionResetCount()).isEqualTo(1);
  }

  @Test
  void theDriversOwnOptionsAreRestoredAfterUnwrap() throws Exception {
    start("maxTotal=1");
    borrow(
        connection -> {
          PGConnection own = connection.unwrap(PGConnection.class);
          own.setDefaultFetchSize(7);
          own.setPrepareThreshold(1);
          own.setAutosave(AutoSave.ALWAYS);
          own.addDataType("json", PGpoint.class);
        });
    borrow(
        connection -> {
          ResultSet rows = connection.createStatement().executeQuery("select '{}'::json");
          assertThat(rows.next() ? rows.getObject(1) : null).hasToString("{}");
          PGConnection own = connection.unwrap(PGConnection.class);
          assertThat(
                  List.of(
                      own.getDefaultFetchSize(),
                      own.getPrepareThreshold(),
                      own.getAutosave().name()))
              .containsExactly(0, 5, "NEVER");
        });
    assertThat(mbean.getCreatedCount()).isEqualTo(1);
  }

  @Test
  void anArrayKeepsItsBoundsWhenItIsBoundAgain() throws Exception {
    start("maxTotal=1");
    borrow(
        connection -> {
          // From the sixth time on, the driver reads the array in binary.
          for (int round = 0; round < 10; round++) {
            ResultSet rows =
                connection.prepareStatement("select '[0:1]={7,8}'::int[]").executeQuery();
            rows.next();
            try (PreparedStatement bind =
                connection.prepareStatement("select (?::int[])[1] || ' ' || (?::int[])[1]")) {
              bind.setArray(1, rows.getArray(1));
              bind.setObject(2, rows.getObject(1));
              ResultSet bound = bind.executeQuery();
              assertThat(bound.next() ? bound.getString(1) : null).isEqualTo("8 8");
            }
            rows.getStatement().close();
          }
        });
  }

  @Test
  void notificationsOfAnEarlierListenerDoNotArrive() throws Exception {
    start("maxTotal=1");
    borrow(connection -> execute(connection, "listen news", "notify news, 'secret'", "select 1"));
    borrow(
        connection ->
            assertThat(connection.unwrap(PGConnection.class).getNotifications()).isNullOrEmpty());
  }

  @Test
  void copyWorksThroughUnwrap() throws Exception {
    start();
    String table = newTable();
    borrow(
        connection ->
            connection
                .unwrap(PGConnection.class)
                .getCopyAPI()
                .copyIn("copy " + table + " from stdin", new StringReader("1\n2\n")));
    assertThat(query("select sum(a) from " + table)).isEqualTo("3");
  }

  @Test
  void aCopyThatWasLeftOpenHoldsNobodyUp() throws Exception {
    start("maxTotal=1", "validationQueryTimeout=1");
    String table = newTable();
    borrow(
        connection ->
            connection
                .unwrap(PGConnection.class)
                .getCopyAPI()
                .copyIn("copy " + table + " from stdin"));
    assertThat(query("select count(*) from " + table)).isEqualTo("0");
  }

  @Test
  void aCommitThatWouldStoreNothingFails() throws Exception {
    start();
    String table = newTable();
    borrow(
        connection -> {
          connection.setAutoCommit(false);
          execute(connection, "insert into " + table + " values (1)");
          assertThatThrownBy(() -> query(connection, "select 1/0"))
              .isInstanceOf(SQLException.class);
          assertThatThrownBy(connection::commit)
              .isInstanceOf(SQLTransactionRollbackException.class);
          Savepoint savepoint = connection.setSavepoint();
          assertThatThrownBy(() -> query(connection, "select 1/0"))
              .isInstanceOf(SQLException.class);
          connection.rollback(savepoint);
          execute(connection, "insert into " + table + " values (2)");
          connection.commit();
        });
    assertThat(query("select sum(a) from " + table)).isEqualTo("2");
  }

  @Test
  void arraysCursorsAndLargeObjectsDoNotLeadToTheRawConnection() throws Exception {
    database.execute(
        "create or replace function rows() returns refcursor language plpgsql as $$ declare c refcursor; begin open c for select 1; return c; end $$");
    start("maxTotal=1");
    Array array;
    Blob blob;
    InputStream stream;
    try (Connection connection = pool.getConnection()) {
      connection.setAutoCommit(false);
      ResultSet rows =
          connection
              .createStatement()
              .executeQuery("select array[1, 2], rows(), lo_from_bytea(0, 'abc')");
      rows.next();
      array = (Array) rows.getObject(1);
      blob = rows.getBlob(3);
      stream = blob.getBinaryStream();
      assertThat(stream.read()).isEqualTo('a');
      assertThat(array.getResultSet().getStatement()).isNull();
      assertThat(((ResultSet) rows.getObject(2)).getStatement().getConnection())
          .isSameAs(connection);
      try (PreparedStatement bind =
          connection.prepareStatement("select (?::int[])[2] + (?::int[])[1] + length(lo_get(?))")) {
        bind.setArray(1, array);
        bind.setObject(2, connection.createArrayOf("int4", new Integer[] {10}));
        bind.setBlob(3, blob);
        ResultSet sum = bind.executeQuery();
        assertThat(sum.next() ? sum.getInt(1) : 0).isEqualTo(15);
      }
    }
    assertThat((Integer[]) array.getArray()).containsExactly(1, 2);
    assertThatThrownBy(array::getResultSet).hasMessageContaining("closed");
    assertThatThrownBy(blob::length).hasMessageContaining("closed");
    assertThatThrownBy(stream::read).hasMessageContaining("closed");
  }

  @Test
  void anArrayOfAUsersTypeIsReadLaterWithoutTheNextBorrowersConnection() throws Exception {
    database.execute("create type mood as enum ('calm', 'cross')");
    start("maxTotal=1", "validateAfterIdleMillis=60000");
    Array kept;
    try (Connection connection = pool.getConnection()) {
      ResultSet rows = connection.createStatement().executeQuery("select array['calm']::mood[]");
      rows.next();
      kept = rows.getArray(1);
    }
    long before = relay.roundTrips();
    assertThat((Object[]) kept.getArray()).containsExactly("calm");
    assertThat(relay.roundTrips()).isEqualTo(before);
  }

  @Test
  void noWayOfCommittingAFailedTransactionReportsSuccess() throws Exception {
    start();
    borrow(
        connection -> {
          connection.setAutoCommit(false);
          ResultSet rows =
              connection.createStatement().executeQuery("select lo_from_bytea(0, 'abc')");
          rows.next();
          InputStream stream = rows.getBlob(1).getBinaryStream();
          execute(connection, "select lo_unlink(" + rows.getLong(1) + ")");
          assertThatThrownBy(stream::read).isInstanceOf(IOException.class);
          assertThatThrownBy(connection::commit).hasMessageContaining("nothing was stored");
          execute(connection, "select lo_create(0)");

          assertThatThrownBy(() -> query(connection, "select 1 / 0"))
              .isInstanceOf(SQLException.class);
          assertThatThrownBy(() -> connection.setAutoCommit(true))
              .hasMessageContaining("nothing was stored");
        });
  }

  @Test
  void arraysAndMetadataCanBeCastToTheDriversTypesAtNoCost() throws Exception {
    start("maxTotal=1");
    borrow(
        connection -> {
          ResultSet rows =
              connection
                  .createStatement()
                  .executeQuery("select array[1], relname as n from pg_class");
          rows.next();
          assertThat(((org.postgresql.jdbc.PgArray) rows.getArray(1)).getBaseTypeName())
              .isEqualTo("int4");
          assertThat(((org.postgresql.PGResultSetMetaData) rows.getMetaData()).getBaseColumnName(2))
              .isEqualTo("relname");
          PreparedStatement bind = connection.prepareStatement("select (?::uuid[])[1]");
          bind.setArray(1, connection.createArrayOf("uuid", new String[] {"0".repeat(32)}));
          assertThat(bind.executeQuery().next()).isTrue();
          bind.close();
          assertThat(bind.isWrapperFor(org.postgresql.PGStatement.class)).isTrue();
          assertThatThrownBy(() -> connection.abort(null)).isInstanceOf(SQLException.class);
          assertThat(connection.isClosed()).isFalse();
        });
    assertThat(List.of(mbean.getDestroyedCount(), mbean.getSessionResetCount())).containsOnly(0L);
  }

  @Test
  void aHandleWhoseBackendHasGoneIsClosedAndItsPlaceIsFree() throws Exception {
    start("maxTotal=1");
    Connection connection = pool.getConnection();
    assertThatThrownBy(() -> query(connection, "select pg_terminate_backend(pg_backend_pid())"))
        .isInstanceOf(SQLException.class);
    assertThat(connection.isClosed()).isTrue();
    assertThat(query("select 1")).isEqualTo("1");
  }
}
