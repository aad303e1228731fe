package io.cistern.jdbc.internal.handle;

import io.cistern.jdbc.internal.session.KeptValues;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** The metadata of a result or of parameters, which the application may keep past its statement. */
public abstract class DescriptionHandle<R> extends DependentHandle<R> {
  private final @Nullable StatementHandle statement;

  DescriptionHandle(ConnectionHandle connection, @Nullable StatementHandle statement, R raw) {
    super(connection, raw);
    this.statement = statement;
    connection.givenValues |= KeptValues.METADATA;
  }

  /** Begins a call for which the driver may use the connection. */
  final void enterLookUp() throws SQLException {
    connection.requireNotLentOn(KeptValues.METADATA);
    if (statement != null && !statement.isOpen() && connection.isOpen()) {
      connection.session.rules.keptValues.note(KeptValues.METADATA);
    }
    enter();
  }
}
