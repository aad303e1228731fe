package io.cistern.jdbc.internal;

import io.cistern.internal.connect.Endpoints;
import io.cistern.internal.connect.UnknownKeyException;
import io.cistern.internal.engine.Activity;
import io.cistern.internal.engine.Connector;
import io.cistern.internal.settings.PoolSettings;
import io.cistern.jdbc.internal.budget.SharedBudget;
import io.cistern.jdbc.internal.config.JdbcKey;
import io.cistern.jdbc.internal.config.JdbcSettings;
import io.cistern.jdbc.internal.driver.ConnectionSource;
import io.cistern.jdbc.internal.driver.Physical;
import io.cistern.jdbc.internal.failover.Topology;
import io.cistern.jdbc.internal.session.Session;
import io.cistern.jdbc.internal.session.SessionAborter;
import io.cistern.jdbc.internal.session.SessionRules;
import io.cistern.jdbc.internal.session.SessionValidator;
import io.cistern.jdbc.internal.sql.SqlRedactor;
import java.sql.SQLException;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** Opens, validates and closes sessions for the engine. */
final class JdbcConnector implements Connector<JdbcKey, Session> {
  final SessionRules rules;
  private final Endpoints endpoints;
  private final ConnectionSource source;
  private final Topology topology;
  private final @Nullable SharedBudget budget;
  private final Runnable onPoolClosed;
  private final boolean hasOwnLogin;

  JdbcConnector(
      JdbcSettings settings,
      Endpoints endpoints,
      ConnectionSource source,
      Topology topology,
      @Nullable SharedBudget budget,
      Executor workers,
      Runnable onPoolClosed) {
    this.onPoolClosed = onPoolClosed;
    rules = new SessionRules(settings, endpoints.secrets(), workers);
    this.endpoints = endpoints;
    this.source = source;
    this.topology = topology;
    this.budget = budget;
    hasOwnLogin =
        endpoints.hasOwnLogin()
            || settings.connectionProperties().keySet().stream()
                .anyMatch(name -> name.matches("(?i)user(name)?"));
  }

  @Override
  public Session open(JdbcKey key) throws Exception {
    if (budget == null) {
      return topology.open(key, physical -> new Session(physical, rules));
    }
    Physical physical = budget.open(() -> topology.open(key));
    try {
      return new Session(physical, rules);
    } catch (Throwable failure) {
      try (physical) {
        closing(physical);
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
    closing(session.physical);
    session.physical.close();
  }

  @Override
  public void abort(Session session) throws SQLException {
    closing(session.physical);
    if (session.physical.origin().lostBecause() != null) {
      session.physical.cut(); // A request to cancel would wait for the lost server.
    } else {
      SessionAborter.abort(session);
    }
  }

  private void closing(Physical physical) {
    if (budget != null) {
      budget.closing(physical);
    }
  }

  @Override
  public boolean couldBeMultiplexed(Session session) {
    return !rules.multiplexing && !session.isRunning && session.continuity.pin() == null;
  }

  @Override
  public boolean restsDespiteMultiplexing(Session session) {
    return rules.multiplexing && !session.isRunning;
  }

  @Override
  public void poolClosed() {
    if (budget != null) {
      budget.close();
    }
    onPoolClosed.run();
  }

  @Override
  public boolean isRefusal(Throwable failure) {
    return source.isRefusal(failure);
  }

  @Override
  public boolean isUnknownKey(Throwable failure) {
    return failure instanceof UnknownKeyException;
  }

  @Override
  public @Nullable JdbcKey ownKey() {
    return endpoints.needsKey() || !hasOwnLogin ? null : JdbcKey.DEFAULT;
  }

  @Override
  public boolean hasBorrowersLogin(JdbcKey key) {
    return key.username() != null;
  }

  @Override
  public @Nullable String tenant(JdbcKey key) {
    return key.tenant();
  }

  @Override
  public Activity activity(Session session) {
    return new Activity(
        session.lastSql, session.isRunning, session.control.hasBegun(), session.serverId);
  }

  @Override
  public String withoutLiterals(Session session, String sql) {
    return SqlRedactor.withoutLiterals(sql, session.dialect.syntax());
  }

  @Override
  public boolean isServerFull(Throwable failure) {
    return source.isServerFull(failure);
  }

  @Override
  public boolean isOutdated(Session session) {
    return topology.isOutdated(session.physical.origin());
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
