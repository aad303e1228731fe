package io.cistern.jdbc.internal.dialect;

import static java.util.Objects.requireNonNull;

import io.cistern.jdbc.internal.dialect.RoundTrips.Call;
import io.cistern.jdbc.internal.sql.Effect;
import io.cistern.jdbc.internal.sql.StoredCode;
import java.nio.ByteBuffer;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Steers a SQL Server session. Its reset is a bit on the next request, and each reply tells the
 * driver of the transaction, so neither costs a round trip.
 *
 * <p>The driver's public way to the reset is a {@code PooledConnection}, whose handle cannot be
 * unwrapped to {@code SQLServerConnection}. This class therefore calls the method behind it. With a
 * driver that lacks the method, the connection is replaced instead.
 */
final class SqlServerCommands extends SessionCommands {
  private static final String RESET = "resetPooledConnection";
  private static final String TRANSACTION = "getTransactionDescriptor";

  private static final RoundTrips COSTS =
      new RoundTrips(
          Set.of(Call.SET_ISOLATION, Call.SET_CATALOG, Call.END_WITHOUT_WORK),
          Set.of(Call.SET_AUTO_COMMIT));

  private static final String DRIVER_OPTIONS =
"""
SendTimeAsDatetime DatetimeParameterType EnablePrepareOnFirstPreparedStatementCall PrepareMethod \
ServerPreparedStatementDiscardThreshold StatementPoolingCacheSize DisableStatementPooling UseFmtOnly DelayLoadingLobs \
IgnoreOffsetOnDateTimeOffsetConversion CalcBigDecimalPrecision ServerMessageHandler UseBulkCopyForBatchInsert \
cacheBulkCopyMetadata BulkCopyForBatchInsertBatchSize BulkCopyForBatchInsertCheckConstraints \
BulkCopyForBatchInsertFireTriggers BulkCopyForBatchInsertKeepIdentity BulkCopyForBatchInsertKeepNulls \
BulkCopyForBatchInsertTableLock BulkCopyForBatchInsertAllowEncryptedValueModifications VectorTypeSupport""";

  /** The driver's physical connection, or null if the driver is not Microsoft's. */
  private final @Nullable DriverObject driver;

  private final DriverProperties driverOptions;
  private final boolean seesTransactions;
  private final int loginIsolation;
  private final boolean readOnlyAtLogin;

  SqlServerCommands(Connection fresh) throws SQLException {
    super(fresh);
    DriverObject outer =
        DriverObject.unwrap(fresh, "com.microsoft.sqlserver.jdbc.ISQLServerConnection");
    // An XA connection's handle stands before the physical connection.
    driver =
        outer != null && outer.hasHidden("getWrappedConnection")
            ? outer.hiddenPart("getWrappedConnection")
            : outer;
    driverOptions = new DriverProperties(driver, DRIVER_OPTIONS);
    seesTransactions =
        driver != null
            && driver.hasHidden(TRANSACTION)
            && driver.hasHidden("rolledBackTransaction");
    loginIsolation = fresh.getTransactionIsolation();
    readOnlyAtLogin =
        Sql.valueIfKnown(
                fresh, "SELECT CAST(DATABASEPROPERTYEX(DB_NAME(), 'Updateability') AS varchar(20))")
            .equals("READ_ONLY");
  }

  @Override
  public boolean canReset() {
    return driver != null && driver.hasHidden(RESET);
  }

  @Override
  public void reset(long state, StoredCode code) throws SQLException {
    DriverObject physical = requireNonNull(driver);
    if (physical.hasHidden("needsReconnect")
        && Boolean.TRUE.equals(physical.callHidden("needsReconnect"))) {
      throw new SQLException("A reset checks the login again, and its access token is expiring");
    }
    // After the reset, the number of a discarded statement could be that of a new one.
    if (physical.has("closeUnreferencedPreparedStatementHandles")
        && (Integer) physical.get("getDiscardedServerPreparedStatementCount") > 0) {
      physical.call("closeUnreferencedPreparedStatementHandles");
    }
    int isolation = connection.getTransactionIsolation();
    physical.callHidden(RESET);
    // The server may keep the isolation level, though the driver takes it to be reset. This request
    // also carries the reset there at once, which frees the session's locks and temporary tables.
    if (state != Effect.ROUTINE_STATE || isolation != connection.getTransactionIsolation()) {
      connection.setTransactionIsolation(loginIsolation);
    }
    // The driver sends its lockTimeout only after a login.
    if (physical.hasHidden("sqlStatementToInitialize")
        && physical.callHidden("sqlStatementToInitialize") instanceof String setUp) {
      Sql.execute(connection, setUp);
    }
  }

  @Override
  public void rememberDriverOptions() throws SQLException {
    driverOptions.remember();
  }

  @Override
  public void restoreDriverOptions() throws SQLException {
    driverOptions.restore();
  }

  /** An insert into a table without an identity column makes the last identity null. */
  @Override
  public void clearGeneratedIds() throws SQLException {
    Sql.execute(connection, "DECLARE @cistern TABLE (a int); INSERT @cistern VALUES (0)");
  }

  @Override
  public boolean wasReadOnlyAtLogin() {
    return readOnlyAtLogin;
  }

  @Override
  public void rollBackSqlTransaction() throws SQLException {
    Sql.execute(connection, "IF @@TRANCOUNT > 0 ROLLBACK TRAN");
  }

  @Override
  public boolean mayBeInTransaction() throws SQLException {
    return super.mayBeInTransaction() || hasBegunUnseen();
  }

  /** The driver ignores read-only mode and the schema, and answers its getters itself. */
  @Override
  public @Nullable RoundTrips roundTrips() {
    return seesTransactions ? COSTS : null;
  }

  /** In manual commit, even a call for metadata begins a transaction. */
  @Override
  public boolean hasBegunUnseen() throws SQLException {
    return seesTransactions && transactionId() != 0;
  }

  @Override
  public boolean knowsOfNoTransaction() throws SQLException {
    return seesTransactions && transactionId() == 0;
  }

  /** Whether an error undoes its transaction depends on XACT_ABORT and on the error, so ask. */
  @Override
  public TransactionState transactionAfter(SQLException failure, boolean wrote)
      throws SQLException {
    if (SqlErrors.isRollback(failure)) {
      return TransactionState.ROLLED_BACK;
    }
    return !wrote || canCommit() ? TransactionState.OPEN : TransactionState.ROLLED_BACK;
  }

  private boolean canCommit() throws SQLException {
    return Sql.value(connection, "SELECT CASE WHEN @@TRANCOUNT = 0 THEN 0 ELSE XACT_STATE() END")
        .equals("1");
  }

  @Override
  public @Nullable TransactionMark markTransaction() throws SQLException {
    long marked = seesTransactions ? transactionId() : 0;
    return marked == 0 ? null : failed -> endingOf(marked, failed);
  }

  private TransactionMark.Ending endingOf(long marked, boolean failed) throws SQLException {
    boolean isDoomed = failed && !canCommit();
    long now = transactionId();
    if (now == marked) {
      return isDoomed ? TransactionMark.Ending.ROLLED_BACK : TransactionMark.Ending.NONE;
    } else if (now != 0) {
      // The driver forgets how a transaction ended when the next one begins.
      return TransactionMark.Ending.UNKNOWN;
    }
    return Boolean.TRUE.equals(requireNonNull(driver).callHidden("rolledBackTransaction"))
        ? TransactionMark.Ending.ROLLED_BACK
        : TransactionMark.Ending.COMMITTED;
  }

  /** The server's number for the open transaction, or zero. */
  private long transactionId() throws SQLException {
    return ByteBuffer.wrap((byte[]) requireNonNull(requireNonNull(driver).callHidden(TRANSACTION)))
        .getLong();
  }
}
