package io.cistern.suite;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cistern.test.Database;
import io.cistern.test.Relay;
import java.sql.Connection;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A call ends when its server has gone silent, and only then. */
class SilentServerTest {
  @Nested
  class OnPostgres extends Contract {
    OnPostgres() {
      super(postgres());
    }

    @Test
    void aLockThatHoldsEveryLoginUpEndsNothing() throws Exception {
      start(LIMIT);
      String table = newTable();
      try (Connection locker = database.connect();
          Connection waiter = pool.getConnection()) {
        locker.setAutoCommit(false);
        execute(locker, "lock " + table, "lock pg_authid");
        Future<String> answer =
            threads.submit(() -> query(waiter, "select count(*) from " + table));
        awaitQuestionsBeyondTheLimit();
        locker.rollback();
        assertThat(answer.get()).isEqualTo("0");
      }
    }

    @Test
    void aSlowQueryEndsNothingAndAFullPoolAsksWithoutALogin() throws Exception {
      String name = newTable();
      database.execute("create database " + name + " template template0");
      start(LIMIT, "maxTotal=1", "url=" + url().replaceFirst("\\w+$", name));
      assertThat(query("select 1 from pg_sleep(3.5)")).isEqualTo("1");
      assertThat(relay.accepted()).as("the server was asked").isGreaterThan(1);
      assertThat(query("select sessions from pg_stat_database where datname = '" + name + "'"))
          .isEqualTo("1");
    }

    @Test
    void anotherHostOfTheDriversListDoesNotAnswerForTheSilentOne() throws Exception {
      String both = relay.port() + ",127.0.0.1:" + database.port();
      start(LIMIT, "url=" + url().replace(":" + relay.port(), ":" + both) + "?socketTimeout=600");
      try (Connection connection = pool.getConnection()) {
        HostsFixture.silence(relay);
        assertThatThrownBy(() -> query(connection, "select 1"))
            .hasMessageContaining("silent for 2000 ms");
      }
    }
  }

  @Nested
  class OnMariaDb extends Contract {
    OnMariaDb() {
      super(mariaDb());
    }

    @Test
    void aLockWaitOnAFullServerEndsNothing() throws Exception {
      String table = newTable();
      database.execute(
          "create user " + table + " identified by 'one-Only-1' with max_user_connections 1",
          "grant select on *.* to " + table);
      start(LIMIT, "maxTotal=1", "username=" + table, "password=one-Only-1");
      try (Connection locker = database.connect();
          Connection waiter = pool.getConnection()) {
        execute(locker, "lock tables " + table + " write");
        Future<String> answer =
            threads.submit(() -> query(waiter, "select count(*) from " + table));
        awaitQuestionsBeyondTheLimit();
        execute(locker, "unlock tables");
        assertThat(answer.get()).isEqualTo("0");
      }
    }

    /** The first pool has an idle connection to ask on, and the second a control connection. */
    @ParameterizedTest
    @ValueSource(strings = {"maxTotal=2", "sharedMaxTotal=3"})
    void aSlowQueryCostsNoLoginBeyondTheCap(String cap) throws Exception {
      start(LIMIT, cap);
      warm(cap.startsWith("shared") ? 1 : 2);
      int before = relay.accepted();
      assertThat(query("select sleep(1.8)")).isEqualTo("0");
      assertThat(relay.accepted()).isEqualTo(before);
    }

    @Test
    void mySqlsDriverIsFreedToo() throws Exception {
      start(LIMIT, "url=" + url().replace("jdbc:mariadb:", "jdbc:mysql:"));
      assertSilenceEndsACall();
    }
  }

  abstract static class Contract extends PoolFixture {
    static final String LIMIT = "silentServerMillis=2000";

    Contract(Database database) {
      super(database);
    }

    @Test
    void aCallToASilentServerEndsAndThePoolRecovers() throws Exception {
      start(LIMIT);
      assertSilenceEndsACall();
      relay.heal();
      assertThat(query("select 1")).isEqualTo("1");
    }

    final void assertSilenceEndsACall() throws Exception {
      try (Connection connection = pool.getConnection()) {
        relay.existing(Relay.Fault.STALL, Relay.Direction.BOTH);
        relay.next(Relay.ALL, Relay.Fault.STALL, Relay.Direction.BOTH);
        long start = System.nanoTime();
        assertThatThrownBy(() -> query(connection, "select 1"))
            .hasMessageContaining("silent for 2000 ms");
        assertThat(System.nanoTime() - start).isGreaterThan(2_000_000_000L);
      }
      assertThat(mbean.getDestroyedByReason()).containsEntry("SILENT", 1L);
    }

    /** The questions come 0.5, 1, 2 and 4 seconds into the call, or sooner while one hangs. */
    final void awaitQuestionsBeyondTheLimit() {
      int before = relay.accepted();
      long start = System.nanoTime();
      eventually(
          () -> {
            assertThat(relay.accepted()).isGreaterThan(before + 2);
            assertThat(System.nanoTime() - start).isGreaterThan(4_000_000_000L);
          });
    }
  }
}
