package io.cistern.jdbc.internal;

import java.io.PrintWriter;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/**
 * The parts of {@link DataSource} that a pool has no use for: it logs, and waits, by its settings.
 */
public interface PlainDataSource extends DataSource {
  @Override
  default @Nullable PrintWriter getLogWriter() {
    return null;
  }

  @Override
  default void setLogWriter(@Nullable PrintWriter out) {}

  @Override
  default int getLoginTimeout() {
    return 0;
  }

  @Override
  default void setLoginTimeout(int seconds) {}

  @Override
  default java.util.logging.Logger getParentLogger() throws SQLFeatureNotSupportedException {
    throw new SQLFeatureNotSupportedException("Cistern logs through System.Logger");
  }

  @Override
  default boolean isWrapperFor(@Nullable Class<?> type) {
    return type != null && type.isInstance(this);
  }

  @Override
  default <T> T unwrap(@Nullable Class<T> type) throws SQLException {
    return cast(this, type);
  }

  /** Unwraps a data source that wraps no other. */
  static <T> T cast(DataSource source, @Nullable Class<T> type) throws SQLException {
    if (type == null) {
      throw new SQLException("unwrap needs a type, but was given null");
    }
    if (!type.isInstance(source)) {
      throw new SQLException("This data source is no " + type.getName());
    }
    return type.cast(source);
  }
}
