package io.cistern.suite;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.StringReader;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.Statement;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.postgresql.PGConnection;
import org.postgresql.copy.CopyManager;
import org.springframework.jdbc.core.JdbcTemplate;

class PostgresReplicaReadsTest extends ReplicaReadsContract {
  PostgresReplicaReadsTest() {
    super(postgresPair());
  }

  @Test
  void anUnwrappedListenerLeavesReadsOnTheReplicaUntilItMayWrite() throws Exception {
    startReading();
    try (Connection connection = pool.getConnection()) {
      execute(connection, "listen news");
      connection.setReadOnly(true);
      PGConnection own = connection.unwrap(PGConnection.class);
      database.execute("notify news");
      assertThat(own.getNotifications(30_000)).hasSize(1);
      awaitReadOnReplica(pool);

      CopyManager copy = own.getCopyAPI();
      connection.setReadOnly(false);
      stopReplication();
      copy.copyIn("copy " + table + " from stdin", new StringReader("1\n"));
      assertThat(read(pool)).isEqualTo(new Read(1, database.port()));
    }
  }

  @Test
  void aRowChangeThatWaitsForALockIsNotMissed() throws Exception {
    database.execute("alter table " + table + " add id serial primary key");
    database.execute("insert into " + table + " values (1)");
    startReading();
    try (Connection connection = pool.getConnection();
        Connection blocker = database.connect();
        Statement statement =
            connection.createStatement(ResultSet.TYPE_FORWARD_ONLY, ResultSet.CONCUR_UPDATABLE);
        ResultSet rows = statement.executeQuery("select * from " + table)) {
      rows.next();
      blocker.setAutoCommit(false);
      execute(blocker, "lock table " + table + " in share mode");
      Future<?> delete =
          threads.submit(
              () -> {
                rows.deleteRow();
                return null;
              });
      JdbcTemplate locks = new JdbcTemplate(pool);
      eventually(
          () ->
              assertThat(locks.queryForList("select 1 from pg_locks where not granted"))
                  .hasSize(1));
      // The replica catches up with all that came before the row's change.
      for (int i = 0; i < 3; i++) {
        pool.writePosition();
        eventually(() -> assertThat(status(secondHost).lagMillis()).isZero());
      }
      stopReplication();
      blocker.rollback();
      delete.get();
      assertThat(read(pool)).isEqualTo(new Read(0, database.port()));
    }
    pair.stream().heal();
    awaitReadOnReplica(pool);
  }
}
