package io.cistern.suite;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cistern.jdbc.CisternDataSource;
import io.cistern.test.PgBouncer;
import io.cistern.test.Relay.Direction;
import io.cistern.test.Relay.Fault;
import java.sql.Connection;
import java.sql.SQLNonTransientConnectionException;
import java.util.List;
import org.junit.jupiter.api.Test;

class PostgresSharedCapTest extends SharedCapContract {
  PostgresSharedCapTest() {
    super(postgres());
  }

  /** The user switches to a role at its login, which hides the user's sessions from it. */
  @Override
  void createUser() {
    database.execute(
        "create role " + user + "_owner",
        "create user %1$s password '%2$s' in role %1$s_owner".formatted(user, database.password()),
        "alter user %1$s set role %1$s_owner".formatted(user));
  }

  @Override
  String sessionsOfUser() {
    return "from pg_stat_activity where usename = '" + user + "'";
  }

  @Override
  String sleep(double seconds) {
    return "select pg_sleep(" + seconds + ")";
  }

  @Override
  void endOldestSession() {
    String pid = database.query("select pid " + sessionsOfUser() + " order by backend_start");
    database.execute("select pg_terminate_backend(" + pid + ")");
  }

  @Test
  void minIdleIsKeptInRoomThatNobodyWants() throws Exception {
    startMember(12, "minIdle=6");
    eventually(() -> assertThat(mbean.getNumIdle()).isEqualTo(6));
    CisternDataSource busy = member(12);
    hold(busy, 7);
    eventually(() -> assertThat(mbean.getNumTotal()).isEqualTo(1));
    busy.close();
    eventually(() -> assertThat(mbean.getNumIdle()).isEqualTo(6));
  }

  @Test
  void aPooledConnectionKeepsItsRoleAndHoldsNoLock() throws Exception {
    startMember(12);
    assertThat(query("select current_user")).isEqualTo(user + "_owner");
    assertThat(
            query(
                "select count(*) from pg_locks where locktype = 'advisory' and pid = pg_backend_pid()"))
        .isEqualTo("0");
  }

  @Test
  void aMemberThatWasCutOffEndsItsOwnOldSessions() throws Exception {
    startMember(12, "validationQueryTimeout=1");
    warm(3);
    relay.existing(Fault.STALL, Direction.BOTH);
    eventually(() -> assertThat(String.join("", log)).contains("has rejoined"));
    for (Connection connection : hold(pool, 9)) {
      assertThat(query(connection, "select 1")).isEqualTo("1");
    }
    eventually(() -> assertThat(sessions.latest()).isEqualTo(10));
    assertThat(sessions.most()).isLessThanOrEqualTo(12);
  }

  @Test
  void pgBouncersTransactionModeIsRefusedAndLeftWithoutLocks() {
    PgBouncer bouncer = toClose(PgBouncer.start(database, "transaction", 5));
    start("url=" + bouncer.url(), "sharedMaxTotal=12", "dataSource.prepareThreshold=0");
    assertThatThrownBy(pool::getConnection)
        .isInstanceOf(SQLNonTransientConnectionException.class)
        .hasMessageContaining("as PgBouncer does in transaction mode");
    eventually(
        () ->
            assertThat(database.query("select count(*) from pg_locks where locktype = 'advisory'"))
                .isEqualTo("0"));
  }

  @Test
  void pgBouncersSessionModeWorks() throws Exception {
    PgBouncer bouncer = toClose(PgBouncer.start(database, "session", 20));
    start("url=" + bouncer.url(), "sharedMaxTotal=8");
    warm(6);
    List<Connection> held =
        hold(member(8, "url=" + bouncer.url(), "username=" + database.username()), 4);
    eventually(() -> assertThat(mbean.getNumTotal()).isEqualTo(1));
    assertThat(query(held.get(0), "select 1")).isEqualTo(query("select 1"));
  }
}
