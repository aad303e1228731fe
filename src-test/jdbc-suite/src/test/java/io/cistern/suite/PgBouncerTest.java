package io.cistern.suite;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cistern.test.Database;
import io.cistern.test.PgBouncer;
import io.cistern.test.Postgres;
import java.sql.SQLNonTransientConnectionException;
import java.util.List;
import java.util.TimeZone;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PgBouncerTest extends PoolFixture {
  private static final Database UTC_SERVER = Postgres.start("timezone=UTC");

  private final TimeZone zone = TimeZone.getDefault();
  private PgBouncer bouncer;

  PgBouncerTest() {
    super(UTC_SERVER);
  }

  @AfterEach
  void stopBouncer() {
    TimeZone.setDefault(zone);
    pool.close();
    bouncer.close();
  }

  @AfterAll
  static void stopServer() {
    UTC_SERVER.close();
  }

  private void startBehind(String mode, int serverConnections) {
    database.execute(
        "create or replace function enter() returns text language sql as $$ select set_config('app.tenant', '42', false) $$",
        "create or replace procedure noop() language sql as 'select 1'");
    bouncer = PgBouncer.start(database, mode, serverConnections);
    TimeZone.setDefault(TimeZone.getTimeZone("Asia/Tokyo"));
    start(
        "maxTotal=1",
        "url=" + bouncer.url(),
        "dataSource.ApplicationName=orders",
        "dataSource.prepareThreshold=0");
  }

  @ParameterizedTest
  @ValueSource(strings = {"session", "transaction", "statement"})
  void noResetLosesWhatTheLoginSet(String mode) throws Exception {
    startBehind(mode, 2);
    for (String sql :
        List.of(
            "call noop()",
            "set lock_timeout = 5",
            "select enter()",
            "set time zone 'UTC'",
            "select enter()")) {
      borrow(connection -> execute(connection, sql));
      assertThat(
              query(
                  "select current_setting('TimeZone') || ' ' || current_setting('application_name')"))
          .as(sql)
          .isEqualTo("Asia/Tokyo orders");
    }
    assertThat(mbean.getCreatedCount()).as("%s", log).isEqualTo(1);
  }

  @Test
  void inSessionModeTheHandOverIsClean() throws Exception {
    startBehind("session", 2);
    borrow(
        connection ->
            execute(connection, "select enter()", "create temporary table scratch (a int)"));
    assertThat(query("select concat(current_setting('app.tenant', true), to_regclass('scratch'))"))
        .isEmpty();
  }

  @Test
  void inTransactionModeATransactionIsRolledBackAndToldTheTruth() throws Exception {
    startBehind("transaction", 2);
    String table = newTable();
    borrow(
        connection -> {
          connection.setAutoCommit(false);
          execute(connection, "insert into " + table + " values (1)");
          assertThatThrownBy(() -> execute(connection, "select 1/0")).hasMessageContaining("zero");
          assertThatThrownBy(connection::commit).hasMessageContaining("nothing was stored");
          execute(connection, "set local app.tenant = 7", "insert into " + table + " values (2)");
        });
    assertThat(
            query(
                "select count(*) || coalesce(current_setting('app.tenant', true), '') from "
                    + table))
        .isEqualTo("0");
  }

  @Test
  void aWrongPasswordIsRefusedAtOnce() {
    startBehind("session", 2);
    assertThatThrownBy(() -> pool.getConnection(database.username(), "wrong"))
        .isInstanceOf(SQLNonTransientConnectionException.class);
  }
}
