package io.cistern.jdbc.internal.session;

import static java.util.Objects.requireNonNull;

import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import org.jspecify.annotations.Nullable;

/** What JDBC's setters can change on a connection, in the order in which it is restored. */
@SuppressWarnings({"ImmutableEnumChecker", "unchecked"})
public enum SessionProperty {
  READ_ONLY(
      Connection::isReadOnly,
      (connection, value) -> connection.setReadOnly((Boolean) requireNonNull(value))),
  ISOLATION(
      Connection::getTransactionIsolation,
      (connection, value) -> connection.setTransactionIsolation((Integer) requireNonNull(value))),
  CATALOG(Connection::getCatalog, (connection, value) -> connection.setCatalog((String) value)),
  SCHEMA(Connection::getSchema, (connection, value) -> connection.setSchema((String) value)),
  HOLDABILITY(
      Connection::getHoldability,
      (connection, value) -> connection.setHoldability((Integer) requireNonNull(value))),
  NETWORK_TIMEOUT(
      Connection::getNetworkTimeout,
      (connection, value) ->
          connection.setNetworkTimeout(Runnable::run, (Integer) requireNonNull(value))),
  TYPE_MAP(
      connection -> copy(connection.getTypeMap()),
      (connection, value) -> connection.setTypeMap(copy((Map<String, Class<?>>) value))),
  CLIENT_INFO(
      connection -> copy(connection.getClientInfo()),
      (connection, value) -> {
        // A driver's setter may only add entries, as MariaDB's does, whose getter returns the live
        // properties.
        Optional.ofNullable(connection.getClientInfo()).ifPresent(Properties::clear);
        connection.setClientInfo(copy((Properties) value));
      }),
  /** For drivers where a statement's timeout stays with the session. */
  QUERY_TIMEOUT(
      connection -> {
        try (Statement statement = connection.createStatement()) {
          return statement.getQueryTimeout();
        }
      },
      (connection, value) -> {
        try (Statement statement = connection.createStatement()) {
          statement.setQueryTimeout((Integer) requireNonNull(value));
        }
      });

  public static final List<SessionProperty> ALL = List.of(values());

  private interface Getter {
    @Nullable Object get(Connection connection) throws SQLException;
  }

  private interface Setter {
    void set(Connection connection, @Nullable Object value) throws SQLException;
  }

  @SuppressWarnings("EnumOrdinal")
  public final int bit = 1 << ordinal();

  private final Getter getter;
  private final Setter setter;

  SessionProperty(Getter getter, Setter setter) {
    this.getter = getter;
    this.setter = setter;
  }

  public @Nullable Object get(Connection connection) throws SQLException {
    return getter.get(connection);
  }

  public void set(Connection connection, @Nullable Object value) throws SQLException {
    setter.set(connection, value);
  }

  // Drivers hand out and keep their own mutable objects.

  public static Map<String, Class<?>> copy(@Nullable Map<String, Class<?>> types) {
    return types == null ? new HashMap<>() : new HashMap<>(types);
  }

  public static Properties copy(@Nullable Properties properties) {
    Properties copy = new Properties();
    if (properties != null) {
      copy.putAll(properties);
    }
    return copy;
  }
}
