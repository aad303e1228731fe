package io.cistern.jdbc.internal.dialect;

import io.cistern.jdbc.internal.sql.StoredCode;
import java.sql.Array;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import org.jspecify.annotations.Nullable;

/**
 * What the pool asks of one connection that JDBC has no call for. This class itself serves a
 * database that has no reset and cannot be asked about its transaction. Only the holder of the
 * connection uses it.
 */
public class SessionCommands {
  final Connection connection;

  SessionCommands(Connection connection) {
    this.connection = connection;
  }

  /**
   * Returns the number by which the database's own tools show this session, or null if the dialect
   * cannot tell. It is asked once, of a new connection in autocommit mode.
   */
  public @Nullable Object sessionId() throws SQLException {
    return null;
  }

  // The reset, which runs in autocommit mode.

  /** Is called once, when the pool's defaults and its own statements have set the session up. */
  public void afterSetUp() throws SQLException {}

  public boolean canReset() {
    return false;
  }

  /** Brings the session back to what it was after its login. */
  public void reset() throws SQLException {
    throw new SQLFeatureNotSupportedException("This database has no reset");
  }

  /**
   * The same, for a database whose reset depends on what there is to remove.
   *
   * @param state the effects that call for the reset
   */
  public void reset(long state, StoredCode code) throws SQLException {
    reset();
  }

  /**
   * Removes what stored code has left, and keeps the prepared statements. Returns false if that
   * takes a full {@link #reset}.
   *
   * @param hasInitSql whether the pool's own statements have set the session up
   */
  public boolean resetRoutineState(StoredCode code, boolean hasInitSql) throws SQLException {
    return false;
  }

  /** Notes the driver's own options, before a borrower gets an object that can change them. */
  public void rememberDriverOptions() throws SQLException {}

  /** Restores what {@link #rememberDriverOptions} has noted, or throws. */
  public void restoreDriverOptions() throws SQLException {}

  public void forgetPlans() throws SQLException {}

  /** Makes the session forget the ids that it has generated. It may run inside a transaction. */
  public void clearGeneratedIds() throws SQLException {}

  /** Whether nothing is known to make the session forget the ids that it has generated. */
  public boolean keepsGeneratedIds() {
    return false;
  }

  /** Makes the session forget the row counts and the warnings of its last statement. */
  public void clearDiagnostics() throws SQLException {}

  /** Whether the driver keeps sessions on several servers behind this one connection. */
  public boolean hasSeveralSessions() {
    return false;
  }

  /** Whether a network timeout that has been set can be lifted again on every socket. */
  public boolean canLiftTimeouts() {
    return true;
  }

  /**
   * Whether the driver passes the values of a callable statement through the session's variables.
   */
  public boolean callsThroughVariables() {
    return false;
  }

  /** Whether the server may have given the session temporary tables at its login. */
  public boolean hasTemporaryTablesOfLogin() {
    return false;
  }

  /** Whether the server took no writes when this connection was opened. */
  public boolean wasReadOnlyAtLogin() {
    return false;
  }

  /** Wraps a result set of the driver's, or throws if the lease has ended. */
  public interface ResultGuard {
    ResultSet wrap(ResultSet rows) throws SQLException;
  }

  /**
   * Keeps an array from leading to the connection, and readable once that is another borrower's.
   * Returns false if the array may go on using the connection.
   */
  public boolean confine(Array array, ResultGuard guard) throws SQLException {
    return false;
  }

  // Saving round trips.

  /**
   * Returns what the driver's calls cost, or null if each call must reach the driver when the
   * application makes it. The pool may then hold setters back until a statement, and leave their
   * values on an idle connection.
   */
  public @Nullable RoundTrips roundTrips() {
    return null;
  }

  /**
   * Whether a call that is no statement, such as binding a large object, has begun a transaction.
   */
  public boolean hasBegunUnseen() throws SQLException {
    return false;
  }

  /** Whether the server refuses writes in the open transaction. It may ask the server. */
  public boolean enforcesReadOnly() throws SQLException {
    return false;
  }

  // Transactions.

  /** Is called when a read-only connection's XA branch has started. */
  public void startedReadOnlyBranch() throws SQLException {}

  /** Returns the session's whole search path, on a database that has one. */
  public @Nullable String searchPath() throws SQLException {
    return null;
  }

  /** Sets a path that {@link #searchPath} has returned. */
  public void setSearchPath(String path) throws SQLException {}

  /** Returns the connection that sets savepoints in an XA branch, and rolls back to them. */
  public Connection forSavepointsInBranch() throws SQLException {
    return connection;
  }

  /**
   * Whether the driver would now leave a commit or a rollback out, though the statements since the
   * last may hold locks.
   */
  public boolean skipsEnd() throws SQLException {
    return false;
  }

  /** Has the next transaction take the session's modes, and not those of an earlier transaction. */
  public void forgetTransactionModes() throws SQLException {}

  /** Ends a transaction that SQL may have begun while the driver is in autocommit mode. */
  public void rollBackSqlTransaction() throws SQLException {
    // Manual commit is the one way that every driver has to send a rollback.
    connection.setAutoCommit(false);
    connection.rollback();
    connection.setAutoCommit(true);
  }

  /** Whether a transaction may be open, by what the driver knows without asking the server. */
  public boolean mayBeInTransaction() throws SQLException {
    return !connection.getAutoCommit();
  }

  /** Whether the driver's last reply has said that no transaction is open. */
  public boolean knowsOfNoTransaction() throws SQLException {
    return false;
  }

  /** Returns a number that grows with each reply from the server, or -1 if there is none. */
  public long traffic() throws SQLException {
    return -1;
  }

  /** Whether the driver names this failure as the one that has aborted the open transaction. */
  public boolean isAbortedBy(SQLException failure) throws SQLException {
    return false;
  }

  /** Whether the transaction refuses all work until a rollback. It may ask the server. */
  public boolean isTransactionAborted() throws SQLException {
    return false;
  }

  /**
   * Tells what a failure has done to the transaction. It may ask the server.
   *
   * @param wrote whether the transaction had written before. If not, a wrong answer loses nothing
   */
  public TransactionState transactionAfter(SQLException failure, boolean wrote)
      throws SQLException {
    return SqlErrors.isRollback(failure) ? TransactionState.ROLLED_BACK : TransactionState.OPEN;
  }

  /** Whether the transaction has uncommitted writes, given that a statement may have made some. */
  public boolean confirmsUncommittedWrites() throws SQLException {
    return true;
  }

  /** Marks the transaction before SQL that may end it unseen. Returns null if no SQL can. */
  public @Nullable TransactionMark markTransaction() throws SQLException {
    return null;
  }
}
