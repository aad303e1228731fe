package io.cistern.jdbc.internal.session;

import java.sql.Connection;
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

  /** Prepares one statement on a driver's connection. */
  public interface Preparer {
    PreparedStatement prepare(Connection raw) throws SQLException;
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

  public Entry newEntry(Key key, Preparer preparer, Connection raw) throws SQLException {
    PreparedStatement statement = preparer.prepare(raw);
    try {
      return new Entry(key, preparer, statement);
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
    private final Preparer preparer;
    private final PreparedStatement statement;
    private final int fetchSize;
    private final int maxRows;
    private final int queryTimeout;

    /** Null unless the present user has asked for results before the first execution. */
    private @Nullable PreparedStatement twin;

    private Entry(Key key, Preparer preparer, PreparedStatement statement) throws SQLException {
      this.key = key;
      this.preparer = preparer;
      this.statement = statement;
      fetchSize = statement.getFetchSize();
      maxRows = statement.getMaxRows();
      queryTimeout = statement.getQueryTimeout();
    }

    public PreparedStatement statement() {
      return statement;
    }

    /** Returns the same statement without an earlier user's results, which JDBC cannot clear. */
    public PreparedStatement twin(Connection raw) throws SQLException {
      if (twin == null) {
        twin = preparer.prepare(raw);
      }
      return twin;
    }

    /** Closes a statement that cannot be given back. */
    public void close() throws SQLException {
      try (statement) {
        closeTwin();
      }
    }

    private void closeTwin() throws SQLException {
      PreparedStatement unwanted = twin;
      if (unwanted != null) {
        twin = null;
        unwanted.close();
      }
    }

    /** Makes the statement as new, and keeps it. */
    public void giveBack(boolean tuned) throws SQLException {
      Entry surplus = this;
      try {
        closeTwin();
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
