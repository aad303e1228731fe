package io.cistern.jdbc.internal.session;

import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import org.jspecify.annotations.Nullable;

/** Puts a network timeout on the pool's own work, which must end though the network is silent. */
public final class TimeLimit {
  private final Connection raw;

  /** The connection's own timeout, or null if the pool sets none on this connection. */
  private @Nullable Integer original;

  TimeLimit(Connection raw, @Nullable Integer original) {
    this.raw = raw;
    this.original = original;
  }

  /** Runs work under the limit, and leaves the connection with its original timeout. */
  public void within(int millis, SqlAction work) throws SQLException {
    impose(millis);
    work.run();
    lift();
  }

  /** After a failure the limit may stay, since the connection is then replaced. */
  public void impose(int millis) throws SQLException {
    if (original != null) {
      try {
        SessionProperty.NETWORK_TIMEOUT.set(raw, millis);
      } catch (SQLFeatureNotSupportedException | UnsupportedOperationException e) {
        original = null;
      }
    }
  }

  public void lift() throws SQLException {
    if (original != null) {
      SessionProperty.NETWORK_TIMEOUT.set(raw, original);
    }
  }
}
