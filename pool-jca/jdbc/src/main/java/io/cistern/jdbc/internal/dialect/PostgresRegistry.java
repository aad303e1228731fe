package io.cistern.jdbc.internal.dialect;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A registry in PostgreSQL's shared advisory locks, which {@code pg_locks} lists in one snapshot.
 * An entry's lock has two keys: the pool, and a field with its value. A session's lock has one key.
 */
final class PostgresRegistry extends LockRegistry {
  static final Factory FACTORY = new PostgresFactory();

  private static final int ALERT = 5;
  private static final int VALUE_BITS = 16;

  private static final String ID = "pid, (extract(epoch FROM backend_start) * 1000000)::bigint";
  private static final String LOCKS =
      " FROM pg_locks WHERE locktype = 'advisory' AND mode = 'ShareLock' AND granted"
          + " AND database = (SELECT oid FROM pg_database WHERE datname = current_database())";

  private final long pool;
  private final int poolKey;

  private PostgresRegistry(Connection control, long member, String poolName) {
    super(control, member);
    pool = hash("cistern:" + poolName);
    poolKey = (int) (pool >>> 33);
  }

  @Override
  public boolean register(int overhead) throws SQLException {
    return isTrue(tryLock(lock(OVERHEAD, overhead)));
  }

  @Override
  public List<Entry> members() throws SQLException {
    String query =
        "SELECT pid, objid::bigint" + LOCKS + " AND objsubid = 2 AND classid = " + poolKey;
    Map<Long, int[]> fields = new TreeMap<>();
    for (long[] lock : rows(control, query, row -> new long[] {row.getLong(1), row.getLong(2)})) {
      long field = lock[1] >> VALUE_BITS;
      if (field <= ORPHANS) {
        int[] values = fields.computeIfAbsent(lock[0], member -> new int[ORPHANS + 1]);
        // While a value changes, the member holds the locks of both the old and the new value.
        values[(int) field] = Math.max(values[(int) field], (int) lock[1] & LARGEST_NUMBER);
      }
    }
    return fields.entrySet().stream().map(each -> entry(each.getKey(), each.getValue())).toList();
  }

  @Override
  public boolean isAlertRaised() throws SQLException {
    return !isTrue("pg_try_advisory_xact_lock(" + alertLock() + ")");
  }

  @Override
  public List<SessionInfo> sessions() throws SQLException {
    Map<Long, Long> owners = new HashMap<>();
    rows(
            control,
            "SELECT (classid::bigint << 32) | objid::bigint, pid" + LOCKS + " AND objsubid = 1",
            row -> Map.entry(row.getLong(1), row.getLong(2)))
        .forEach(lock -> owners.put(lock.getKey(), lock.getValue()));
    return rows(
        control,
        "SELECT "
            + ID
            + ", (extract(epoch FROM clock_timestamp() - state_change) * 1000)::bigint"
            + " FROM pg_stat_get_activity(NULL) WHERE backend_start IS NOT NULL",
        row -> {
          SessionId id = sessionId(row);
          long quiet = TimeUnit.MILLISECONDS.toNanos(row.getLong(3));
          return new SessionInfo(id, owners.getOrDefault(keyOf(id), 0L), quiet);
        });
  }

  @Override
  String tryLock(String lock) {
    return "pg_try_advisory_lock_shared(" + lock + ")";
  }

  @Override
  String unlock(String lock) {
    return "pg_advisory_unlock_shared(" + lock + ")";
  }

  @Override
  Stream<String> locksOf(int field, int value) {
    return value == 0 ? Stream.empty() : Stream.of(lock(field, value));
  }

  @Override
  String lockOf(SessionId session) {
    return keyOf(session) + "::bigint";
  }

  @Override
  String alertLock() {
    return lock(ALERT, 0);
  }

  @Override
  String findSessions(String numbers) {
    return "SELECT " + ID + " FROM pg_stat_get_activity(NULL) WHERE pid IN (" + numbers + ")";
  }

  @Override
  String terminateStatement(SessionId session) {
    return "SELECT pg_terminate_backend(" + session.number() + ")";
  }

  private String lock(int field, int value) {
    return poolKey + ", " + ((field << VALUE_BITS) | value);
  }

  /** The multiplier spreads the process id over the bits that the start time leaves alone. */
  private long keyOf(SessionId session) {
    return (pool ^ session.mark() ^ (session.number() * 0x9E3779B97F4A7C15L)) & Long.MAX_VALUE;
  }

  private boolean isTrue(String expression) throws SQLException {
    return rows(control, "SELECT " + expression, row -> row.getBoolean(1)).get(0);
  }

  private static Entry entry(long member, int[] values) {
    return new Entry(
        member, values[OVERHEAD], values[LIMIT], values[CLAIM], values[WANTED], values[ORPHANS]);
  }

  /** A login may switch to a role at once, and that role cannot see the login's own sessions. */
  private static final class PostgresFactory implements Factory {
    @Override
    public @Nullable SessionId identify(Connection connection) throws SQLException {
      String query =
          "SELECT "
              + ID
              + " FROM pg_stat_get_activity(CASE WHEN set_config('role', 'none', true) IS NOT NULL"
              + " THEN pg_backend_pid() END) WHERE backend_start IS NOT NULL";
      return rows(connection, query, LockRegistry::sessionId).stream().findFirst().orElse(null);
    }

    @Override
    public long sessionNumber(Connection connection) throws SQLException {
      return Long.parseLong(Sql.value(connection, "SELECT pg_backend_pid()"));
    }

    /** A proxy makes up the number that it gives the driver at the login. */
    @Override
    public boolean isDirect(Connection connection) throws SQLException {
      DriverObject driver = DriverObject.unwrap(connection, "org.postgresql.PGConnection");
      return driver != null
          && ((Number) driver.get("getBackendPID")).longValue() == sessionNumber(connection);
    }

    @Override
    public MemberRegistry open(Connection control, String poolName) throws SQLException {
      Sql.execute(control, "SET ROLE NONE");
      return new PostgresRegistry(control, sessionNumber(control), poolName);
    }
  }
}
