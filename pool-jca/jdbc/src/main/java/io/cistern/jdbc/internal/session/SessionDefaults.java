package io.cistern.jdbc.internal.session;

import io.cistern.jdbc.internal.config.Isolation;
import io.cistern.jdbc.internal.config.JdbcSettings;
import io.cistern.jdbc.internal.dialect.Dialect;
import io.cistern.jdbc.internal.driver.Physical;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Applies the pool's defaults to a connection in autocommit mode, and remembers its properties. */
final class SessionDefaults {
  private final Connection raw;
  private final Dialect dialect;
  private final JdbcSettings settings;
  private final boolean autoCommit;
  private final InitSql initSql;

  /** Lacks the properties that the driver cannot read. */
  private final Map<SessionProperty, @Nullable Object> original =
      new EnumMap<>(SessionProperty.class);

  SessionDefaults(Physical physical, Dialect dialect, JdbcSettings settings, InitSql initSql)
      throws SQLException {
    raw = physical.connection();
    this.dialect = dialect;
    this.settings = settings;
    autoCommit = settings.defaultAutoCommit();
    this.initSql = initSql;
    setUp();
    for (SessionProperty property : SessionProperty.ALL) {
      try {
        // A search path is restored from the settings, so asking for it would waste a round trip.
        original.put(property, isSearchPath(property) ? null : property.get(raw));
      } catch (SQLException | AbstractMethodError | UnsupportedOperationException e) {
        if (raw.isClosed()) {
          throw e;
        }
      }
    }
    if (physical.options().hasLoginTimeout()) {
      SessionProperty.NETWORK_TIMEOUT.set(raw, 0);
      original.put(SessionProperty.NETWORK_TIMEOUT, 0);
    }
  }

  @Nullable Integer networkTimeout() {
    return (Integer) original.get(SessionProperty.NETWORK_TIMEOUT);
  }

  boolean autoCommit() {
    return autoCommit;
  }

  boolean hasInitSql() {
    return !initSql.isEmpty();
  }

  /**
   * Whether setting the property to the value would change nothing, on a session without changes.
   */
  boolean isOriginal(SessionProperty property, @Nullable Object value) {
    // Setting even the current schema cuts PostgreSQL's search path down to it.
    return property != SessionProperty.SCHEMA
        && value != null
        && value.equals(original.get(property));
  }

  boolean isSearchPath(SessionProperty property) {
    return property == SessionProperty.SCHEMA && dialect.hasSearchPath();
  }

  /** Whether the driver could read the property. */
  boolean knows(SessionProperty property) {
    return original.containsKey(property);
  }

  @Nullable Object valueOf(SessionProperty property) {
    return original.get(property);
  }

  boolean isReadOnly() {
    return Boolean.TRUE.equals(original.get(SessionProperty.READ_ONLY));
  }

  /** Whether restoring these properties by their setters would lose part of the pool's set-up. */
  boolean needsResetFor(int properties) {
    return (properties & SessionProperty.SCHEMA.bit) != 0
        && dialect.hasSearchPath()
        && !initSql.isEmpty();
  }

  /** Whether the session's mode and properties are the ones that each borrower should find. */
  boolean areInForce() throws SQLException {
    for (SessionProperty property :
        List.of(
            SessionProperty.READ_ONLY,
            SessionProperty.ISOLATION,
            SessionProperty.CATALOG,
            SessionProperty.SCHEMA)) {
      if (original.containsKey(property)
          && !isSearchPath(property)
          && !Objects.equals(original.get(property), property.get(raw))) {
        return false;
      }
    }
    return raw.getAutoCommit() == autoCommit;
  }

  /** Whether there is nothing to do after a lease that only ran ordinary statements. */
  boolean isSettled() throws SQLException {
    return autoCommit && raw.getAutoCommit();
  }

  /**
   * Sets the session up again after the database's reset.
   *
   * @param properties the bits of the properties that a borrower may have changed
   */
  void applyAfterReset(int properties) throws SQLException {
    setUp();
    int toRestore = properties | (isReadOnly() ? SessionProperty.READ_ONLY.bit : 0);
    // The reset has seen to the schema, and to a search path better than a setter could.
    restore(toRestore & ~(dialect.hasSearchPath() ? SessionProperty.SCHEMA.bit : 0));
  }

  /** The bits of all the properties that can be restored. */
  int readableProperties() {
    return original.keySet().stream().mapToInt(property -> property.bit).sum();
  }

  /** Restores properties by their setters. Lifting the pool's time limit restores the timeout. */
  void restore(int properties) throws SQLException {
    for (SessionProperty property : SessionProperty.ALL) {
      if ((properties & property.bit) == 0 || property == SessionProperty.NETWORK_TIMEOUT) {
        continue;
      }
      if (!original.containsKey(property)) {
        throw new SQLException("The driver cannot tell what " + property + " was");
      }
      Object value = original.get(property);
      if (property == SessionProperty.TYPE_MAP && Objects.equals(property.get(raw), value)) {
        continue; // MariaDB's driver refuses to set any.
      }
      boolean searchPath = isSearchPath(property);
      property.set(raw, searchPath ? settings.defaultSchema() : value);
      // Drivers may ignore a request to go back to nothing.
      boolean doubtful = !searchPath && (value == null || property == SessionProperty.CLIENT_INFO);
      if (doubtful && !Objects.equals(property.get(raw), value)) {
        throw new SQLException("The driver cannot restore " + property);
      }
    }
  }

  private void setUp() throws SQLException {
    if (settings.defaultCatalog() != null) {
      raw.setCatalog(settings.defaultCatalog());
    }
    if (settings.defaultSchema() != null) {
      raw.setSchema(settings.defaultSchema());
    }
    Isolation isolation = settings.defaultTransactionIsolation();
    if (isolation != Isolation.DRIVER_DEFAULT) {
      raw.setTransactionIsolation(isolation.level);
    }
    initSql.run(raw);
    Boolean readOnly = settings.defaultReadOnly();
    if (readOnly != null) {
      raw.setReadOnly(readOnly);
    }
  }
}
