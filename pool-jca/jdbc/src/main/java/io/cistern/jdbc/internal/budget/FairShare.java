package io.cistern.jdbc.internal.budget;

import io.cistern.jdbc.internal.dialect.MemberRegistry;
import io.cistern.jdbc.internal.dialect.MemberRegistry.Entry;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * The rule by which members divide the cap. It is a pure function of the members' entries, so all
 * members that have read the same entries reach the same shares, and none needs to lead.
 */
final class FairShare {
  private FairShare() {}

  /**
   * The places that stay free. A new member's control connection must log in before it can claim a
   * place, so they hold at least one new member's sessions outside its pool.
   */
  static int headroom(int limit, int overhead) {
    return Math.max(overhead, limit < 10 ? 1 : Math.max(2, limit / 20));
  }

  /** The places for control connections and pooled connections together. */
  static int capacity(int limit, int overhead) {
    return limit - headroom(limit, overhead);
  }

  /** Each member needs its sessions outside the pool, and one pooled connection. */
  static int mostMembers(int limit, int overhead) {
    return Math.min(MemberRegistry.MOST_MEMBERS, capacity(limit, overhead) / (overhead + 1));
  }

  /**
   * Returns each member's share, in the order of the entries. What the members want is met first,
   * evenly from the bottom. Room that is left lets members keep idle connections, again evenly.
   *
   * @param room the places for pooled connections
   * @param fixed the members that do not give up their claims, around which the others must share
   */
  static int[] divide(int room, List<Entry> members, Set<Long> fixed) {
    int count = members.size();
    int[] floors = new int[count];
    int[] wanted = new int[count];
    int[] claims = new int[count];
    for (int i = 0; i < count; i++) {
      Entry entry = members.get(i);
      boolean isFixed = !fixed.isEmpty() && fixed.contains(entry.member());
      claims[i] = entry.claim();
      floors[i] = isFixed ? entry.claim() : 0;
      wanted[i] = isFixed ? entry.claim() : entry.wanted();
    }
    return raiseEvenly(room, raiseEvenly(room, floors, wanted, claims), claims, claims);
  }

  /** Raises each share from its floor toward its ceiling, to the highest level that has room. */
  private static int[] raiseEvenly(int room, int[] floors, int[] ceilings, int[] claims) {
    int level = 0;
    for (int step = Integer.highestOneBit(Math.max(1, room)); step > 0; step /= 2) {
      level += sumAt(level + step, floors, ceilings) <= room ? step : 0;
    }
    int[] shares = new int[floors.length];
    for (int i = 0; i < shares.length; i++) {
      shares[i] = shareAt(level, floors[i], ceilings[i]);
    }
    // The odd places stay with members that already have them, so that no connection closes.
    int left = room - IntStream.of(shares).sum();
    for (boolean holders : List.of(true, false)) {
      for (int i = 0; i < shares.length && left > 0; i++) {
        if (shares[i] == level && ceilings[i] > level && (claims[i] > level) == holders) {
          shares[i]++;
          left--;
        }
      }
    }
    return shares;
  }

  private static int sumAt(int level, int[] floors, int[] ceilings) {
    int sum = 0;
    for (int i = 0; i < floors.length; i++) {
      sum += shareAt(level, floors[i], ceilings[i]);
    }
    return sum;
  }

  private static int shareAt(int level, int floor, int ceiling) {
    return Math.max(floor, Math.min(level, ceiling));
  }
}
