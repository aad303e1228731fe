package io.cistern.jdbc.internal.session;

import io.cistern.internal.connect.Secrets;
import io.cistern.internal.settings.PoolSettings;
import io.cistern.internal.settings.WhenExhausted;
import io.cistern.jdbc.internal.config.JdbcSettings;
import io.cistern.jdbc.internal.config.SessionReset;
import io.cistern.jdbc.internal.dialect.Dialect;
import io.cistern.jdbc.internal.dialect.SqlErrors;
import io.cistern.jdbc.internal.dialect.StoredCodeReader;
import io.cistern.jdbc.internal.sql.SqlCache;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** What all the sessions of a pool share. Any thread may use it. */
public final class SessionRules {
  private static final int LARGEST_CACHE = 1000;

  public final JdbcCounts counts;
  public final SqlErrors errors;
  public final @Nullable Integer queryTimeout;
  public final boolean multiplexing;

  public final KeptValues keptValues = new KeptValues();

  final JdbcSettings settings;
  final Secrets secrets;
  final Executor workers;
  final SessionReset reset;
  final int cacheSize;
  final boolean clearCacheOnReturn;
  final boolean cleansAfterAnyUse;
  final GeneratedIds.Usage idUsage = new GeneratedIds.Usage();

  /** Rises when a borrower has changed a table, which may have outdated any prepared statement. */
  final AtomicInteger schemaVersion = new AtomicInteger();

  /** Whether the driver's {@code endRequest} has been seen to undo the pool's defaults. */
  volatile boolean requestsResetSessions;

  /** Whether any connection has found its server writable at its login. */
  volatile boolean sawWritableServer;

  /**
   * Whether borrowers have been seen to want different modes. A late read costs only a round trip.
   */
  private boolean mixedModes;

  private volatile boolean borrowersWait;

  /**
   * Hears of each commit that may have stored something. It is null unless replicas serve reads.
   */
  volatile @Nullable WriteListener writeListener;

  private volatile int timeLimitMillis;
  private final Map<Dialect, InitSql> initSql = new ConcurrentHashMap<>();
  private final Map<Dialect, SqlCache> sqlCaches = new ConcurrentHashMap<>();

  /** By database, the least recently connected first. Guarded by itself. */
  private final Map<String, StoredCodeCache> storedCode = new LinkedHashMap<>(16, 0.75f, true);

  public SessionRules(JdbcSettings settings, Secrets secrets, Executor workers) {
    this.workers = workers;
    this.settings = settings;
    this.secrets = secrets;
    counts = new JdbcCounts(new ReplacementLog(settings.poolName(), secrets));
    errors =
        new SqlErrors(
            JdbcSettings.states(settings.disconnectionSqlCodes()),
            JdbcSettings.states(settings.disconnectionIgnoreSqlCodes()));
    reset = settings.sessionReset();
    multiplexing = settings.multiplexing();
    queryTimeout = settings.defaultQueryTimeout();
    int asked = settings.maxOpenPreparedStatements();
    cacheSize = !settings.poolPreparedStatements() ? 0 : asked > 0 ? asked : LARGEST_CACHE;
    clearCacheOnReturn = settings.clearStatementPoolOnReturn();
    cleansAfterAnyUse = reset == SessionReset.ALWAYS || clearCacheOnReturn;
    reconfigure(settings);
  }

  public void setWriteListener(WriteListener listener) {
    writeListener = listener;
  }

  public boolean hasSeenWritableServer() {
    return sawWritableServer;
  }

  /** Takes the settings that can change while the pool runs. */
  public void reconfigure(PoolSettings live) {
    long limit =
        live.validationQueryTimeout() > 0
            ? live.validationQueryTimeout() * 1000L
            : live.connectTimeoutMillis();
    timeLimitMillis = (int) Math.min(limit, Integer.MAX_VALUE);
    borrowersWait =
        live.whenExhaustedAction() == WhenExhausted.BLOCK
            && live.maxWaitMillis() != 0
            && live.maxWaiters() < 0;
  }

  /**
   * Whether a borrower would wait for a connection that a worker still uses, and not be refused.
   */
  boolean borrowersWait() {
    return borrowersWait;
  }

  void noteMixedModes() {
    mixedModes = true;
  }

  /** Whether it pays to look for an idle connection that already has a borrower's modes. */
  public boolean hasMixedModes() {
    return mixedModes;
  }

  /** How long the pool's own work on a connection may wait for the server. */
  public int timeLimitMillis() {
    return timeLimitMillis;
  }

  InitSql initSqlFor(Dialect dialect) {
    return initSql.computeIfAbsent(
        dialect,
        unused ->
            new InitSql(Objects.toString(settings.connectionInitSqls(), ""), dialect.syntax()));
  }

  SqlCache sqlCacheFor(Dialect dialect) {
    boolean withNames =
        dialect.storedCodeReader() != null || initSqlFor(dialect).createsTemporaryTables();
    return sqlCaches.computeIfAbsent(dialect, unused -> new SqlCache(dialect.syntax(), withNames));
  }

  /** Returns what the pool knows of the stored code of a new connection's database. */
  StoredCodeCache storedCodeFor(Dialect dialect, Connection fresh) throws SQLException {
    StoredCodeReader reader = dialect.storedCodeReader();
    String database =
        dialect.getClass().getName()
            + (reader == null ? "" : reader.databaseOf(fresh.getMetaData()));
    synchronized (storedCode) {
      StoredCodeCache known =
          storedCode.computeIfAbsent(
              database,
              unused -> new StoredCodeCache(dialect, initSqlFor(dialect), settings.poolName()));
      if (storedCode.size() > Math.max(1, settings.maxKeys())) {
        storedCode.remove(storedCode.keySet().iterator().next());
      }
      return known;
    }
  }
}
