package io.cistern.jdbc.internal.budget;

import io.cistern.jdbc.internal.dialect.MemberRegistry.Entry;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;

/** One reading of all members' entries, and what {@link FairShare} makes of it for one member. */
final class Survey {
  /** The others stop waiting for a member that has been above its share for this long. */
  private static final long OVERDUE_AFTER = TimeUnit.SECONDS.toNanos(1);

  /** Most orphans are about to end, or to be claimed again by a member that rejoins. */
  private static final long ORPHANS_LAST_AFTER = TimeUnit.MILLISECONDS.toNanos(1500);

  final long readAt;
  final List<Entry> members;

  /** The largest limit of any member, so that members which disagree still apply one rule. */
  final int limit;

  final int orphans;

  /** The claims of all members, and their sessions outside their pools. */
  final int claimed;

  final int target;

  /** The member's target if it wanted everything. */
  final int attainable;

  /** The places that other members are due and have not claimed yet. */
  final int owed;

  /** How many other members wait for their first connection. */
  final int starving;

  final boolean othersWantMore;

  private final int capacity;
  private final Map<Long, Long> aboveShareSince = new HashMap<>();
  private final long orphansSince;

  /** The survey before any has been read. */
  Survey(int ownLimit, long now) {
    readAt = now;
    members = List.of();
    limit = ownLimit;
    capacity = FairShare.capacity(limit, 1);
    orphans = 0;
    claimed = 0;
    target = 0;
    attainable = 1;
    owed = 0;
    starving = 0;
    othersWantMore = false;
    orphansSince = now;
  }

  Survey(List<Entry> members, long self, int ownLimit, Survey previous, long now)
      throws SQLException {
    this.members = members;
    readAt = now;
    int own = indexOf(self);
    limit = Math.max(ownLimit, members.stream().mapToInt(Entry::limit).max().orElse(0));
    capacity =
        FairShare.capacity(limit, members.stream().mapToInt(Entry::overhead).max().orElse(1));
    orphans = members.stream().mapToInt(Entry::orphans).max().orElse(0);
    orphansSince = previous.orphans > 0 ? previous.orphansSince : now;
    int overhead = members.stream().mapToInt(Entry::overhead).sum();
    claimed = overhead + members.stream().mapToInt(Entry::claim).sum();

    int lasting = now - orphansSince >= ORPHANS_LAST_AFTER ? orphans : 0;
    int room = capacity - overhead - lasting;
    int[] shares = FairShare.divide(room, members, Set.of());
    Set<Long> overdue = findOverdue(shares, previous);
    if (overdue.contains(self)) {
      overdue.clear();
    } else if (!overdue.isEmpty()) {
      shares = FairShare.divide(room, members, overdue);
    }
    target = shares[own];

    List<Entry> ifGreedy = new ArrayList<>(members);
    ifGreedy.set(own, new Entry(self, 0, ownLimit, members.get(own).claim(), limit, 0));
    attainable = Math.max(1, FairShare.divide(room, ifGreedy, overdue)[own]);

    int due = 0;
    int withoutAny = 0;
    boolean wantMore = false;
    for (int i = 0; i < shares.length; i++) {
      Entry other = members.get(i);
      if (i != own) {
        due += Math.max(0, shares[i] - other.claim());
        withoutAny += other.claim() == 0 && shares[i] > 0 ? 1 : 0;
        wantMore |= other.wanted() > other.claim();
      }
    }
    owed = due;
    starving = withoutAny;
    othersWantMore = wantMore;
  }

  /** The places that nobody has claimed. The result is negative while the headroom is in use. */
  int free() {
    return capacity - claimed - orphans;
  }

  private int indexOf(long self) throws SQLException {
    for (int i = 0; i < members.size(); i++) {
      if (members.get(i).member() == self) {
        return i;
      }
    }
    // Some drivers reconnect by themselves, and the new session has none of the locks.
    throw new SQLException("The control connection of sharedMaxTotal has lost its locks");
  }

  private Set<Long> findOverdue(int[] shares, Survey previous) {
    Set<Long> overdue = new HashSet<>();
    for (int i = 0; i < shares.length; i++) {
      Entry entry = members.get(i);
      if (entry.claim() > shares[i]) {
        long since = previous.aboveShareSince.getOrDefault(entry.member(), readAt);
        aboveShareSince.put(entry.member(), since);
        if (readAt - since >= OVERDUE_AFTER) {
          overdue.add(entry.member());
        }
      }
    }
    return overdue;
  }
}
