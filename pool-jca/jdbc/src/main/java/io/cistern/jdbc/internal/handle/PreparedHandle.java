package io.cistern.jdbc.internal.handle;

import io.cistern.codegen.Forwarding;
import io.cistern.jdbc.internal.session.StatementCache;
import java.sql.ParameterMetaData;
import java.sql.PreparedStatement;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Statement;
import org.jspecify.annotations.Nullable;

/**
 * A borrower's prepared statement, which may come from its connection's cache and go back there.
 */
@Forwarding
public abstract class PreparedHandle extends StatementHandle implements PreparedStatement {
  /** Whether it was prepared from its SQL alone, and so returns no generated keys. */
  boolean isPlain;

  private final PreparedStatement prepared;
  private final StatementCache.@Nullable Entry cached;

  PreparedHandle(
      ConnectionHandle connection,
      PreparedStatement prepared,
      String sql,
      int effects,
      StatementCache.@Nullable Entry cached) {
    super(connection, prepared);
    this.prepared = prepared;
    this.sql = sql;
    this.effects = effects;
    this.cached = cached;
  }

  @Override
  final Statement unexecuted() throws SQLException {
    StatementCache.Entry entry = cached;
    return entry == null ? prepared : connection.call(() -> entry.twin(connection.preparing()));
  }

  @Override
  final void dispose() throws SQLException {
    if (cached == null) {
      prepared.close();
      return;
    } else if (spoiled) {
      cached.close();
      return;
    }
    if (result != null) {
      result.release();
    }
    cached.giveBack(tuned);
  }

  @Forwarding.To(
      value = "execute|executeQuery|executeUpdate|executeLargeUpdate",
      enter = "enter",
      exit = "exitRunning",
      after = "ran")
  final PreparedStatement runningPrepared() throws SQLException {
    willRun(sql, effects);
    return prepared;
  }

  /** These ask the server. */
  @Forwarding.To(value = "getMetaData|getParameterMetaData|setN?[BC]lob", enter = "enter")
  final PreparedStatement describing() throws SQLException {
    PreparedStatement statement = openPrepared();
    connection.working();
    return statement;
  }

  /** The value may be a large object, which the driver writes at once. */
  @Forwarding.To("setObject")
  final PreparedStatement binding() throws SQLException {
    PreparedStatement statement = openPrepared();
    connection.session.beforeCall(false);
    return statement;
  }

  @Forwarding.To
  final PreparedStatement openPrepared() throws SQLException {
    if (cached != null) {
      connection.noteThread(); // The statement goes on to the next borrower.
    }
    requireOpen();
    return prepared;
  }

  @Forwarding.Result
  final @Nullable ResultSetMetaData wrap(@Nullable ResultSetMetaData columns) {
    return columns == null ? null : ColumnsHandle.of(connection, this, columns);
  }

  @Forwarding.Result
  final ParameterMetaData wrap(ParameterMetaData parameters) {
    return new ForwardingParametersHandle(connection, this, parameters);
  }
}
