package io.cistern.jdbc.internal.dialect;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A registry in the named locks of MariaDB and MySQL. Those locks are exclusive and cannot be
 * listed, so each member takes one of a fixed range of indexes, and holds a lock under its index
 * for each set bit of each number.
 */
final class MySqlRegistry extends LockRegistry {
  static final Factory FACTORY = new MySqlFactory();

  private static final int BITS = 16;
  private static final int LOW_BITS = 4;

  /** This further bit says that a number has more than its low bits, which saves most probes. */
  private static final int HAS_HIGH_BITS = BITS;

  /** The client's address and port tell a session from one with its id on another server. */
  private static final String ID = "id, CRC32(host)";

  private static final String SESSIONS = " FROM information_schema.processlist";

  /** A table whose column {@code i} counts from zero to below {@link #MOST_MEMBERS}. */
  private static final String INDEXES =
      "(SELECT a.n * 64 + b.n * 8 + c.n AS i FROM %1$s a, %1$s b, %1$s c) indexes"
          .formatted(
              IntStream.range(0, 8)
                  .mapToObj(digit -> "SELECT " + digit + " AS n")
                  .collect(Collectors.joining(" UNION ALL ", "(", ")")));

  private final String prefix;
  private final String membersQuery;
  private int index;

  private MySqlRegistry(Connection control, long member, String scope) {
    super(control, member);
    prefix = "cistern:" + Long.toHexString(hash(scope)) + ":";
    // A read that overlaps a change may miss bits of both values. Of two reads, one is whole.
    String claim = readField(CLAIM) + " | " + readField(CLAIM);
    membersQuery =
        "SELECT %1$s AS m, 1 + %7$s AS h, %2$s AS l, %3$s AS c, %4$s AS w, %5$s AS o FROM %6$s WHERE %1$s IS NOT NULL"
            .formatted(
                holderOf("i"),
                readField(LIMIT),
                claim,
                readField(WANTED),
                readField(ORPHANS),
                INDEXES,
                readBits(OVERHEAD, 0, 1));
  }

  @Override
  public boolean register(int overhead) throws SQLException {
    String free = "SELECT i FROM " + INDEXES + " WHERE " + holderOf("i") + " IS NULL ORDER BY i";
    for (int candidate : rows(control, free, row -> row.getInt(1))) {
      String lock = name(Integer.toString(candidate));
      if (Sql.value(control, "SELECT " + tryLock(lock)).equals("1")) {
        index = candidate;
        if (isEntryEmpty()) {
          if (overhead > 1) {
            Sql.execute(control, "DO " + tryLock(name(index + suffix(OVERHEAD, 0))));
          }
          return true;
        }
        // The server is still releasing the locks of the member that had this index.
        Sql.execute(control, "DO " + unlock(lock));
      }
    }
    return false;
  }

  @Override
  public List<Entry> members() throws SQLException {
    return rows(
            control,
            membersQuery,
            row ->
                new Entry(
                    row.getLong(1),
                    row.getInt(2),
                    row.getInt(3),
                    row.getInt(4),
                    row.getInt(5),
                    row.getInt(6)))
        .stream()
        .filter(entry -> entry.member() != 0)
        .sorted(Comparator.comparingLong(Entry::member))
        .toList();
  }

  @Override
  public boolean isAlertRaised() throws SQLException {
    return !Sql.value(control, "SELECT IS_USED_LOCK(" + alertLock() + ")").isEmpty();
  }

  @Override
  public List<SessionInfo> sessions() throws SQLException {
    return rows(
        control,
        "SELECT " + ID + ", " + holderOf("'s', id, ':', CRC32(host)") + ", time" + SESSIONS,
        row ->
            new SessionInfo(
                sessionId(row), row.getLong(3), TimeUnit.SECONDS.toNanos(row.getLong(4))));
  }

  @Override
  String tryLock(String lock) {
    return "GET_LOCK(" + lock + ", 0)";
  }

  @Override
  String unlock(String lock) {
    return "RELEASE_LOCK(" + lock + ")";
  }

  @Override
  Stream<String> locksOf(int field, int value) {
    int bits = value >> LOW_BITS == 0 ? value : value | (1 << HAS_HIGH_BITS);
    return IntStream.rangeClosed(0, HAS_HIGH_BITS)
        .filter(bit -> (bits & (1 << bit)) != 0)
        .mapToObj(bit -> name(index + suffix(field, bit)));
  }

  @Override
  String lockOf(SessionId session) {
    return name("s" + session);
  }

  @Override
  String alertLock() {
    return name("alert");
  }

  @Override
  String findSessions(String numbers) {
    return "SELECT " + ID + SESSIONS + " WHERE id IN (" + numbers + ")";
  }

  @Override
  String terminateStatement(SessionId session) {
    return "KILL CONNECTION " + session.number();
  }

  private boolean isEntryEmpty() throws SQLException {
    String holders =
        IntStream.rangeClosed(OVERHEAD, ORPHANS)
            .boxed()
            .flatMap(field -> locksOf(field, LARGEST_NUMBER))
            .map(lock -> "IS_USED_LOCK(" + lock + ")")
            .collect(Collectors.joining(", "));
    return Sql.value(control, "SELECT COALESCE(" + holders + ") AS holder").isEmpty();
  }

  private String name(String rest) {
    return "'" + prefix + rest + "'";
  }

  private String holderOf(String nameParts) {
    return "IS_USED_LOCK(CONCAT('" + prefix + "', " + nameParts + "))";
  }

  private String readField(int field) {
    return "(%s + IF(%s = 0, 0, %s))"
        .formatted(
            readBits(field, 0, LOW_BITS),
            readBits(field, HAS_HIGH_BITS, HAS_HIGH_BITS + 1),
            readBits(field, LOW_BITS, BITS));
  }

  private String readBits(int field, int from, int to) {
    return IntStream.range(from, to)
        .mapToObj(
            bit -> "IF(" + holderOf("i, '" + suffix(field, bit) + "'") + ", " + (1 << bit) + ", 0)")
        .collect(Collectors.joining(" + "));
  }

  private static String suffix(int field, int bit) {
    return ":" + field + ":" + bit;
  }

  private static final class MySqlFactory implements Factory {
    @Override
    public @Nullable SessionId identify(Connection connection) throws SQLException {
      String query = "SELECT " + ID + SESSIONS + " WHERE id = CONNECTION_ID()";
      return rows(connection, query, LockRegistry::sessionId).stream().findFirst().orElse(null);
    }

    @Override
    public long sessionNumber(Connection connection) throws SQLException {
      return Long.parseLong(Sql.value(connection, "SELECT CONNECTION_ID()"));
    }

    /** A proxy makes up the number that it gives the driver at the login. */
    @Override
    public boolean isDirect(Connection connection) throws SQLException {
      DriverObject mySql = DriverObject.unwrap(connection, "com.mysql.cj.jdbc.JdbcConnection");
      DriverObject mariaDb = DriverObject.unwrap(connection, "org.mariadb.jdbc.Connection");
      Object atLogin =
          mySql != null ? mySql.get("getId") : mariaDb != null ? mariaDb.get("getThreadId") : null;
      return atLogin instanceof Number number && number.longValue() == sessionNumber(connection);
    }

    /** The names of locks are common to all of a server's databases. */
    @Override
    public MemberRegistry open(Connection control, String poolName) throws SQLException {
      Sql.execute(control, "SET SESSION sql_select_limit = " + Integer.MAX_VALUE);
      String database = Sql.value(control, "SELECT DATABASE()");
      return new MySqlRegistry(control, sessionNumber(control), database + "\0" + poolName);
    }
  }
}
