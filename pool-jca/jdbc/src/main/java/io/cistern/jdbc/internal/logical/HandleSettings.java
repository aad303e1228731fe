package io.cistern.jdbc.internal.logical;

import io.cistern.jdbc.internal.session.SessionProperty;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.EnumMap;
import java.util.Map;
import java.util.Properties;
import org.jspecify.annotations.Nullable;

/** What the application has set on a logical handle, to be set again on its next connection. */
final class HandleSettings {
  private final Map<SessionProperty, @Nullable Object> values =
      new EnumMap<>(SessionProperty.class);

  /** Null while the handle has the pool's default. */
  @Nullable Boolean autoCommit;

  /** Rises with each change, so that a binding that has missed one can be told. */
  int version;

  /** Notes a setting that the handle's current binding, if any, has just been given. */
  void put(SessionProperty property, @Nullable Object value, @Nullable Binding current) {
    values.put(property, value);
    version++;
    if (current != null) {
      current.settingsVersion = version;
    }
  }

  @Nullable Object get(SessionProperty property) {
    return values.get(property);
  }

  boolean has(SessionProperty property) {
    return values.containsKey(property);
  }

  boolean hasNames() {
    return has(SessionProperty.CATALOG) || has(SessionProperty.SCHEMA);
  }

  boolean isReadOnly() {
    return Boolean.TRUE.equals(values.get(SessionProperty.READ_ONLY));
  }

  /**
   * Sets what stays with a session from one transaction to the next, except its {@link Namespace}.
   */
  void applyProperties(Binding binding) throws SQLException {
    Connection connection = binding.handle;
    for (Map.Entry<SessionProperty, @Nullable Object> entry : values.entrySet()) {
      SessionProperty property = entry.getKey();
      if (property == SessionProperty.CLIENT_INFO) {
        connection.setClientInfo(SessionProperty.copy((Properties) entry.getValue()));
      } else if (property != SessionProperty.READ_ONLY
          && property != SessionProperty.ISOLATION
          && !Namespace.PROPERTIES.contains(property)) {
        property.set(connection, entry.getValue());
      }
    }
  }

  /**
   * Sets the modes of the next transaction. A JTA transaction is not made read-only here, since its
   * other handles may write.
   */
  void applyModes(Binding binding) throws SQLException {
    boolean inJta = binding.isInTransaction();
    if (!inJta && binding.session.control.hasBegun()) {
      return; // The handle's own transaction is open, and has had the modes.
    }
    if (values.get(SessionProperty.ISOLATION) instanceof Integer level) {
      setIsolation(binding, level);
    }
    if (!inJta && values.get(SessionProperty.READ_ONLY) instanceof Boolean readOnly) {
      binding.handle.setReadOnly(readOnly);
    }
    if (!inJta && autoCommit != null) {
      binding.handle.setAutoCommit(autoCommit);
    }
  }

  /** A JTA transaction that has begun keeps its level, which also serves any lower one. */
  static void setIsolation(Binding binding, int level) throws SQLException {
    if (!binding.isInTransaction() || !binding.session.control.hasBegun()) {
      binding.handle.setTransactionIsolation(level);
    } else if (level > binding.handle.getTransactionIsolation()) {
      throw new SQLException(
          "The isolation level cannot rise after the JTA transaction's first statement. Set it before that, or set defaultTransactionIsolation",
          "25001");
    }
  }
}
