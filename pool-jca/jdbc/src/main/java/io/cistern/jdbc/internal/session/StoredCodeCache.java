package io.cistern.jdbc.internal.session;

import static io.cistern.internal.text.Log.LOG;
import static java.util.Objects.requireNonNull;

import io.cistern.internal.text.Texts;
import io.cistern.jdbc.internal.dialect.Dialect;
import io.cistern.jdbc.internal.dialect.StoredCodeReader;
import io.cistern.jdbc.internal.sql.Effect;
import io.cistern.jdbc.internal.sql.ParsedSql;
import io.cistern.jdbc.internal.sql.StoredCode;
import java.lang.System.Logger.Level;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * What a pool knows of one database's stored code, and when it has to look again.
 *
 * <ul>
 *   <li>Any thread may use it. A check runs on the connection of the thread that makes it.
 *   <li>Checks may overlap. The one that began last wins, so an older reading never replaces a
 *       newer.
 *   <li>The version rises when the code can leave more state than before. A session that ran SQL
 *       under an older version has to be reset.
 *   <li>A called name counts as built in only after a check that began later has found no such
 *       routine.
 * </ul>
 */
final class StoredCodeCache {
  /** In a huge catalog the interval grows, so that checks take a small share of the time. */
  private static final int INTERVAL_IN_CHECKS = 20;

  private static final int MOST_NAMES = 10_000;

  private static final class Reading {
    final StoredCode code;
    final int version;

    /** Null until the catalog has been read. */
    final @Nullable String fingerprint;

    Reading(StoredCode code, int version, @Nullable String fingerprint) {
      this.code = code;
      this.version = version;
      this.fingerprint = fingerprint;
    }
  }

  private final Dialect dialect;
  private final InitSql initSql;
  private final String poolName;
  private final @Nullable StoredCodeReader reader;
  private final Set<Long> builtInNames = ConcurrentHashMap.newKeySet();
  private final Set<Long> uncheckedNames = ConcurrentHashMap.newKeySet();
  private final AtomicLong nextCheck = new AtomicLong(System.nanoTime());

  /** Counts the checks that have begun, and the definitions that borrowers have made. */
  private final AtomicLong events = new AtomicLong();

  /** Keeps the connections of a cold start from all reading the whole catalog. */
  private final ReentrantLock readingLock = new ReentrantLock();

  private volatile Reading reading;
  private volatile long lastDefinition;
  private volatile long lastCheck;
  private volatile boolean failing;

  StoredCodeCache(Dialect dialect, InitSql initSql, String poolName) {
    this.dialect = dialect;
    this.initSql = initSql;
    this.poolName = poolName;
    reader = dialect.storedCodeReader();
    reading = new Reading(initSql.addTo(newBuilder()), 0, null);
  }

  /** Whether the pool reads this database's stored code. */
  boolean isWatched() {
    return reader != null;
  }

  StoredCode code() {
    return reading.code;
  }

  int version() {
    return reading.version;
  }

  boolean isUnread() {
    return reader != null && lastCheck == 0;
  }

  /** Whether a borrower has defined something since the last check began. */
  boolean isOutdated() {
    return lastDefinition > lastCheck;
  }

  boolean isDue() {
    return reader != null && System.nanoTime() - nextCheck.get() >= 0;
  }

  int effectsOf(ParsedSql sql) {
    if (reader == null) {
      int effects = reading.code.effectsOf(sql, name -> true);
      return (sql.effects & Effect.UNKNOWN_CALL) != 0 ? effects | Effect.UNSEEN_WORK : effects;
    }
    boolean defines = (sql.effects & Effect.DEFINITION) != 0;
    return Change.RAN | reading.code.effectsOf(sql, name -> defines || isBuiltIn(name));
  }

  private boolean isBuiltIn(long name) {
    if (builtInNames.contains(name)) {
      return true;
    }
    if (uncheckedNames.size() < MOST_NAMES) {
      uncheckedNames.add(name);
    }
    return false;
  }

  /** Notes that a borrower has run DDL, or has committed some. */
  void noteDefinition() {
    // A routine of one of these names may have been created and dropped again.
    uncheckedNames.clear();
    lastDefinition = events.incrementAndGet();
  }

  /** Notes that a call has found no routine. The name is not built in, and may yet be created. */
  void forgetNames() {
    uncheckedNames.clear();
    builtInNames.clear();
  }

  /**
   * Looks whether the code has changed, and reads it if so. The caller ends any transaction that
   * this begins.
   */
  void check(Connection connection, int timeLimitMillis) throws SQLException {
    StoredCodeReader catalog = requireNonNull(reader);
    long start = System.nanoTime();
    long number = events.incrementAndGet();
    List<Long> names = List.copyOf(uncheckedNames);
    long interval = catalog.checkInterval().toNanos();
    nextCheck.set(start + interval);
    try (Statement statement = connection.createStatement()) {
      // The server gives a slow query up before the network timeout costs the connection.
      statement.setQueryTimeout(Math.max(1, timeLimitMillis / 2000));
      String fingerprint = catalog.fingerprint(statement);
      Reading known = reading;
      if (fingerprint.equals(known.fingerprint)) {
        publish(known.code, fingerprint, number);
      } else {
        read(statement, fingerprint, number);
      }
      failing = false;
    } catch (SQLException e) {
      if (connection.isClosed()) {
        nextCheck.set(start);
        throw e;
      }
      assumeTheWorst(e, number);
    }
    nextCheck.set(start + Math.max(interval, INTERVAL_IN_CHECKS * (System.nanoTime() - start)));
    if (builtInNames.size() > MOST_NAMES) {
      builtInNames.clear();
    }
    names.stream().filter(uncheckedNames::remove).forEach(builtInNames::add);
  }

  private void read(Statement statement, String fingerprint, long number) throws SQLException {
    boolean locked = awaitOtherReader();
    try {
      Reading known = reading;
      StoredCode code = known.code;
      if (!fingerprint.equals(known.fingerprint)) {
        StoredCode.Builder builder = newBuilder();
        requireNonNull(reader).read(statement, builder);
        code = initSql.addTo(builder);
        if (code.reachesEveryStatement() && !known.code.reachesEveryStatement()) {
          LOG.log(
              Level.INFO,
              Texts.nameOf(poolName)
                  + " resets a session after any statement, since the function of an operator or a cast may leave state");
        }
      }
      publish(code, fingerprint, number);
    } finally {
      if (locked) {
        readingLock.unlock();
      }
    }
  }

  /** The other reader's connection may have gone silent, so the wait is short. */
  private boolean awaitOtherReader() {
    try {
      return readingLock.tryLock(250, TimeUnit.MILLISECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return false;
    }
  }

  private void assumeTheWorst(SQLException failure, long number) {
    StoredCode.Builder builder = newBuilder();
    boolean lacksCatalog = requireNonNull(reader).lacksCatalog(failure);
    if (lacksCatalog) {
      builder.cannotListRoutines();
    } else {
      builder.onUse(StoredCode.ANY_NAME, null);
    }
    publish(initSql.addTo(builder), null, number);
    if (!failing) {
      failing = true;
      LOG.log(
          Level.WARNING,
          Texts.nameOf(poolName)
              + " cannot read the database's routines, so it resets a session after "
              + (lacksCatalog ? "each call of one" : "any statement")
              + ". The database answered "
              + Texts.quote(String.valueOf(failure.getMessage())));
    }
  }

  @SuppressWarnings("ReferenceEquality") // The same object spares the comparison.
  private synchronized void publish(StoredCode code, @Nullable String fingerprint, long number) {
    if (number > lastCheck) {
      Reading older = reading;
      boolean stricter = code != older.code && code.leavesMoreStateThan(older.code);
      reading = new Reading(code, older.version + (stricter ? 1 : 0), fingerprint);
      lastCheck = number;
    }
  }

  private StoredCode.Builder newBuilder() {
    return new StoredCode.Builder(dialect.syntax(), reader != null);
  }
}
