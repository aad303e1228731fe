package io.cistern.internal.engine;

import static io.cistern.internal.engine.PoolLock.HELD;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.cistern.internal.engine.Probe.Outcome;
import io.cistern.internal.engine.Probe.Purpose;
import io.cistern.internal.runtime.PoolRuntime;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a pool's health true while somebody watches it. A pool that nobody watches sends nothing.
 *
 * <p>A round asks one key with a {@link Probe}, and a few more keys if that one fails or is slow.
 * The pool is down if a round finds a key that fails and no key that works. Keys with connections
 * are asked first, since they cost no login and are the likeliest to work. A pool whose keys have
 * all retired asks the last of those.
 */
final class HealthCheck<K, C> {
  /** How long a server may leave a round unanswered, unless its connects are slow anyway. */
  static final long SILENCE_LIMIT = TimeUnit.SECONDS.toNanos(3);

  /** A pool's first login also loads the driver's classes. */
  private static final long FIRST_SILENCE_LIMIT = TimeUnit.SECONDS.toNanos(10);

  private static final long WATCHED_FOR = TimeUnit.MINUTES.toNanos(5);
  private static final long PERIOD = TimeUnit.SECONDS.toNanos(5);
  private static final long PERIOD_IN_TROUBLE = TimeUnit.SECONDS.toNanos(2);
  private static final long FIRST_REPEAT_OF_REFUSAL = TimeUnit.MINUTES.toNanos(1);
  private static final int MOST_KEYS_IN_A_ROUND = 4;
  private static final int RETRIES_WHILE_RECOVERING = 8;

  private final PoolState<K, C> state;
  private final SubPools<K, C> subPools;
  private final Connections<C> connections;
  private final CapacityAllocator<C> allocator;
  private final Reachability reachability;

  /** The probes of the round under way. The list is empty between rounds. */
  @GuardedBy(HELD)
  private final List<Probe<C>> probes = new ArrayList<>();

  /** The keys that the round asks if its first key does not answer. */
  @GuardedBy(HELD)
  private final Deque<SubPool<?, C>> further = new ArrayDeque<>();

  @GuardedBy(HELD)
  private long watchedUntil;

  @GuardedBy(HELD)
  private long roundAt;

  @GuardedBy(HELD)
  private long advancedAt;

  /** How long the round has waited, without the time for which this JVM stood still. */
  @GuardedBy(HELD)
  private long waited;

  @GuardedBy(HELD)
  private long answersBefore;

  @GuardedBy(HELD)
  private int inOutageBefore;

  @GuardedBy(HELD)
  private int repeatedRefusals;

  /** Whether the last round asked the pool's own key, not live, and the server refused it. */
  @GuardedBy(HELD)
  private boolean ownKeyRefused;

  /** Whether the round under way is the first since somebody began to watch. */
  @GuardedBy(HELD)
  private boolean firstRound;

  HealthCheck(
      PoolState<K, C> state,
      SubPools<K, C> subPools,
      Connections<C> connections,
      CapacityAllocator<C> allocator) {
    this.state = state;
    this.subPools = subPools;
    this.connections = connections;
    this.allocator = allocator;
    reachability = state.reachability;
    watchedUntil = state.now();
    roundAt = watchedUntil - Limits.LONG_AGO;
  }

  /** Notes that somebody watches, and tells whether the health is not yet up to date. */
  @GuardedBy(HELD)
  boolean watch() {
    long now = state.now();
    boolean begins = now - watchedUntil >= 0;
    watchedUntil = now + WATCHED_FOR;
    if (begins || firstRound) {
      state.endRest();
      firstRound = true;
      tick(now);
      firstRound &= !probes.isEmpty();
    }
    return firstRound;
  }

  @GuardedBy(HELD)
  void tick(long now) {
    if (state.closed || state.suspended) {
      endRound();
      return;
    }
    if (probes.isEmpty() && now - watchedUntil < 0 && timeUntilRound(now) <= 0) {
      beginRound(now);
    }
    if (!probes.isEmpty()) {
      advance(now);
    }
  }

  /** The time for which the housekeeper may leave the pool alone, as far as its health goes. */
  @GuardedBy(HELD)
  long timeToRest(long now) {
    if (!probes.isEmpty() || reachability.failingNewKey(now) != null) {
      return 0;
    }
    return now - watchedUntil < 0 ? timeUntilRound(now) : Limits.NEVER;
  }

  @GuardedBy(HELD)
  Probe<C> probe(SubPool<?, C> subPool, Purpose purpose) {
    return new Probe<>(subPool, connections, allocator, purpose);
  }

  /** Returns the key to try in a pool that has no live key, if the pool knows of one. */
  @GuardedBy(HELD)
  @Nullable SubPool<K, C> addKeyToTry(long now) {
    SubPool<?, ?> failing = reachability.failingNewKey(now);
    K own = state.connector.ownKey();
    Object key =
        own != null ? own : failing != null ? failing.key : reachability.retiredKeys.peekFirst();
    return key == null ? null : add(key);
  }

  @GuardedBy(HELD)
  @SuppressWarnings("unchecked") // Every key of this pool has the type K.
  private @Nullable SubPool<K, C> add(Object known) {
    K key = (K) known;
    boolean absent = subPools.find(key) == null;
    SubPool<K, C> subPool = subPools.findOrAdd(key);
    if (subPool != null && absent) {
      subPool.addedByProbe = true;
      state.changed(subPool);
    }
    return subPool;
  }

  @GuardedBy(HELD)
  private long timeUntilRound(long now) {
    if (isRecovering()) {
      return 0;
    }
    return reachability.down || reachability.failedSinceAnswer || subPools.inOutage() > 0
        ? PERIOD_IN_TROUBLE - (now - roundAt)
        : PERIOD - Math.min(now - roundAt, now - reachability.answeredAt);
  }

  @GuardedBy(HELD)
  private boolean isRecovering() {
    return subPools.inOutage() > 0 && subPools.inOutage() < inOutageBefore;
  }

  @GuardedBy(HELD)
  private void beginRound(long now) {
    List<SubPool<?, C>> working = new ArrayList<>();
    List<SubPool<?, C>> failing = new ArrayList<>();
    for (SubPool<K, C> subPool : subPools.live()) {
      if (mayAsk(subPool, now)) {
        (subPool.inOutage ? failing : working).add(subPool);
      }
    }
    Collections.shuffle(working);
    Collections.shuffle(failing);
    if (!working.isEmpty()) {
      retry(failing, isRecovering() ? RETRIES_WHILE_RECOVERING : 1, now);
    }
    roundAt = now;
    advancedAt = now;
    waited = 0;
    answersBefore = reachability.answers;
    inOutageBefore = subPools.inOutage();
    Purpose purpose = mayRepeatRefusal(now) ? Purpose.CHECK_DESPITE_REFUSAL : Purpose.CHECK;
    choose(working.isEmpty() ? failing : working, now);
    boolean noLiveKey = subPools.live().isEmpty();
    if (noLiveKey && reachability.down && ownKeyRefused && purpose == Purpose.CHECK) {
      return; // The key has retired, so its backoff can no longer hold the next login back.
    }
    SubPool<?, C> first = noLiveKey ? addKeyToTry(now) : further.poll();
    if (first == null) {
      // Keys that are about to retire are asked again once they have.
      reachability.down &= hasUnusedKey(now);
    } else {
      probes.add(probe(first, purpose));
    }
  }

  @GuardedBy(HELD)
  private boolean hasUnusedKey(long now) {
    for (SubPool<K, C> subPool : subPools.live()) {
      if (subPools.isUnused(subPool, now)) {
        return true;
      }
    }
    return false;
  }

  /** A tenant may have been removed since its key retired, so a refusal is no outage. */
  @GuardedBy(HELD)
  private boolean isRemoved(SubPool<?, C> subPool) {
    return subPool.backoff.cause() == Backoff.Cause.REFUSED && reachability.staysRetired(subPool);
  }

  @GuardedBy(HELD)
  private void askOtherRetiredKeys() {
    for (Object key : reachability.retiredKeys) {
      SubPool<K, C> subPool = key.equals(probes.get(0).subPool.key) ? null : add(key);
      if (subPool != null) {
        probes.add(probe(subPool, Purpose.CHECK));
      }
    }
  }

  @GuardedBy(HELD)
  private boolean mayAsk(SubPool<K, C> subPool, long now) {
    return !subPools.isUnused(subPool, now) && !subPool.mayLackLogin(now) && !isStale(subPool);
  }

  /**
   * A user who has changed a password leaves a key with the old one. Its refusal says nothing of
   * other users, and a repeat could only lock the account.
   */
  @GuardedBy(HELD)
  private boolean isStale(SubPool<?, C> subPool) {
    return subPool.backoff.cause() == Backoff.Cause.REFUSED && subPool.hasBorrowersLogin();
  }

  /**
   * Servers lock an account after some refused logins, so the pause doubles without end. Without
   * any repeat, a pool whose readiness check keeps all borrowers away would stay down for good.
   */
  @GuardedBy(HELD)
  private boolean mayRepeatRefusal(long now) {
    if (!reachability.down) {
      repeatedRefusals = 0;
      return false;
    }
    long pause = FIRST_REPEAT_OF_REFUSAL << Math.min(repeatedRefusals, 20);
    boolean due =
        reachability.refusedAt - reachability.answeredAt > 0
            && now - reachability.refusedAt >= pause;
    repeatedRefusals += due ? 1 : 0;
    return due;
  }

  @GuardedBy(HELD)
  private void choose(List<SubPool<?, C>> candidates, long now) {
    further.clear();
    for (SubPool<?, C> subPool : candidates) {
      if (subPool.slots.length > 0
          && !subPool.hangs(now)
          && (subPool.active() < subPool.slots.length || Probe.isInUse(subPool, now))) {
        further.addFirst(subPool);
      } else {
        further.addLast(subPool);
      }
      if (further.size() > MOST_KEYS_IN_A_ROUND) {
        further.removeLast();
      }
    }
  }

  /** Lets keys that nobody uses leave their outage, but never piles up attempts that hang. */
  @GuardedBy(HELD)
  private void retry(List<SubPool<?, C>> failing, int most, long now) {
    for (SubPool<?, C> subPool : failing) {
      if (subPool.stalledTasks(now) > 0) {
        return;
      }
    }
    for (SubPool<?, C> subPool : failing.subList(0, Math.min(most, failing.size()))) {
      probe(subPool, Purpose.CHECK).advance(now);
    }
  }

  @GuardedBy(HELD)
  private void advance(long now) {
    waited += Math.min(now - advancedAt, 2 * PoolRuntime.TICK);
    advancedAt = now;
    Outcome ofFirst = probes.get(0).advance(now);
    boolean works = reachability.answers != answersBefore || ofFirst == Outcome.IN_USE;
    if (!works && (ofFirst != Outcome.PENDING || waited >= Probe.SLOW_ANSWER)) {
      while (!further.isEmpty()) {
        probes.add(probe(further.remove(), Purpose.CHECK));
      }
      if (probes.size() == 1 && subPools.live().isEmpty()) {
        askOtherRetiredKeys();
      }
    }
    boolean pending = false;
    boolean failed = false;
    for (Probe<C> probe : probes) {
      Outcome outcome = probe.advance(now);
      works |= outcome == Outcome.IN_USE;
      pending |= outcome == Outcome.PENDING;
      failed |=
          outcome == Outcome.FAILED
              && probe.subPool.backoff.cause() != Backoff.Cause.SERVER_FULL
              && !isStale(probe.subPool)
              && !isRemoved(probe.subPool);
    }
    if (works) {
      conclude(false);
    } else if (!pending) {
      conclude(failed || (reachability.down && state.slots.isEmpty()));
    } else if (waited >= silenceLimit()) {
      if (!failed) {
        long seconds = TimeUnit.NANOSECONDS.toSeconds(waited);
        state.counters.failed(new TimeoutException("no answer within " + seconds + " s"));
      }
      conclude(true);
    }
  }

  @GuardedBy(HELD)
  private long silenceLimit() {
    return state.usualConnectTime == 0
        ? FIRST_SILENCE_LIMIT
        : Math.max(SILENCE_LIMIT, 3 * state.usualConnectTime);
  }

  @GuardedBy(HELD)
  private void conclude(boolean down) {
    SubPool<?, C> first = probes.get(0).subPool;
    ownKeyRefused =
        first.key.equals(state.connector.ownKey())
            && first.backoff.cause() == Backoff.Cause.REFUSED;
    reachability.down = down;
    for (Probe<C> probe : probes) {
      if (isRemoved(probe.subPool)) {
        reachability.retiredKeys.remove(probe.subPool.key);
      }
    }
    endRound();
  }

  @GuardedBy(HELD)
  private void endRound() {
    probes.clear();
    further.clear();
    firstRound = false;
  }
}
