package io.cistern.jdbc.internal.dialect;

import static java.util.Objects.requireNonNull;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Steers a Db2 session. The driver can reuse a connection with its state or without. IBM says
 * little of the call that does so without, so each connection's first reset has to prove itself.
 */
final class Db2Commands extends ComparingCommands {
  private static final String RESET = "resetDB2Connection";

  private static final String REGISTERS =
      "SELECT 'SCHEMA', CURRENT SCHEMA FROM sysibm.sysdummy1"
          + " UNION ALL SELECT 'PATH', CURRENT PATH FROM sysibm.sysdummy1"
          + " UNION ALL SELECT 'USER', SESSION_USER FROM sysibm.sysdummy1";

  private static final String DRIVER_OPTIONS =
      "MaxRowsetSize DBConcurrentAccessResolution DBStatementConcentrator DBProgressiveStreaming"
          + " SavePointUniqueOption";

  /** The application must roll back, since the server already has. Class 40 has the others. */
  private static final Set<Integer> ROLLBACK_CODES = Set.of(-918, -4497);

  /** The driver's connection, or null if the driver is not IBM's. */
  private final @Nullable DriverObject driver;

  /** Empty if the server does not show them. */
  private final Map<String, String> atLogin;

  private final boolean canReset;
  private boolean hasProvedReset;

  Db2Commands(Connection fresh) throws SQLException {
    this(fresh, DriverObject.unwrap(fresh, "com.ibm.db2.jcc.DB2Connection"));
  }

  private Db2Commands(Connection fresh, @Nullable DriverObject driver) throws SQLException {
    super(
        fresh,
        new DriverProperties(driver, DRIVER_OPTIONS),
        ROLLBACK_CODES,
        "SELECT value FROM sysibmadm.dbcfg WHERE name = 'hadr_db_role'",
        "STANDBY");
    this.driver = driver;
    atLogin = Sql.pairsIfKnown(fresh, REGISTERS);
    canReset = driver != null && driver.has(RESET) && !atLogin.isEmpty();
  }

  @Override
  public boolean canReset() {
    return canReset;
  }

  @Override
  public void reset() throws SQLException {
    if (!hasProvedReset) {
      Sql.execute(connection, "SET CURRENT PATH = CISTERN_RESET");
    }
    requireNonNull(driver).call(RESET);
    // The driver goes back to its own defaults, which its properties can change.
    connection.setAutoCommit(true);
    if (!Sql.pairs(connection, REGISTERS).equals(atLogin)) {
      throw new SQLException("The driver's reset has not restored the session's registers");
    }
    hasProvedReset = true;
  }
}
