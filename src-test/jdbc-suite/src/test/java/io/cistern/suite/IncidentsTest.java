package io.cistern.suite;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cistern.mbeans.ConnectionInfo;
import io.cistern.test.Database;
import io.cistern.test.Relay;
import io.cistern.test.Relay.Direction;
import io.cistern.test.Relay.Fault;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What the MBean tells an operator about a real PostgreSQL that is in trouble. */
class IncidentsTest extends PoolFixture {
  IncidentsTest() {
    super(postgres());
  }

  @Test
  void anIdlePoolIsDownWhileItsDatabaseIsFrozenOrStopped() throws Exception {
    start();
    pool.getConnection().close();
    assertThat(mbean.getHealth()).isEqualTo("UP");

    relay.existing(Fault.STALL, Direction.BOTH);
    relay.next(Relay.ALL, Fault.STALL, Direction.BOTH);
    awaitHealth("DOWN");
    assertThat(mbean.getLastFailure()).contains("no answer");
    relay.heal();
    awaitHealth("UP");

    relay.close();
    assertThat(mbean.testConnection()).contains("the test failed", "PSQLException");
    awaitHealth("DOWN");
    assertThat(mbean.getBorrowedCount()).isEqualTo(1);
    assertThat(mbean.getTimeoutCount()).isZero();
  }

  @Test
  void anUnusedPoolWithAWrongPasswordIsDownAfterOneLogin() {
    start("password=wrong-secret");
    awaitHealth("DOWN");
    assertThat(mbean.getLastFailure()).contains("password authentication failed");
    assertThat(relay.accepted()).isEqualTo(1);
  }

  @Test
  void aLoginAmongTheDriversPropertiesIsCheckedToo() {
    start("username=", "password=", "dataSource.user=nobody", "dataSource.password=wrong-secret");
    awaitHealth("DOWN");
    assertThat(mbean.getLastFailure()).contains("nobody");
  }

  @Test
  void aUsersRefusedLoginOnlyDegradesThePool() throws Exception {
    start("username=", "password=");
    database.execute("create user leaver password 'old-secret'");
    try {
      pool.getConnection("leaver", "old-secret").close();
      assertThat(mbean.testConnection()).contains("leaver", "the test succeeded");
      database.execute("alter user leaver password 'new-secret'");
      mbean.clear();
      awaitHealth("DEGRADED");
    } finally {
      database.execute("drop user leaver");
    }
  }

  @Test
  void aTenantPoolWithAWrongPasswordIsDown() {
    start("url=" + database.url(relay.port(), "{key}"), "password=wrong-secret");
    assertThatThrownBy(() -> pool.forKey("postgres").getConnection())
        .isInstanceOf(SQLException.class);
    assertThat(mbean.getHealth()).isEqualTo("DOWN");
    assertThat(mbean.testConnection()).contains("the test failed", "password authentication");
  }

  @Test
  void twoSlowQueriesShowTheirSqlAndSessionsAndLeadTheRanking() {
    start("maxTotal=2");
    for (int i = 0; i < 2; i++) {
      threads.execute(
          () -> {
            try (Connection connection = pool.getConnection();
                PreparedStatement slow =
                    connection.prepareStatement("select pg_sleep(100), 'in-text', ?")) {
              slow.setString(1, "in-parameter");
              slow.execute();
            } catch (SQLException e) {
              log.add("The slow query ended: " + e);
            }
          });
    }
    eventually(
        () ->
            assertThat(mbean.listConnections())
                .hasSize(2)
                .allMatch(
                    each -> each.activity().equals("RUNNING") && each.activityMillis() > 500));

    for (ConnectionInfo holder : mbean.listConnections()) {
      assertThat(holder.sql()).isEqualTo("select pg_sleep(?), ?, ?");
      assertThat(
              database.query(
                  "select query from pg_stat_activity where pid = " + holder.sessionId()))
          .contains("pg_sleep(100)");
    }
    assertThat(mbean.listStatements().get(0).sql()).isEqualTo("select pg_sleep(?), ?, ?");
    assertThat(mbean.listStatements().get(0).runningMillis()).isPositive();
    assertThat(mbean.explain()).contains("pg_sleep(?)").doesNotContain("in-text", "in-parameter");
  }

  @ParameterizedTest
  @CsvSource({"postgres, pg_backend_pid()", "mariadb, connection_id()", "h2, session_id()"})
  void aHolderThatRestsSaysWhetherItIsInATransaction(String kind, String id) throws Exception {
    Database server = kind.equals("h2") ? h2() : kind.equals("mariadb") ? mariaDb() : postgres();
    start("url=" + server.url(), "username=" + server.username(), "password=" + server.password());
    try (Connection connection = pool.getConnection();
        Statement statement = connection.createStatement();
        ResultSet row = statement.executeQuery("select " + id)) {
      row.next();
      assertThat(mbean.listConnections().get(0))
          .extracting(ConnectionInfo::activity, ConnectionInfo::sql, ConnectionInfo::sessionId)
          .containsExactly("RESTING", "select " + id, row.getString(1));

      connection.setAutoCommit(false);
      statement.execute("select 5");
      assertThat(mbean.listConnections().get(0).activity()).isEqualTo("RESTING_IN_TRANSACTION");
      connection.commit();
      assertThat(mbean.listConnections().get(0).activity()).isEqualTo("RESTING");
    }
    try (Connection unused = pool.getConnection()) {
      assertThat(mbean.listConnections().get(0).sql()).as("the last holder's SQL").isEmpty();
    }
  }

  private void awaitHealth(String health) {
    eventually(() -> assertThat(mbean.getHealth()).isEqualTo(health));
  }
}
