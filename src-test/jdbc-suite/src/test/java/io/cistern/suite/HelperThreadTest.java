package io.cistern.suite;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import jakarta.transaction.Status;
import java.sql.Connection;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Threads that have no JTA transaction, and use the handle of a thread that has one. */
class HelperThreadTest extends JtaFixture {
  private final ExecutorService helper = Executors.newSingleThreadExecutor();

  @AfterEach
  void stopHelper() {
    helper.shutdown();
  }

  private void insertOnAnotherThread(Connection connection, int value) throws Exception {
    helper
        .submit(
            () -> {
              execute(connection, "insert into " + table + " values (" + value + ")");
              return null;
            })
        .get();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aThreadWithoutATransactionWorksInTheOneThatBorrowedItsHandle(boolean commit)
      throws Exception {
    deploy(settings -> {});
    server.begin();
    try (Connection connection = source.getConnection()) {
      execute(connection, "insert into " + table + " values (1)");
      insertOnAnotherThread(connection, 2);
      assertThat(helper.submit(() -> query(connection, "select sum(a) from " + table)).get())
          .isEqualTo("3");
      assertThat(stored()).isNull();
      end(commit ? Status.STATUS_COMMITTED : Status.STATUS_ROLLEDBACK);
      if (commit) {
        insertOnAnotherThread(connection, 3);
      } else {
        assertThatThrownBy(() -> insertOnAnotherThread(connection, 3))
            .hasMessageContaining("takes no more work");
      }
      execute(connection, "insert into " + table + " values (4)");
    }
    assertThat(stored()).isEqualTo(commit ? "1 2 3 4" : "4");
    eventually(() -> assertThat(mbean.getNumActive()).isZero());
  }

  @Test
  void anotherThreadOnlyReadsUntilTheConnectionIsEnlisted() throws Exception {
    deploy(settings -> {});
    afterOthers(Status.STATUS_COMMITTED, () -> {}); // A pool's first transaction enlists at once.
    server.begin();
    try (Connection connection = source.getConnection()) {
      assertThat(helper.submit(() -> query(connection, "select 1")).get()).isEqualTo("1");
      assertThatThrownBy(() -> insertOnAnotherThread(connection, 1))
          .hasMessageContaining("has not joined yet");
      query(connection, "select 1");
      insertOnAnotherThread(connection, 2);
      assertThat(stored()).isNull();
    }
    end(Status.STATUS_COMMITTED);
    assertThat(stored()).isEqualTo("2");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aKeptHandleTakesAnotherThreadIntoEachTransactionThatHasUsedIt(boolean fromATransaction)
      throws Exception {
    deploy(settings -> {});
    if (fromATransaction) {
      server.begin();
    }
    try (Connection kept = source.getConnection()) {
      if (fromATransaction) {
        end(Status.STATUS_COMMITTED);
      }
      insertOnAnotherThread(kept, 1);

      server.begin();
      query(kept, "select 1");
      insertOnAnotherThread(kept, 2);
      end(Status.STATUS_ROLLEDBACK);
      assertThatThrownBy(() -> insertOnAnotherThread(kept, 3))
          .hasMessageContaining("takes no more work");

      server.begin();
      query(kept, "select 1");
      insertOnAnotherThread(kept, 4);
      assertThat(stored()).isEqualTo("1");
      end(Status.STATUS_COMMITTED);
      insertOnAnotherThread(kept, 5);
    }
    assertThat(stored()).isEqualTo("1 4 5");
    eventually(() -> assertThat(mbean.getNumActive()).isZero());
  }

  @Test
  void anotherThreadWorksInTheTransactionThatHasUsedTheHandleLast() throws Exception {
    deploy(settings -> {});
    try (Connection kept = source.getConnection()) {
      server.begin();
      query(kept, "select 1");
      Runnable resumeFirst = server.suspend();
      server.begin();
      execute(kept, "insert into " + table + " values (1)");
      Runnable resumeSecond = server.suspend();

      resumeFirst.run();
      query(kept, "select 1");
      insertOnAnotherThread(kept, 2);
      end(Status.STATUS_ROLLEDBACK);
      resumeSecond.run();
      end(Status.STATUS_COMMITTED);
    }
    assertThat(stored()).isEqualTo("1");
  }
}
