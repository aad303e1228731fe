package io.cistern.jdbc.internal;

import io.cistern.Endpoint;
import io.cistern.SettingsException;
import io.cistern.internal.connect.Endpoints;
import io.cistern.internal.connect.UnknownKeyException;
import io.cistern.internal.engine.Connector;
import io.cistern.internal.settings.PoolSettings;
import io.cistern.jdbc.internal.config.JdbcKey;
import io.cistern.jdbc.internal.config.JdbcSettings;
import io.cistern.jdbc.internal.dialect.Dialect;
import io.cistern.jdbc.internal.driver.ConnectionSource;
import io.cistern.jdbc.internal.driver.Physical;
import io.cistern.jdbc.internal.session.Session;
import io.cistern.jdbc.internal.session.SessionAborter;
import io.cistern.jdbc.internal.session.SessionRules;
import io.cistern.jdbc.internal.session.SessionValidator;
import java.sql.SQLException;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;

/** Opens, validates and closes sessions for the engine. */
final class JdbcConnector implements Connector<JdbcKey, Session> {
  final SessionRules rules;
  private final Endpoints endpoints;
  private final ConnectionSource source;
  private final Runnable onPoolClosed;

  /** The dialects of the databases that the pool has tried. Its tenants may have several. */
  private final Set<Dialect> dialects = ConcurrentHashMap.newKeySet();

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
      endpoint = new Endpoint(endpoint.url(), key.username(), key.password());
      endpoints.secrets().addAllOf(endpoint);
    }
    dialects.add(source.dialectOf(endpoint.url()));
    Physical physical = source.open(endpoint, key.tenant(), key.username() != null);
    dialects.add(physical.dialect());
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
    SessionValidator.validate(session);
  }

  @Override
  public void close(Session session) throws SQLException {
    session.physical.close();
  }

  @Override
  public void abort(Session session) throws SQLException {
    SessionAborter.abort(session);
  }

  @Override
  public void poolClosed() {
    onPoolClosed.run();
  }

  @Override
  public boolean isRefusal(Throwable failure) {
    return failure instanceof UnknownKeyException
        || failure instanceof SettingsException
        || (failure instanceof SQLException sql
            && dialects.stream().anyMatch(dialect -> dialect.isRefusal(sql))
            && !isServerFull(sql));
  }

  @Override
  public boolean isServerFull(Throwable failure) {
    return failure instanceof SQLException sql
        && dialects.stream().anyMatch(dialect -> dialect.isServerFull(sql));
  }

  @Override
  public void reconfigure(PoolSettings settings) {
    rules.reconfigure(settings);
    source.reconfigure(settings);
  }

  @Override
  public Throwable mask(Throwable failure) {
    Throwable masked = endpoints.secrets().mask(failure);
    if (masked instanceof SQLException || !(failure instanceof SQLException sql)) {
      return masked;
    }
    // Callers tell failures apart by their SQL state, so the masked copy keeps the state.
    SQLException copy =
        new SQLException(
            masked.getMessage(), sql.getSQLState(), sql.getErrorCode(), masked.getCause());
    copy.setStackTrace(failure.getStackTrace());
    return copy;
  }
}
