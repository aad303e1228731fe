package io.cistern.jdbc.internal.session;

import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * One connection's idle prepared statements, least recently used out first. A statement that is in
 * use is not in it, so two users of one SQL text never share one. Statements may be closed from any
 * thread, so the map is guarded by the monitor, which is never held during I/O.
 */
public final class StatementCache {
  /** All that decides what a prepared statement means. */
  public record Key(String sql, Object variant, @Nullable Object catalog, @Nullable Object schema) {
    @Override
    public boolean equals(@Nullable Object other) {
      return other instanceof Key key
          && sql.equals(key.sql)
          && variant.equals(key.variant)
          && Objects.equals(catalog, key.catalog)
          && Objects.equals(schema, key.schema);
    }

    @Override
    public int hashCode() {
      return sql.hashCode() + 31 * Objects.hashCode(schema);
    }
  }

  private final int capacity;
  private final Map<Key, Entry> idle = new LinkedHashMap<>();

  StatementCache(int capacity) {
    this.capacity = capacity;
  }

  /**
   * Returns null if there is no such statement, or if the driver has closed it at the end of a
   * request.
   */
  public @Nullable Entry take(Key key) throws SQLException {
    Entry entry;
    synchronized (this) {
      entry = idle.remove(key);
    }
    return entry == null || entry.statement.isClosed() ? null : entry;
  }

  public Entry newEntry(Key key, PreparedStatement statement) throws SQLException {
    try {
      return new Entry(key, statement);
    } catch (SQLException e) {
      statement.close();
      throw e;
    }
  }

  public void clear() throws SQLException {
    for (Entry entry = takeOldest(); entry != null; entry = takeOldest()) {
      entry.statement.close();
    }
  }

  private synchronized @Nullable Entry takeOldest() {
    return idle.isEmpty() ? null : idle.remove(idle.keySet().iterator().next());
  }

  /** Keeps an entry, and returns the entry that has to be closed to make room, if any. */
  private synchronized @Nullable Entry put(Entry entry) {
    Entry twin = idle.put(entry.key, entry);
    return twin == null && idle.size() > capacity ? takeOldest() : twin;
  }

  /** A statement, and the options that it had when it was new. */
  public final class Entry {
    private final Key key;
    private final PreparedStatement statement;
    private final int fetchSize;
    private final int maxRows;
    private final int queryTimeout;

    private Entry(Key key, PreparedStatement statement) throws SQLException {
      this.key = key;
      this.statement = statement;
      fetchSize = statement.getFetchSize();
      maxRows = statement.getMaxRows();
      queryTimeout = statement.getQueryTimeout();
    }

    public PreparedStatement statement() {
      return statement;
    }

    /** Makes the statement as new, and keeps it. */
    public void giveBack(boolean tuned) throws SQLException {
      Entry surplus = this;
      try {
        statement.clearParameters();
        statement.clearBatch();
        statement.clearWarnings();
        if (tuned) {
          statement.setMaxRows(maxRows);
          statement.setFetchSize(fetchSize);
          statement.setQueryTimeout(queryTimeout);
        }
        surplus = put(this);
      } finally {
        if (surplus != null) {
          surplus.statement.close();
        }
      }
    }
  }
}
