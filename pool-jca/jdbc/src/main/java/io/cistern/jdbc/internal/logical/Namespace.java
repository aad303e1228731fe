package io.cistern.jdbc.internal.logical;

import io.cistern.jdbc.internal.handle.Handles;
import io.cistern.jdbc.internal.session.SessionProperty;
import java.sql.SQLException;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The catalog and the schema that a binding has been given, so that each handle that shares the
 * binding works in its own. Only a handle that uses the session uses this class.
 *
 * <p>A handle's name is the one that was set on it, or else the one that was set in the transaction
 * that borrowed it, or else the pool's default.
 */
final class Namespace {
  static final List<SessionProperty> PROPERTIES =
      List.of(SessionProperty.CATALOG, SessionProperty.SCHEMA);

  private enum Marker {
    DEFAULT,
    UNKNOWN
  }

  private final Binding binding;

  /** Lacks the properties that have never been set on the binding. */
  private final Map<SessionProperty, @Nullable Object> given = new EnumMap<>(SessionProperty.class);

  /** Whether the pool has changed a name within a transaction, where a savepoint can undo that. */
  private boolean switchedInTransaction;

  private int seenSavepointRollbacks;

  Namespace(Binding binding) {
    this.binding = binding;
  }

  /** Notes a name that the application has just set. */
  void put(SessionProperty property, @Nullable Object name) {
    given.put(property, name);
  }

  /** Notes that a rollback may have undone the schema. */
  void rolledBack() {
    if (given.containsKey(SessionProperty.SCHEMA)) {
      given.put(SessionProperty.SCHEMA, Marker.UNKNOWN);
    }
  }

  /** Gives the session the handle's names. */
  void switchTo(BindingChooser owner) throws SQLException {
    int rollbacks = binding.session.transaction.savepointRollbacks();
    if (switchedInTransaction && rollbacks != seenSavepointRollbacks) {
      rolledBack();
    }
    seenSavepointRollbacks = rollbacks;
    for (SessionProperty property : PROPERTIES) {
      Object wanted = wantedBy(owner, property);
      // An aborted transaction takes only a rollback, which a failing setter must not prevent.
      if (!Objects.equals(wanted, given.getOrDefault(property, Marker.DEFAULT))
          && !binding.session.transaction.isAborted()) {
        given.put(property, Marker.UNKNOWN);
        send(property, wanted);
        given.put(property, wanted);
        switchedInTransaction |= binding.isInTransaction() && binding.session.control.hasBegun();
      }
    }
  }

  private static @Nullable Object wantedBy(BindingChooser owner, SessionProperty property) {
    if (owner.settings != null && owner.settings.has(property)) {
      return owner.settings.get(property);
    }
    return owner.madeIn == null
        ? Marker.DEFAULT
        : owner.madeIn.names.getOrDefault(property, Marker.DEFAULT);
  }

  private void send(SessionProperty property, @Nullable Object name) throws SQLException {
    if (name == Marker.DEFAULT) {
      Handles.restoreDefault(binding.handle, property);
    } else if (property == SessionProperty.SCHEMA) {
      Handles.restoreSchema(binding.handle, (String) name);
    } else {
      property.set(binding.handle, name);
    }
  }
}
