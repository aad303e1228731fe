package io.cistern.jdbc.internal.dialect;

/**
 * SQL Server. Cistern has no reset for it, so a connection whose session may have changed is
 * replaced.
 */
final class SqlServerDialect extends Dialect {
  SqlServerDialect() {
    super("sqlserver", "microsoft sql server");
  }

  @Override
  public String xaDataSourceClassName() {
    return "com.microsoft.sqlserver.jdbc.SQLServerXADataSource";
  }

  /** Its {@code endRequest} closes the cached statements, and restores only what the pool does. */
  @Override
  public boolean marksRequests() {
    return false;
  }
}
