package io.cistern.jdbc.internal.handle;

import io.cistern.jdbc.internal.session.Session;
import io.cistern.jdbc.internal.session.SessionProperty;
import io.cistern.jdbc.internal.session.SqlAction;
import java.sql.PreparedStatement;
import java.sql.SQLClientInfoException;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What the layer above asks of handles. The methods are here so that no handle shows them. */
public final class Handles {
  private Handles() {}

  public static boolean isOpen(ConnectionHandle connection) {
    return connection.isOpen();
  }

  /** Throws the error that says why the handle is closed, if it is. */
  public static void requireOpen(ConnectionHandle connection) throws SQLException {
    connection.requireOpen();
  }

  public static boolean hasNothingOpen(ConnectionHandle connection) {
    return connection.isEmpty();
  }

  /**
   * Whether the application may still read a result, or a value that it has kept, from the handle.
   */
  public static boolean holdsResults(ConnectionHandle connection) {
    return connection.holdsResults()
        || (connection.session.rules.multiplexing
            && connection.session.rules.keptValues.includesAny(connection.givenValues));
  }

  /** Notes that the lease is about to end for a waiter's sake. */
  public static void lendOn(ConnectionHandle connection) {
    connection.lentOn = true;
  }

  public static boolean holdsResult(Statement statement) {
    StatementHandle handle = (StatementHandle) statement;
    return handle.isOpen() && handle.holdsResult();
  }

  /** Has a statement's result sets lead to its owner. */
  public static void own(Statement statement, StatementOwner owner) {
    ((StatementHandle) statement).owner = owner;
  }

  public static SQLException closedStatement(Session session) {
    return new SQLException(
        "The statement has been closed", session.dialect.closedStatementState());
  }

  public static SQLException notOwnTransaction() {
    return new SQLException(
        "This connection is part of a JTA transaction, which only the transaction manager may commit or roll back",
        "2D000");
  }

  /** Runs a step of {@code setClientInfo}, which may throw only its own kind of exception. */
  public static void changeClientInfo(SqlAction step) throws SQLClientInfoException {
    try {
      step.run();
    } catch (SQLException e) {
      throw e instanceof SQLClientInfoException own
          ? own
          : new SQLClientInfoException(e.getMessage(), e.getSQLState(), Map.of(), e);
    }
  }

  /** Whether a statement of an open connection was closed with its last result set. */
  public static boolean hasClosedItself(Statement statement) {
    return !((StatementHandle) statement).isOpen();
  }

  public static boolean mayReturnKeys(PreparedStatement statement) {
    return !((PreparedHandle) statement).isPlain;
  }

  /**
   * Sets a schema that the application has set before, so that no rollback undoes it if possible.
   */
  public static void restoreSchema(ConnectionHandle connection, @Nullable String schema)
      throws SQLException {
    connection.perform(
        () -> connection.session.modes.setOutsideTransaction(SessionProperty.SCHEMA, schema));
  }

  /** Takes back another handle's catalog or schema. */
  public static void restoreDefault(ConnectionHandle connection, SessionProperty property)
      throws SQLException {
    connection.perform(() -> connection.session.modes.restoreDefault(property));
  }
}
