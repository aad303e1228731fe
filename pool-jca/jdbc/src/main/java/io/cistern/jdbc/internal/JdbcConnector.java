package io.cistern.jdbc.internal;

import io.cistern.Endpoint;
import io.cistern.SettingsException;
import io.cistern.internal.connect.Endpoints;
import io.cistern.internal.connect.UnknownKeyException;
import io.cistern.internal.engine.Connector;
import io.cistern.jdbc.internal.config.JdbcKey;
import io.cistern.jdbc.internal.config.JdbcSettings;
import io.cistern.jdbc.internal.dialect.SqlErrors;
import io.cistern.jdbc.internal.driver.ConnectionSource;
import io.cistern.jdbc.internal.driver.Physical;
import io.cistern.jdbc.internal.session.Session;
import io.cistern.jdbc.internal.session.SessionRules;
import java.sql.SQLException;
import java.util.concurrent.Executor;

/** Opens, validates and closes sessions for the engine. */
final class JdbcConnector implements Connector<JdbcKey, Session> {
  final SessionRules rules;
  private final Endpoints endpoints;
  private final ConnectionSource source;
  private final Runnable onPoolClosed;

  JdbcConnector(
      JdbcSettings settings,
      Endpoints endpoints,
      ConnectionSource source,
      Executor workers,
      Runnable onPoolClosed) {
    this.onPoolClosed = onPoolClosed;
    rules = new SessionRules(settings, endpoints.secrets(), workers);
    this.endpoints = endpoints;
    this.source = source;
  }

  @Override
  public Session open(JdbcKey key) throws Exception {
    Endpoint endpoint = endpoints.resolve(key.tenant());
    if (key.username() != null) {
      endpoints.secrets().add(key.password());
      endpoint = new Endpoint(endpoint.url(), key.username(), key.password());
    }
    Physical physical = source.open(endpoint, key.username() != null);
    try {
      return new Session(physical, rules);
    } catch (Throwable failure) {
      try (physical) {
        throw failure;
      }
    }
  }

  @Override
  public void validate(Session session) throws SQLException {
    session.validate();
  }

  @Override
  public void close(Session session) throws SQLException {
    session.physical.close();
  }

  @Override
  public void abort(Session session) throws SQLException {
    session.abort();
  }

  @Override
  public void poolClosed() {
    onPoolClosed.run();
  }

  @Override
  public boolean isRefusal(Throwable failure) {
    return failure instanceof UnknownKeyException
        || failure instanceof SettingsException
        || (failure instanceof SQLException sql && SqlErrors.isRefusal(sql));
  }

  @Override
  public Throwable mask(Throwable failure) {
    Throwable masked = endpoints.secrets().mask(failure);
    if (masked instanceof SQLException || !(failure instanceof SQLException sql)) {
      return masked;
    }
    // Callers tell failures apart by their SQL state, so the stand-in keeps it.
    SQLException copy =
        new SQLException(
            masked.getMessage(), sql.getSQLState(), sql.getErrorCode(), masked.getCause());
    copy.setStackTrace(failure.getStackTrace());
    return copy;
  }
}
