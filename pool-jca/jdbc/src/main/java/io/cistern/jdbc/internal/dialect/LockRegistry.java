package io.cistern.jdbc.internal.dialect;

import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Keeps a member's locks in step with what the member publishes. A lock is named by the SQL text of
 * its function's arguments, which holds only numbers and fixed words.
 */
abstract class LockRegistry implements MemberRegistry {
  /** This keeps a statement well within every database's limit of columns. */
  private static final int LOCKS_PER_STATEMENT = 500;

  // These numbers stand for an entry's fields in the names of locks, and so must never change.
  static final int OVERHEAD = 0;
  static final int LIMIT = 1;
  static final int CLAIM = 2;
  static final int WANTED = 3;
  static final int ORPHANS = 4;

  interface RowReader<T> {
    T read(ResultSet row) throws SQLException;
  }

  final Connection control;
  private final long member;
  private final Set<String> entryLocks = new HashSet<>();
  private final Set<String> alertLocks = new HashSet<>();
  private final Set<String> sessionLocks = new HashSet<>();

  LockRegistry(Connection control, long member) {
    this.control = control;
    this.member = member;
  }

  /** Returns an expression that takes a lock without waiting, and is true if it did. */
  abstract String tryLock(String lock);

  abstract String unlock(String lock);

  abstract Stream<String> locksOf(int field, int value);

  abstract String lockOf(SessionId session);

  abstract String alertLock();

  /** Returns a query for the number and mark of each session that has one of the listed numbers. */
  abstract String findSessions(String numbers);

  abstract String terminateStatement(SessionId session);

  @Override
  public final long member() {
    return member;
  }

  @Override
  public final void publish(int limit, int claim, int wanted, int orphans) throws SQLException {
    Set<String> locks =
        Map.of(LIMIT, limit, CLAIM, claim, WANTED, wanted, ORPHANS, orphans).entrySet().stream()
            .flatMap(field -> locksOf(field.getKey(), Math.min(LARGEST_NUMBER, field.getValue())))
            .collect(Collectors.toSet());
    if (!holdExactly(locks, entryLocks)) {
      throw new SQLException("Another session holds a lock of this member of sharedMaxTotal");
    }
  }

  @Override
  public final void setAlert(boolean raised) throws SQLException {
    holdExactly(raised ? Set.of(alertLock()) : Set.of(), alertLocks);
  }

  @Override
  public final void own(Collection<SessionId> sessions) throws SQLException {
    holdExactly(sessions.stream().map(this::lockOf).collect(Collectors.toSet()), sessionLocks);
  }

  @Override
  public final Set<SessionId> existing(Collection<SessionId> sessions) throws SQLException {
    Set<SessionId> found = new HashSet<>();
    if (!sessions.isEmpty()) {
      String numbers =
          sessions.stream().map(id -> Long.toString(id.number())).collect(Collectors.joining(","));
      found.addAll(rows(control, findSessions(numbers), LockRegistry::sessionId));
      found.retainAll(new HashSet<>(sessions));
    }
    return found;
  }

  @Override
  public final boolean terminate(SessionId session) throws SQLException {
    if (existing(List.of(session)).isEmpty()) {
      return false;
    }
    try {
      Sql.execute(control, terminateStatement(session));
      return true;
    } catch (SQLException refused) {
      if (control.isClosed()) {
        throw refused;
      }
      return false;
    }
  }

  /** Takes the missing locks before it releases any, and tells whether it has them all. */
  private boolean holdExactly(Set<String> wanted, Set<String> held) throws SQLException {
    List<String> changes = new ArrayList<>();
    wanted.stream().filter(lock -> !held.contains(lock)).forEach(changes::add);
    held.stream().filter(lock -> !wanted.contains(lock)).forEach(changes::add);
    for (int from = 0; from < changes.size(); from += LOCKS_PER_STATEMENT) {
      List<String> some =
          changes.subList(from, Math.min(changes.size(), from + LOCKS_PER_STATEMENT));
      String query =
          some.stream()
              .map(lock -> (wanted.contains(lock) ? tryLock(lock) : unlock(lock)) + " AS l")
              .collect(Collectors.joining(", ", "SELECT ", ""));
      try (Statement statement = control.createStatement();
          ResultSet results = statement.executeQuery(query)) {
        results.next();
        for (int i = 0; i < some.size(); i++) {
          if (wanted.contains(some.get(i)) && results.getBoolean(i + 1)) {
            held.add(some.get(i));
          } else {
            held.remove(some.get(i));
          }
        }
      }
    }
    return held.size() == wanted.size();
  }

  /** Reads a session's number and mark from the first two columns. */
  static SessionId sessionId(ResultSet row) throws SQLException {
    return new SessionId(row.getLong(1), row.getLong(2));
  }

  /** Turns a user's text into a number that is the same in every JVM. */
  static long hash(String text) {
    UUID digest = UUID.nameUUIDFromBytes(text.getBytes(StandardCharsets.UTF_8));
    return digest.getMostSignificantBits() ^ digest.getLeastSignificantBits();
  }

  static <T> List<T> rows(Connection connection, String query, RowReader<T> reader)
      throws SQLException {
    List<T> values = new ArrayList<>();
    try (Statement statement = connection.createStatement();
        ResultSet rows = statement.executeQuery(query)) {
      while (rows.next()) {
        values.add(reader.read(rows));
      }
    }
    return values;
  }
}
