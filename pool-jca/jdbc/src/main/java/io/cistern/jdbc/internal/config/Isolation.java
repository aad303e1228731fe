package io.cistern.jdbc.internal.config;

import io.cistern.internal.settings.HasAliases;
import java.sql.Connection;

/** A transaction isolation level, under any of the names that pools give it. */
public enum Isolation implements HasAliases {
  NONE(Connection.TRANSACTION_NONE),
  READ_UNCOMMITTED(Connection.TRANSACTION_READ_UNCOMMITTED),
  READ_COMMITTED(Connection.TRANSACTION_READ_COMMITTED),
  REPEATABLE_READ(Connection.TRANSACTION_REPEATABLE_READ),
  SERIALIZABLE(Connection.TRANSACTION_SERIALIZABLE),
  /** SQL Server's. */
  SQL_SERVER_SNAPSHOT_ISOLATION_LEVEL(4096),
  DRIVER_DEFAULT(-1);

  public final int level;

  Isolation(int level) {
    this.level = level;
  }

  @Override
  public boolean hasAlias(String text) {
    return text.equals(Integer.toString(level))
        || text.replace(' ', '_').matches("(?i)(TRANSACTION_)?" + name());
  }
}
