package io.cistern.jdbc.internal.driver;

import static io.cistern.internal.text.Log.LOG;

import java.lang.System.Logger.Level;
import java.nio.charset.StandardCharsets;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Keeps in-memory databases alive while the pool replaces its connections, by holding one more
 * connection to each. That connection is never lent, and does not count against the cap. Any thread
 * may use this class.
 */
final class InMemoryDatabases implements AutoCloseable {
  /** Opens one more connection to the database. */
  interface Opener {
    Physical open() throws SQLException;
  }

  private final String poolsName = "cistern-" + UUID.randomUUID();

  // The monitor guards both. Opening such a database waits for no network.
  private final Map<String, Physical> byUrl = new HashMap<>();
  private boolean closed;

  /** Returns the name for a tenant's database, if the URL gives it none. */
  String nameFor(@Nullable String tenant) {
    return tenant == null
        ? poolsName
        : poolsName + "-" + UUID.nameUUIDFromBytes(tenant.getBytes(StandardCharsets.UTF_8));
  }

  synchronized void keep(String url, Opener opener) throws SQLException {
    if (!closed && !byUrl.containsKey(url)) {
      byUrl.put(url, opener.open());
    }
  }

  @Override
  public synchronized void close() {
    closed = true;
    for (Physical connection : byUrl.values()) {
      try {
        connection.close();
      } catch (SQLException e) {
        LOG.log(Level.DEBUG, "An in-memory database could not be closed: " + e.getSQLState());
      }
    }
    byUrl.clear();
  }
}
