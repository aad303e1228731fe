package io.cistern.jdbc.internal.budget;

import io.cistern.jdbc.internal.dialect.MemberRegistry;
import io.cistern.jdbc.internal.dialect.MemberRegistry.Entry;
import io.cistern.jdbc.internal.dialect.MemberRegistry.SessionId;
import io.cistern.jdbc.internal.dialect.MemberRegistry.SessionInfo;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/**
 * Deals with the members whose locks do not tell the truth about their sessions.
 *
 * <ul>
 *   <li>A member whose control connection has ended has no locks, but may still have sessions. Its
 *       last claim stays reserved for a moment, and its sessions count as orphans while they last.
 *   <li>A frozen or cut-off member keeps its locks and its sessions. Its room is free only once the
 *       sessions have ended, so a member that needs the room terminates them.
 * </ul>
 */
final class PeerMonitor {
  /** This is time enough for the member to rejoin, or for others to publish its orphans. */
  static final long RESERVED_FOR = TimeUnit.MILLISECONDS.toNanos(600);

  /** A member is suspect once none of its sessions has begun or ended a statement for this long. */
  static final long SUSPECT_AFTER = TimeUnit.SECONDS.toNanos(9);

  /** All members look silent just after the server has paused, or its clock has jumped. */
  private static final long CONFIRMED_AFTER = TimeUnit.SECONDS.toNanos(1);

  /** MySQL gives a session's quiet time in whole seconds. */
  private static final long SAME_MOMENT = TimeUnit.SECONDS.toNanos(1);

  private record Reservation(int places, long since) {}

  private final MemberRegistry registry;
  private final boolean direct;
  private final Consumer<String> warnings;
  private final Deque<Reservation> reservations = new ArrayDeque<>();

  /** The sessions that a silent member may have, though it lists them nowhere, with that member. */
  private final Map<SessionId, Long> unlisted = new HashMap<>();

  private Set<Long> memberIds = Set.of();
  private List<Entry> members = List.of();
  private Map<SessionId, Long> owners = Map.of();
  private Map<Long, Long> suspectSince = Map.of();
  private int orphans;
  private boolean outdated = true;
  private long checkedAt;
  private long untilNextSuspect;

  /**
   * Makes the monitor of one control connection.
   *
   * @param direct false behind a proxy, which keeps a closed connection's session for others
   */
  PeerMonitor(MemberRegistry registry, boolean direct, Consumer<String> warnings) {
    this.registry = registry;
    this.direct = direct;
    this.warnings = warnings;
  }

  void sawMembers(List<Entry> current, long now) {
    memberIds = current.stream().map(Entry::member).collect(Collectors.toSet());
    for (Entry earlier : members) {
      if (earlier.limit() > 0 && !memberIds.contains(earlier.member())) {
        reservations.add(new Reservation(earlier.claim() + earlier.overhead(), now));
        outdated = true;
      }
    }
    members = current;
  }

  /** The places of the members that have only just gone. */
  int reserved(long now) {
    reservations.removeIf(reservation -> now - reservation.since() >= RESERVED_FOR);
    return reservations.stream().mapToInt(Reservation::places).sum();
  }

  int orphans() {
    return orphans
        + (int) unlisted.values().stream().filter(owner -> !memberIds.contains(owner)).count();
  }

  /**
   * Reads the server's sessions if that is due, and terminates silent members' if they are in the
   * way.
   */
  void check(boolean needsRoom, Periods periods, long now) throws SQLException {
    boolean urgent = orphans > 0 || (needsRoom && !suspectSince.isEmpty());
    long period = urgent ? periods.unsatisfied() : Math.min(periods.calm(), untilNextSuspect);
    if (!outdated && now - checkedAt < period) {
      return;
    }
    outdated = false;
    checkedAt = now;
    untilNextSuspect = SUSPECT_AFTER;
    Map<Long, Long> suspects = new HashMap<>();
    List<SessionInfo> sessions = registry.sessions();
    if (!unlisted.isEmpty()) {
      Set<SessionId> silent =
          sessions.stream()
              .filter(session -> session.quietNanos() >= SUSPECT_AFTER - SAME_MOMENT)
              .map(SessionInfo::id)
              .collect(Collectors.toSet());
      unlisted.keySet().retainAll(silent);
    }
    for (Map.Entry<Long, List<SessionInfo>> each : groupByOwner(sessions).entrySet()) {
      long owner = each.getKey();
      long quiet = quietTime(owner, each.getValue());
      if (quiet < SUSPECT_AFTER) {
        untilNextSuspect = Math.min(untilNextSuspect, SUSPECT_AFTER - quiet);
        continue;
      }
      Long since = suspectSince.get(owner);
      suspects.put(owner, since == null ? now : since);
      if (since == null) {
        noteUnlisted(owner, each.getValue().size(), quiet, sessions);
      } else if (needsRoom && now - since >= CONFIRMED_AFTER) {
        terminate(owner, each.getValue());
      }
    }
    suspectSince = suspects;
  }

  private Map<Long, List<SessionInfo>> groupByOwner(List<SessionInfo> sessions) {
    Map<SessionId, Long> earlier = direct ? owners : Map.of();
    Map<Long, List<SessionInfo>> byOwner = new HashMap<>();
    owners = new HashMap<>();
    orphans = 0;
    for (SessionInfo session : sessions) {
      long owner = session.owner() != 0 ? session.owner() : earlier.getOrDefault(session.id(), 0L);
      if (owner != 0 && owner != registry.member()) {
        orphans += session.owner() == 0 ? 1 : 0;
        owners.put(session.id(), owner);
        byOwner.computeIfAbsent(owner, key -> new ArrayList<>()).add(session);
      }
    }
    return byOwner;
  }

  /** A member whose control session this login cannot see may well be alive. */
  private long quietTime(long owner, List<SessionInfo> sessions) {
    boolean hidden =
        sessions.stream().anyMatch(session -> session.owner() != 0)
            && sessions.stream().noneMatch(session -> session.id().number() == owner);
    return hidden ? 0 : sessions.stream().mapToLong(SessionInfo::quietNanos).min().orElse(0);
  }

  /**
   * A member can freeze after a login and before it has listed the session. Sessions that fell
   * silent with the member may therefore fill the rest of its claim. They may also be another
   * program's, so they are only counted, until they end or are used.
   */
  private void noteUnlisted(long owner, int listed, long quiet, List<SessionInfo> sessions) {
    for (Entry entry : members) {
      if (direct && entry.member() == owner) {
        sessions.stream()
            .filter(session -> !owners.containsKey(session.id()) && session.owner() == 0)
            .filter(session -> Math.abs(session.quietNanos() - quiet) <= SAME_MOMENT)
            .limit(Math.max(0, entry.claim() + entry.overhead() - listed))
            .forEach(session -> unlisted.put(session.id(), owner));
      }
    }
  }

  /** The control session stays until the others have gone, since its locks keep them counted. */
  private void terminate(long owner, List<SessionInfo> sessions) throws SQLException {
    int ended = 0;
    for (SessionInfo session : sessions) {
      boolean isControl = session.id().number() == owner;
      if ((!isControl || sessions.size() == 1) && registry.terminate(session.id()) && !isControl) {
        ended++;
      }
    }
    if (ended > 0) {
      warnings.accept(
          "needs the room of a member of sharedMaxTotal that has been silent for %d s, and has ended %d of its sessions"
              .formatted(TimeUnit.NANOSECONDS.toSeconds(SUSPECT_AFTER + CONFIRMED_AFTER), ended));
    }
  }
}
