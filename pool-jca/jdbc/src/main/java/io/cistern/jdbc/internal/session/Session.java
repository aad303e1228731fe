package io.cistern.jdbc.internal.session;

import io.cistern.SettingsException;
import io.cistern.internal.text.Texts;
import io.cistern.jdbc.internal.config.SessionReset;
import io.cistern.jdbc.internal.dialect.Dialect;
import io.cistern.jdbc.internal.dialect.RoundTrips;
import io.cistern.jdbc.internal.dialect.SessionCommands;
import io.cistern.jdbc.internal.dialect.Sql;
import io.cistern.jdbc.internal.driver.Physical;
import io.cistern.jdbc.internal.sql.Effect;
import io.cistern.jdbc.internal.sql.ParsedSql;
import io.cistern.jdbc.internal.sql.SqlCache;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * One physical connection, and what its borrower has done to it.
 *
 * <ul>
 *   <li>Only the holder of the slot uses a session, and the slot's CAS carries its fields from one
 *       holder to the next.
 *   <li>The exception is {@link SessionAborter}, which runs beside a borrower who has lost the
 *       lease, and after which the session is never used again.
 *   <li>When a session is lent, {@code changes} holds nothing of an earlier borrower but USED.
 * </ul>
 */
public final class Session {
  /** The changes after which a statement's text may not mean what it means in a new session. */
  static final long CHANGES_MEANING = Effect.SESSION | Effect.LASTING | Change.EXPOSED;

  /** A statement with one of these effects is not worth caching, or not safe to cache. */
  private static final long NOT_CACHED =
      CHANGES_MEANING | Effect.SCHEMA | Effect.DEFINITION | Effect.TRANSACTION | Effect.END;

  /** SQL with one of these effects may change what {@link SessionModes} knows. */
  private static final int CHANGES_MODES =
      Effect.SESSION
          | Effect.LASTING
          | Effect.ROUTINE_STATE
          | Effect.TRANSACTION
          | Effect.TRANSACTION_MODE
          | Effect.END
          | Effect.MAY_END
          | Effect.UNKNOWN_CALL;

  public final Physical physical;
  public final Connection raw;
  public final Dialect dialect;

  /** The number by which the database's own tools show this session, if the dialect can tell. */
  public final @Nullable String serverId;

  public final SessionRules rules;
  public final TimeLimit timeLimit;
  public final SessionModes modes;
  public final TransactionControl control;
  public final Continuity continuity = new Continuity(this);
  public final WriteTracker writes = new WriteTracker(this);
  public final TransactionTracker transaction;
  public final @Nullable StatementCache cache;

  /**
   * Cancellations on their way. Some travel over another connection, and hit whatever runs then.
   */
  public final AtomicInteger cancelling = new AtomicInteger();

  /** The calls under way on threads other than the one that borrowed. */
  public final AtomicInteger otherThreadsCalls = new AtomicInteger();

  /** Is set, with a fence, before such a call, and cleared by the return that has seen it. */
  public boolean usedByOtherThread;

  /** The statement that ran last, for {@link SessionAborter} to cancel. */
  public @Nullable Statement running;

  // The housekeeper reads these two without synchronization, for its reports.
  public @Nullable String lastSql;
  public boolean isRunning;

  public final SessionCommands commands;
  final SessionDefaults defaults;
  final StoredCodeCache storedCode;
  final GeneratedIds generatedIds;
  final long openedAt = System.nanoTime();

  /**
   * Whether the pool calls {@code beginRequest} and {@code endRequest}. Most drivers have neither.
   */
  boolean marksRequests;

  /** The bits of {@link Effect} and {@link Change}. */
  long changes;

  /** Whether the next work must first wait for a worker, send modes or begin a transaction. */
  boolean needsSetUp;

  /** The bits of {@link SessionProperty}. */
  int changedProperties;

  /** The statement to blame if the session cannot be reset. */
  @Nullable String stateLeavingSql;

  int schemaVersion;

  /** The version of the stored code by which the session is known to be clean. */
  int storedCodeVersion;

  private final SqlCache sqlCache;
  private final boolean needsNames;

  private boolean hasUnpublishedDefinition;

  /** Why a statement that may write is refused now, or null if it is not. */
  private @Nullable SQLException writeRefusal;

  private boolean refusesUnwrap;

  /** Sets a new connection up. */
  public Session(Physical physical, SessionRules rules) throws SQLException, NoSuchMethodException {
    this.physical = physical;
    this.rules = rules;
    raw = physical.connection();
    dialect = physical.dialect();
    schemaVersion = rules.schemaVersion.get();
    cache = rules.cacheSize == 0 ? null : new StatementCache(rules.cacheSize);
    sqlCache = rules.sqlCacheFor(dialect);
    needsNames = sqlCache.withNames();
    marksRequests =
        dialect.marksRequests()
            && !rules.requestsResetSessions
            && !raw.getClass().getMethod("beginRequest").isDefault();
    changes = marksRequests ? Change.FIRST_REQUEST : 0;

    raw.setAutoCommit(true);
    commands = dialect.commandsFor(raw, physical.options());
    serverId = Objects.toString(commands.sessionId(), null);
    if (!commands.wasReadOnlyAtLogin()) {
      rules.sawWritableServer = true;
    }
    transaction = new TransactionTracker(raw, commands);
    generatedIds = new GeneratedIds(rules.idUsage, commands);
    storedCode = rules.storedCodeFor(dialect, raw);
    if (storedCode.isUnread()) {
      storedCode.check(raw, rules.timeLimitMillis());
    }
    storedCodeVersion = storedCode.version();
    defaults = new SessionDefaults(physical, dialect, rules.settings, rules.initSqlFor(dialect));
    timeLimit = new TimeLimit(raw, commands.canLiftTimeouts() ? defaults.networkTimeout() : null);
    timeLimit.within(
        rules.timeLimitMillis(),
        () -> {
          commands.afterSetUp();
          requireWorkingValidationQuery();
        });
    raw.setAutoCommit(defaults.autoCommit());
    raw.clearWarnings();
    // Without resets, what SQL has done to the modes would outlast its borrower unseen.
    RoundTrips costs = rules.reset == SessionReset.AUTO ? commands.roundTrips() : null;
    modes = new SessionModes(this, raw, defaults, costs);
    control = new TransactionControl(this);
    needsSetUp = !defaults.autoCommit();
  }

  /** Otherwise each validation would fail, and the pool would replace connections without end. */
  private void requireWorkingValidationQuery() throws SQLException {
    String query = rules.settings.validationQuery();
    try {
      if (query != null) {
        Sql.execute(raw, query);
      }
    } catch (SQLException e) {
      if (rules.errors.isFatal(e, dialect) || isClosed()) {
        throw e;
      }
      throw new SettingsException(
          rules.settings.poolName(),
          "validationQuery "
              + Texts.quote(String.valueOf(query))
              + " fails on a new connection: "
              + e.getMessage(),
          e);
    }
  }

  /** Tells the driver that a lease begins. */
  public void beginRequest() throws SQLException {
    if (marksRequests) {
      if ((changes & Change.FIRST_REQUEST) == 0) {
        raw.beginRequest();
      } else {
        beginFirstRequest();
      }
    }
  }

  /** IBM's driver switches autocommit off for a request, which would lose a borrower's writes. */
  private void beginFirstRequest() throws SQLException {
    boolean autoCommit = raw.getAutoCommit();
    raw.beginRequest();
    if (raw.getAutoCommit() != autoCommit) {
      marksRequests = false;
      rules.requestsResetSessions = true;
      raw.endRequest();
      raw.setAutoCommit(autoCommit);
    }
  }

  public void note(long change) {
    if ((changes & change) != change) {
      synchronized (this) {
        changes |= change;
      }
    }
  }

  public synchronized void noteProperty(SessionProperty property) {
    changedProperties |= property.bit;
    changes |= Change.PROPERTY;
  }

  /**
   * Is called before the driver's connection is used.
   *
   * @param isWork whether the call may begin a transaction
   */
  public void beforeCall(boolean isWork) throws SQLException {
    if (needsSetUp) {
      setUp(isWork);
    }
  }

  private void setUp(boolean isWork) throws SQLException {
    isRunning = true;
    try {
      control.awaitEnd();
      modes.send();
      if (isWork) {
        control.beginWork();
        needsSetUp = false;
      }
    } finally {
      isRunning = false;
    }
  }

  /** Notes the statement that is being sent, for the housekeeper. */
  @SuppressWarnings("ReferenceEquality") // Not storing the same text again saves the write barrier.
  public void startsToRun(@Nullable String sql, int effects) {
    if ((effects & (Effect.SESSION | Effect.ROUTINE_STATE | Effect.LASTING)) != 0
        && (changes & ~effects & Effect.LASTING) == 0) {
      stateLeavingSql = sql;
    }
    if ((effects & (Effect.SESSION | Effect.LASTING)) != 0 && sql != null) {
      continuity.noteSessionChange(sql);
    }
    if (lastSql != sql) {
      lastSql = sql;
    }
    isRunning = true;
  }

  /** Makes a call that waits for the server, and lets the housekeeper see that. */
  public void whileRunning(SqlAction call) throws SQLException {
    isRunning = true;
    try {
      call.run();
    } finally {
      isRunning = false;
    }
  }

  /**
   * Has the statements that may write fail with the given error, or with none.
   *
   * @param alsoUnwrap whether the driver's own objects, whose writes go unseen, are refused too
   */
  public void refuseWrites(boolean alsoUnwrap, @Nullable SQLException refusal) {
    refusesUnwrap = alsoUnwrap;
    if (refusal != null) {
      note(Change.MODE);
    }
    writeRefusal = refusal;
  }

  /** Whether a call has failed in this lease. */
  public boolean hasFailed() {
    return (changes & Change.FAILED) != 0;
  }

  public boolean isAutoCommitByDefault() {
    return defaults.autoCommit();
  }

  /** Whether the driver has given the connection up during this lease. */
  public boolean hasDied() {
    return (changes & (Change.FAILED | Change.EXPOSED)) != 0 && isClosed();
  }

  /** Notes the end of a transaction, which some drivers' large objects do not outlive. */
  void locatorsEnded() {
    if ((changes & Change.LOCATOR) != 0 && dialect.locatorsUseConnection()) {
      synchronized (this) {
        changes &= ~Change.LOCATOR;
      }
    }
  }

  /** Returns what a text may do, together with the stored code that it reaches. */
  public int effectsOf(@Nullable String sql) {
    ParsedSql parsed = sqlCache.parse(sql);
    if (parsed.effects == 0 && !needsNames) {
      return 0;
    }
    int effects = storedCode.effectsOf(parsed);
    effects |=
        (effects & Effect.WRITE) != 0 && commands.hasTemporaryTablesOfLogin() ? Effect.SESSION : 0;
    return storedCode.isWatched() ? rules.idUsage.withNovelty(parsed, effects) : effects;
  }

  /** The same for the text of a callable statement. */
  public int effectsOfCall(@Nullable String sql) {
    boolean hasParameters = sql != null && sql.indexOf('?') >= 0;
    return effectsOf(sql)
        | (hasParameters && commands.callsThroughVariables() ? Effect.SESSION : 0);
  }

  /** The same for a write through a result set or a large object. */
  public int effectsOfUnseenWrite() {
    return storedCode.code().effectsOfAnyWrite() | (storedCode.isWatched() ? Change.RAN : 0);
  }

  /** Is called before a statement is sent, with its effects. */
  public void beforeStatement(int effects) throws SQLException {
    if (((effects | changes) & ~Change.USED) != 0) {
      if (writeRefusal != null && (effects & Effect.WRITE) != 0) {
        throw writeRefusal;
      }
      continuity.beforeStatement(effects);
      transaction.examine();
      hideEarlierBorrowers(effects);
      note(effects);
      if ((effects & CHANGES_MODES) != 0) {
        modes.forget();
      }
      control.beforeStatement(effects);
      transaction.beforeStatement(effects);
      writes.beforeStatement(effects);
    }
  }

  /**
   * Is called after a statement has succeeded.
   *
   * @param changedRows false if its update count is known to be zero
   */
  public void afterStatement(boolean changedRows) throws SQLException {
    if ((changes & ~Change.USED) != 0) {
      writes.afterStatement();
      transaction.afterStatement(changedRows);
      publishDefinitions();
    }
  }

  /** Lets other borrowers know of this borrower's DDL, as soon as they may be able to see it. */
  public void publishDefinitions() throws SQLException {
    if (hasUnpublishedDefinition && !control.isEnding() && !commands.mayBeInTransaction()) {
      hasUnpublishedDefinition = false;
      storedCode.noteDefinition();
    }
  }

  /** Is called before the driver's own object is handed out. */
  public void expose(boolean isIdle) throws SQLException {
    if (writeRefusal != null && refusesUnwrap) {
      throw writeRefusal;
    }
    if ((changes & Change.EXPOSED) == 0) {
      commands.rememberDriverOptions();
      if (isIdle && !transaction.isAborted()) {
        hideEarlierBorrowers(Effect.MAY_READ_ID);
      }
      transaction.exposed();
      modes.forget();
      note(Change.EXPOSED);
      writes.accessChanged();
    }
  }

  private void hideEarlierBorrowers(int effects) throws SQLException {
    if (!storedCode.isWatched()) {
      return;
    }
    hasUnpublishedDefinition |= (effects & Effect.DEFINITION) != 0;
    if (rules.reset != SessionReset.NEVER && !generatedIds.clearBefore(effects, changes)) {
      resetForSequence();
    }
  }

  /** A reset inside a lease is possible only while the borrower has nothing to lose. */
  private void resetForSequence() throws SQLException {
    modes.forget();
    if ((changes & (Change.RAN | Change.PROPERTY | Change.EXPOSED)) != 0
        || !commands.canReset()
        || commands.mayBeInTransaction()) {
      throw new SQLException(
          "This session still holds the sequence values of an earlier borrower, and this borrower has drawn none."
              + " From now on the pool resets such sessions, so try again",
          "55000");
    }
    boolean autoCommit = raw.getAutoCommit();
    raw.setAutoCommit(true);
    commands.reset(Effect.SESSION, storedCode.code());
    generatedIds.sessionWasReset();
    defaults.applyAfterReset(0);
    raw.setAutoCommit(autoCommit);
    note(Effect.SESSION); // The return then also empties the statement cache.
  }

  /** Returns a statement's key in the cache, or null if it must not be cached. */
  public StatementCache.@Nullable Key cacheKey(String sql, int effects, Object variant) {
    if (cache == null
        || (effects & NOT_CACHED) != 0
        || (changes & (CHANGES_MEANING | Effect.SCHEMA)) != 0
        || (changedProperties & SessionProperty.HOLDABILITY.bit) != 0) {
      return null;
    }
    return new StatementCache.Key(sql, variant, modes.catalog(), modes.schema());
  }

  /** Whatever the error said, the driver may have given the connection up. */
  boolean isClosed() {
    try {
      return raw.isClosed();
    } catch (SQLException e) {
      return true;
    }
  }

  /** Forgets the borrower, whose changes have been undone. */
  void leaseEnded() throws SQLException {
    needsSetUp = modes.leaseEnded() || !defaults.autoCommit();
    control.leaseEnded();
    continuity.leaseEnded();
    writes.leaseEnded();
    changes = 0;
    changedProperties = 0;
    writeRefusal = null;
    lastSql = null;
    stateLeavingSql = null;
    isRunning = false;
    hasUnpublishedDefinition = false;
    transaction.leaseEnded();
  }
}
