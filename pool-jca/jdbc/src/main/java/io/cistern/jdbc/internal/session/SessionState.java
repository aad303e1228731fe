package io.cistern.jdbc.internal.session;

import static java.util.Objects.requireNonNull;

import io.cistern.jdbc.internal.config.Isolation;
import io.cistern.jdbc.internal.config.JdbcSettings;
import io.cistern.jdbc.internal.dialect.Dialect;
import io.cistern.jdbc.internal.driver.Physical;
import io.cistern.jdbc.internal.sql.Effect;
import io.cistern.jdbc.internal.sql.SqlLexer;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Sets a new connection up, remembers what it then was, and brings it back to that. */
public final class SessionState {
  private final Connection raw;
  private final Dialect dialect;
  private final JdbcSettings settings;
  private final boolean autoCommit;
  private final List<String> initSql;

  /** Null if this database has no way to reset a session. */
  private final Dialect.@Nullable Reset reset;

  /** Lacks the properties that the driver cannot read. */
  private final Map<SessionProperty, @Nullable Object> original =
      new EnumMap<>(SessionProperty.class);

  SessionState(Physical physical, Dialect dialect, JdbcSettings settings) throws SQLException {
    raw = physical.connection();
    this.dialect = dialect;
    this.settings = settings;
    autoCommit = settings.defaultAutoCommit();
    initSql = SqlLexer.split(Objects.toString(settings.connectionInitSqls(), ""), dialect.syntax());
    raw.setAutoCommit(true);
    reset = dialect.prepareReset(raw);
    setUp();
    for (SessionProperty property : SessionProperty.ALL) {
      try {
        original.put(property, property.get(raw));
      } catch (SQLException | AbstractMethodError | UnsupportedOperationException e) {
        if (raw.isClosed()) {
          throw e;
        }
      }
    }
    if (physical.hasLoginTimeout()) {
      SessionProperty.NETWORK_TIMEOUT.set(raw, 0);
      original.put(SessionProperty.NETWORK_TIMEOUT, 0);
    }
    raw.setAutoCommit(autoCommit);
    raw.clearWarnings();
  }

  /**
   * Whether setting the property to the value would change nothing, on a session without changes.
   */
  public boolean isOriginal(SessionProperty property, @Nullable Object value) {
    // Setting even the current schema cuts PostgreSQL's search path down to it.
    return property != SessionProperty.SCHEMA
        && value != null
        && value.equals(original.get(property));
  }

  public boolean isReadOnly() {
    return Boolean.TRUE.equals(original.get(SessionProperty.READ_ONLY));
  }

  /** Whether undoing these changes by their setters would lose part of the pool's set-up. */
  public boolean needsResetFor(int changes) {
    return (changes & SessionProperty.SCHEMA.bit) != 0
        && dialect.hasSearchPath()
        && !initSql.isEmpty();
  }

  public boolean canReset() {
    return reset != null;
  }

  /** Whether there is nothing to do after a lease that only ran ordinary statements. */
  public boolean isSettled() throws SQLException {
    return autoCommit && raw.getAutoCommit();
  }

  /** Rolls back, undoes the changes, and if asked resets the session the database's own way. */
  public void restore(int changes, boolean fully) throws SQLException {
    // First, since leaving manual commit would commit, and so does closing on some databases.
    boolean manual = !raw.getAutoCommit();
    if (manual) {
      raw.rollback();
    } else if ((changes & (Effect.TRANSACTION | Change.EXPOSED)) != 0) {
      dialect.rollBackSqlTransaction(raw);
    }
    if (fully || changes >= Change.FIRST_PROPERTY) {
      // In a transaction, the next borrower's rollback would undo what follows.
      if (manual) {
        raw.setAutoCommit(true);
        manual = false;
      }
      if (fully) {
        resetFully(changes);
      } else {
        restoreProperties(changes);
      }
    }
    if (manual == autoCommit) {
      raw.setAutoCommit(autoCommit);
    }
  }

  private void resetFully(int changes) throws SQLException {
    if (isReadOnly() || (changes & SessionProperty.READ_ONLY.bit) != 0) {
      raw.setReadOnly(false);
    }
    requireNonNull(reset).run(raw);
    setUp();
    int known = original.keySet().stream().mapToInt(property -> property.bit).sum();
    int unknowable =
        (changes & Change.EXPOSED) != 0 ? known : isReadOnly() ? SessionProperty.READ_ONLY.bit : 0;
    // The reset has seen to the schema, and to a search path better than a setter could.
    restoreProperties(
        (changes | unknowable) & ~(dialect.hasSearchPath() ? SessionProperty.SCHEMA.bit : 0));
  }

  private void restoreProperties(int changes) throws SQLException {
    for (SessionProperty property : SessionProperty.ALL) {
      if ((changes & property.bit) == 0 || property == SessionProperty.NETWORK_TIMEOUT) {
        continue;
      }
      if (!original.containsKey(property)) {
        throw new SQLException("The driver cannot tell what " + property + " was");
      }
      Object value = original.get(property);
      if (property == SessionProperty.TYPE_MAP && Objects.equals(property.get(raw), value)) {
        continue; // MariaDB's driver refuses to set any.
      }
      boolean searchPath = property == SessionProperty.SCHEMA && dialect.hasSearchPath();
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
    for (String sql : initSql) {
      Dialect.execute(raw, sql);
    }
    Boolean readOnly = settings.defaultReadOnly();
    if (readOnly != null) {
      raw.setReadOnly(readOnly);
    }
  }

  /** Work that must end though the network has gone silent. */
  public interface Bounded {
    void run() throws SQLException;
  }

  /** Runs work under a network timeout, and leaves the connection with its original one. */
  public void within(int millis, Bounded work) throws SQLException {
    limitWaits(millis);
    work.run();
    liftLimit();
  }

  /** After a failure the limit may stay, since the connection is then replaced. */
  public void limitWaits(int millis) throws SQLException {
    SessionProperty timeout = SessionProperty.NETWORK_TIMEOUT;
    if (original.containsKey(timeout)) {
      try {
        timeout.set(raw, millis);
      } catch (SQLFeatureNotSupportedException | UnsupportedOperationException e) {
        original.remove(timeout);
      }
    }
  }

  public void liftLimit() throws SQLException {
    SessionProperty timeout = SessionProperty.NETWORK_TIMEOUT;
    if (original.containsKey(timeout)) {
      timeout.set(raw, original.get(timeout));
    }
  }
}
