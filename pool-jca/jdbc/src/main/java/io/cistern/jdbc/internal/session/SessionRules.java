package io.cistern.jdbc.internal.session;

import io.cistern.internal.connect.Secrets;
import io.cistern.jdbc.internal.config.JdbcSettings;
import io.cistern.jdbc.internal.config.SessionReset;
import io.cistern.jdbc.internal.dialect.SqlErrors;
import io.cistern.jdbc.internal.sql.SqlEffects;
import io.cistern.jdbc.internal.sql.Syntax;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** What all the sessions of a pool share. */
public final class SessionRules {
  private static final int LARGEST_CACHE = 1000;

  public final JdbcSettings settings;
  public final Secrets secrets;
  public final Executor workers;
  public final JdbcCounts counts = new JdbcCounts();
  public final SqlErrors errors;
  public final SessionReset reset;
  public final @Nullable Integer queryTimeout;
  public final int cacheSize;
  public final boolean clearCacheOnReturn;
  public final boolean cleansAfterAnyUse;

  /** Rises when a borrower has changed a table, which may have outdated any prepared statement. */
  public final AtomicInteger schemaVersion = new AtomicInteger();

  private final Map<Syntax, SqlEffects> effects = new ConcurrentHashMap<>();

  public SessionRules(JdbcSettings settings, Secrets secrets, Executor workers) {
    this.workers = workers;
    this.settings = settings;
    this.secrets = secrets;
    errors =
        new SqlErrors(
            JdbcSettings.states(settings.disconnectionSqlCodes()),
            JdbcSettings.states(settings.disconnectionIgnoreSqlCodes()));
    reset = settings.sessionReset();
    queryTimeout = settings.defaultQueryTimeout();
    int asked = settings.maxOpenPreparedStatements();
    cacheSize = !settings.poolPreparedStatements() ? 0 : asked > 0 ? asked : LARGEST_CACHE;
    clearCacheOnReturn = settings.clearStatementPoolOnReturn();
    cleansAfterAnyUse = reset == SessionReset.ALWAYS || clearCacheOnReturn;
  }

  public SqlEffects effectsFor(Syntax syntax) {
    return effects.computeIfAbsent(syntax, SqlEffects::new);
  }
}
