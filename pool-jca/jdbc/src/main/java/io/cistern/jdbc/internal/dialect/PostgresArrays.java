package io.cistern.jdbc.internal.dialect;

import java.sql.Array;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Types;
import java.util.HashSet;
import java.util.Set;

/**
 * Lets a borrower have pgjdbc's own arrays, which callers cast. An array keeps its connection for
 * two things: to look its element type up, and to make a result set.
 */
final class PostgresArrays {
  /** The names of the element types that the driver has looked up. */
  private final Set<String> knownTypes = new HashSet<>();

  private final DriverObject driver;

  PostgresArrays(DriverObject driver) {
    this.driver = driver;
  }

  boolean confine(Array array, SessionCommands.ResultGuard guard) throws SQLException {
    lookUpType(array);
    Object connection =
        driver.intercept(
            "createStatement",
            statement ->
                driver
                    .related(statement, "org.postgresql.core.BaseStatement")
                    .intercept("createDriverResultSet", rows -> guard.wrap((ResultSet) rows)));
    return DriverObject.of(array).setField("connection", connection);
  }

  /** The driver looks a type up once, and must do so while this borrower holds the connection. */
  private void lookUpType(Array array) throws SQLException {
    boolean maybeUsers =
        switch (array.getBaseType()) {
          case Types.VARCHAR, Types.OTHER, Types.STRUCT, Types.DISTINCT -> true;
          default -> false;
        };
    if (maybeUsers && knownTypes.add(array.getBaseTypeName())) {
      try {
        array.getArray();
      } catch (SQLException | RuntimeException undecodable) {
        // The server may accept text that the driver cannot read. The borrower need never ask.
        knownTypes.remove(array.getBaseTypeName());
      }
    }
  }
}
