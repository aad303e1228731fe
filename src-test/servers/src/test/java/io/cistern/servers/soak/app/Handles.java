package io.cistern.servers.soak.app;

import static io.cistern.servers.soak.app.Requests.ABANDONED;
import static io.cistern.servers.soak.app.Requests.answer;
import static io.cistern.servers.soak.app.Requests.dice;
import static io.cistern.servers.soak.app.Requests.expect;
import static io.cistern.servers.soak.app.Requests.oneOf;
import static io.cistern.servers.soak.app.Requests.rest;
import static io.cistern.servers.soak.app.Sessions.DEFAULT_MODES;
import static io.cistern.servers.soak.app.Sessions.borrowClean;
import static io.cistern.servers.soak.app.Sessions.expectSession;
import static io.cistern.servers.soak.app.Sessions.leaveState;
import static io.cistern.servers.soak.app.Sessions.processOf;

import io.cistern.servers.app.Sql;
import io.cistern.servers.soak.app.Meters.Event;
import jakarta.enterprise.context.ApplicationScoped;
import jakarta.transaction.Transaction;
import jakarta.transaction.TransactionManager;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;

/** Requests whose handle lasts longer than its hold on one connection. */
@ApplicationScoped
public class Handles {
  private static final String THREE_ROWS = "select generate_series(1, 3)";

  private enum Kept {
    NOTHING,
    STATE,
    RESULT,
    OUTER_TRANSACTION
  }

  /** Rests on the multiplexed pool, with modes and a batch that must follow the handle. */
  public String browse(String tenant, String id) {
    return answer(
        tenant,
        () -> {
          try (Connection connection = borrowClean("lent", tenant);
              PreparedStatement insert = connection.prepareStatement(Sessions.INSERT)) {
            String modes = chooseModes(connection);
            insert.setString(1, id);
            insert.addBatch();
            String process = processOf(connection);
            if (dice(12) == 0) {
              borrowClean("lent", tenant).close();
            }
            rest();
            if (!process.equals(processOf(connection))) {
              Meters.count(Event.CONNECTION_LENT_ON);
            }
            String state = restPinned(connection, id);
            expectSession(connection, tenant, state + modes);
            expect(1, insert.executeBatch().length);
          }
        });
  }

  private static String chooseModes(Connection connection) throws SQLException {
    switch (dice(4)) {
      case 0 -> {
        connection.setSchema("pg_catalog");
        return "pg_catalog read committed";
      }
      case 1 -> {
        connection.setTransactionIsolation(Connection.TRANSACTION_REPEATABLE_READ);
        return "public repeatable read";
      }
      default -> {
        return DEFAULT_MODES;
      }
    }
  }

  /** May rest with something that ties the handle to its session. Returns the state that stays. */
  private static String restPinned(Connection connection, String id) throws Exception {
    String state = "";
    switch (dice(10)) {
      case 0 -> {
        connection.setAutoCommit(false);
        Sessions.insert(connection, ABANDONED + id);
        String transaction = Sql.run(connection, "select pg_current_xact_id()");
        rest();
        expect(transaction, Sql.run(connection, "select pg_current_xact_id()"));
        connection.rollback();
        connection.setAutoCommit(true);
      }
      case 1 -> {
        state = leaveState(connection);
        rest();
      }
      case 2 -> {
        try (Statement statement = connection.createStatement()) {
          ResultSet rows = statement.executeQuery(THREE_ROWS);
          rest();
          expectThreeRows(rows);
        }
      }
      case 3 -> {
        Sql.run(connection, "insert into public.tickets (name) values ('" + id + "')");
        rest();
        expect(
            id,
            Sql.run(connection, "select name from public.tickets where id = (select lastval())"));
      }
      default -> {
        return state;
      }
    }
    Meters.count(Event.PINNED_HANDLE_RESTED);
    return state;
  }

  /** Takes one handle and its statements through a commit, a rollback and the time between. */
  public String runBatch(String tenant, String id) {
    Kept kept = Kept.values()[dice(Kept.values().length)];
    boolean borrowsFirst = dice(2) == 0;
    TransactionManager transactions = Sql.lookUp("java:jboss/TransactionManager");
    return answer(
        tenant,
        () -> {
          if (!borrowsFirst) {
            transactions.begin();
          }
          try (Connection connection = borrowClean(oneOf("orders", "plain", "lent"), tenant);
              PreparedStatement insert = connection.prepareStatement(Sessions.INSERT);
              Statement reader = connection.createStatement()) {
            String state = kept == Kept.STATE ? leaveState(connection) : "";
            ResultSet rows = kept == Kept.RESULT ? reader.executeQuery(THREE_ROWS) : null;
            if (borrowsFirst) {
              transactions.begin();
            }
            String process = processOf(connection);
            if (kept != Kept.OUTER_TRANSACTION) {
              write(insert, id);
            }
            transactions.commit();
            rest();

            transactions.begin();
            write(insert, ABANDONED + id);
            if (kept == Kept.OUTER_TRANSACTION) {
              writeNested(transactions, insert, id);
            }
            expectSession(connection, tenant, state + DEFAULT_MODES);
            transactions.rollback();
            rest();

            expect(true, connection.getAutoCommit());
            expectSession(connection, tenant, state + DEFAULT_MODES);
            if (rows != null) {
              expectThreeRows(rows);
              Meters.count(Event.KEPT_HANDLE_READ_ON);
            } else if (kept == Kept.STATE) {
              expect(process, processOf(connection));
              Meters.count(Event.KEPT_HANDLE_KEPT_STATE);
            } else if (!process.equals(processOf(connection))) {
              Meters.count(Event.KEPT_HANDLE_MOVED);
            }
          }
        });
  }

  private static void writeNested(
      TransactionManager transactions, PreparedStatement insert, String id) throws Exception {
    Transaction outer = transactions.suspend();
    try {
      transactions.begin();
      write(insert, id);
      transactions.commit();
      Meters.count(Event.NESTED_TRANSACTION);
    } finally {
      Transaction unfinished = transactions.suspend();
      transactions.resume(outer);
      if (unfinished != null) {
        unfinished.rollback();
      }
    }
  }

  private static void write(PreparedStatement insert, String id) throws SQLException {
    insert.setString(1, id);
    expect(1, insert.executeUpdate());
  }

  private static void expectThreeRows(ResultSet rows) throws SQLException {
    StringBuilder values = new StringBuilder();
    while (rows.next()) {
      values.append(rows.getInt(1));
    }
    expect("123", values.toString());
  }
}
