package io.cistern.jdbc.internal.budget;

import io.cistern.jdbc.internal.dialect.MemberRegistry;
import io.cistern.jdbc.internal.dialect.MemberRegistry.Entry;
import io.cistern.jdbc.internal.dialect.MemberRegistry.SessionId;
import io.cistern.jdbc.internal.dialect.MemberRegistry.SessionInfo;
import java.sql.SQLException;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;

/** A server's sessions and locks on a fake clock. A closed session lingers, and its locks too. */
final class SimulatedDatabase {
  final Random random;
  long now;
  int mostSessions;
  long statements;
  long entryReadings;
  long sessionReadings;
  int terminated;

  /** Runs before each statement, so that other members can act in the middle of a step. */
  Runnable betweenStatements = () -> {};

  private final Map<SessionId, Long> lastActive = new LinkedHashMap<>();
  private final Map<SessionId, Long> endsAt = new LinkedHashMap<>();
  private final Map<Long, Entry> entries = new TreeMap<>();
  private final Map<SessionId, Long> owners = new HashMap<>();
  private final Set<Long> alerts = new HashSet<>();
  private long lastNumber;

  SimulatedDatabase(long seed) {
    random = new Random(seed);
  }

  static long millis(long millis) {
    return TimeUnit.MILLISECONDS.toNanos(millis);
  }

  SessionId logIn() {
    SessionId session = new SessionId(++lastNumber, 0);
    lastActive.put(session, now);
    mostSessions = Math.max(mostSessions, lastActive.size());
    return session;
  }

  /** Runs a statement on a session, and tells whether the session is alive. */
  boolean use(SessionId session) {
    return !endsAt.containsKey(session) && lastActive.replace(session, now) != null;
  }

  void close(SessionId session) {
    endsAt.putIfAbsent(session, now + millis(random.nextInt(40)));
  }

  void advance(long nanos) {
    now += nanos;
    for (SessionId session : List.copyOf(endsAt.keySet())) {
      if (endsAt.get(session) <= now) {
        endsAt.remove(session);
        lastActive.remove(session);
        alerts.remove(session.number());
        if (entries.remove(session.number()) != null) {
          owners.values().removeIf(owner -> owner == session.number());
        }
      }
    }
  }

  MemberRegistry registryOn(SessionId control) {
    return new Registry(control);
  }

  /** Like the real registries, it sends no statement for a change that changes nothing. */
  private final class Registry implements MemberRegistry {
    private final SessionId control;
    private List<Integer> published = List.of(0, 0, 0, 0);
    private Set<SessionId> owned = Set.of();
    private boolean alerting;

    Registry(SessionId control) {
      this.control = control;
    }

    private void statement() throws SQLException {
      betweenStatements.run();
      statements++;
      if (!use(control)) {
        throw new SQLException("The session has ended");
      }
    }

    @Override
    public long member() {
      return control.number();
    }

    @Override
    public boolean register(int overhead) throws SQLException {
      statement();
      entries.put(member(), new Entry(member(), overhead, 0, 0, 0, 0));
      return true;
    }

    @Override
    public void publish(int limit, int claim, int wanted, int orphans) throws SQLException {
      List<Integer> numbers = List.of(limit, claim, wanted, orphans);
      if (!numbers.equals(published)) {
        statement();
        published = numbers;
        int overhead = entries.get(member()).overhead();
        entries.put(member(), new Entry(member(), overhead, limit, claim, wanted, orphans));
      }
    }

    @Override
    public List<Entry> members() throws SQLException {
      statement();
      entryReadings++;
      return List.copyOf(entries.values());
    }

    @Override
    public void setAlert(boolean raised) throws SQLException {
      if (raised != alerting) {
        statement();
        alerting = raised;
        if (raised) {
          alerts.add(member());
        } else {
          alerts.remove(member());
        }
      }
    }

    @Override
    public boolean isAlertRaised() throws SQLException {
      statement();
      return !alerts.isEmpty();
    }

    @Override
    public void own(Collection<SessionId> sessions) throws SQLException {
      Set<SessionId> listed = Set.copyOf(sessions);
      if (!listed.equals(owned)) {
        statement();
        owned.forEach(owners::remove);
        owned = listed;
        owned.forEach(session -> owners.put(session, member()));
      }
    }

    @Override
    public List<SessionInfo> sessions() throws SQLException {
      statement();
      sessionReadings++;
      return lastActive.entrySet().stream()
          .map(
              each ->
                  new SessionInfo(
                      each.getKey(), owners.getOrDefault(each.getKey(), 0L), now - each.getValue()))
          .toList();
    }

    @Override
    public Set<SessionId> existing(Collection<SessionId> sessions) throws SQLException {
      if (!sessions.isEmpty()) {
        statement();
      }
      return sessions.stream().filter(lastActive::containsKey).collect(Collectors.toSet());
    }

    @Override
    public boolean terminate(SessionId session) throws SQLException {
      statement();
      terminated++;
      close(session);
      return lastActive.containsKey(session);
    }
  }
}
