package io.cistern.internal.engine;

import static io.cistern.internal.engine.PoolLock.HELD;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.cistern.internal.stats.CloseReason;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * A pool's sub-pools, from the first use of a key to its retirement. They are found without the
 * lock, and are added and retired under it. Only a sub-pool with no connections, tasks or waiters
 * retires, so a borrower who still sees a retired one finds it empty and looks again under the
 * lock.
 */
final class SubPools<K, C> {
  private static final int MOST_REFUSALS_KEPT = 1000;
  private static final long REFUSAL_KEPT_FOR = TimeUnit.SECONDS.toNanos(60);

  private final PoolState<K, C> state;
  private final Connections<C> connections;
  private final Map<K, SubPool<K, C>> byKey = new ConcurrentHashMap<>();
  private final Map<String, SubPool<K, C>> liveByLabel = new ConcurrentHashMap<>();

  @GuardedBy(HELD)
  private final List<SubPool<K, C>> pinned = new ArrayList<>();

  /** The backoff of refused keys that have retired, so that their next borrowers wait for it. */
  @GuardedBy(HELD)
  private Map<Object, Backoff> recentRefusals = new LinkedHashMap<>();

  @GuardedBy(HELD)
  private int inOutage;

  SubPools(PoolState<K, C> state, Connections<C> connections) {
    this.state = state;
    this.connections = connections;
  }

  @Nullable SubPool<K, C> find(K key) {
    return byKey.get(key);
  }

  @Nullable SubPool<K, C> labelled(String label) {
    return liveByLabel.get(label);
  }

  Collection<SubPool<K, C>> all() {
    return byKey.values();
  }

  Collection<SubPool<K, C>> live() {
    return liveByLabel.values();
  }

  /** Tells the listener of a live key, without the lock, and withdraws news that came too late. */
  void announce(SubPool<?, C> subPool) {
    state.listener.keyLive(subPool);
    if (!subPool.live) {
      state.listener.keyRetired(subPool);
    }
  }

  @GuardedBy(HELD)
  Set<SubPool<?, C>> withConnections() {
    Set<SubPool<?, C>> found = new LinkedHashSet<>();
    for (Slot<C> slot : state.slots) {
      found.add(slot.subPool);
    }
    return found;
  }

  @GuardedBy(HELD)
  List<SubPool<K, C>> pinned() {
    return pinned;
  }

  /** Whether the passing of time can retire a key or end the memory of a refusal. */
  @GuardedBy(HELD)
  boolean needsSweeps() {
    return byKey.size() > pinned.size() || !recentRefusals.isEmpty();
  }

  /** The number of live keys that cannot connect. */
  @GuardedBy(HELD)
  int inOutage() {
    return inOutage;
  }

  /** Tells whether the call changed anything. */
  @GuardedBy(HELD)
  boolean setInOutage(SubPool<?, C> subPool, boolean failing) {
    if (subPool.inOutage == failing) {
      return false;
    }
    subPool.inOutage = failing;
    inOutage += failing ? 1 : -1;
    return true;
  }

  /** Returns null if the key is new and there are too many keys. */
  @GuardedBy(HELD)
  @Nullable SubPool<K, C> findOrAdd(K key) {
    SubPool<K, C> found = byKey.get(key);
    return found != null || byKey.size() >= state.limits.maxKeys ? found : add(key);
  }

  @GuardedBy(HELD)
  SubPool<K, C> pin(K key) {
    SubPool<K, C> found = byKey.get(key);
    SubPool<K, C> subPool = found != null ? found : add(key);
    if (!subPool.pinned && !state.closed) {
      pinned.add(subPool);
      subPool.pinned = true;
      subPool.stillToOpenInitially = state.limits.initialSize;
      makeLive(subPool);
    }
    return subPool;
  }

  @GuardedBy(HELD)
  void makeLive(SubPool<K, C> subPool) {
    SubPool<K, C> replaced = liveByLabel.get(subPool.label());
    if (replaced != null && replaced != subPool) {
      replaced.live = false;
      replaced.hasConnected = false;
      setInOutage(replaced, false);
      connections.retireAll(Arrays.asList(replaced.slots), CloseReason.CLEARED);
      state.changed(replaced);
    }
    liveByLabel.put(subPool.label(), subPool);
    subPool.live = true;
    state.changed(subPool);
  }

  /** Retires a key that has not connected, or has been replaced, as soon as it is empty. */
  @GuardedBy(HELD)
  void retireIfNotLive(SubPool<?, C> subPool) {
    if (!subPool.live) {
      retireIfEmpty(subPool);
    }
  }

  /** Retires a key that has not been used for too long, once its connections have closed. */
  @GuardedBy(HELD)
  void retireIfUnused(SubPool<K, C> subPool, long now) {
    if (isUnused(subPool, now) && subPool.waiters.isEmpty() && subPool.active() == 0) {
      connections.retireAll(Arrays.asList(subPool.slots), CloseReason.IDLE);
      retireIfEmpty(subPool);
    }
  }

  @GuardedBy(HELD)
  boolean isUnused(SubPool<?, C> subPool, long now) {
    return !subPool.pinned && now - subPool.usedAt >= state.limits.keyIdleTime;
  }

  @GuardedBy(HELD)
  void retireAll() {
    for (SubPool<K, C> subPool : List.copyOf(all())) {
      retire(subPool);
    }
    forgetRefusals();
  }

  @GuardedBy(HELD)
  void forgetRefusals() {
    recentRefusals = new LinkedHashMap<>();
  }

  /** A key may hold a password, so a refused key is not kept for long. */
  @GuardedBy(HELD)
  void forgetOldRefusals(long now) {
    for (Iterator<Backoff> oldest = recentRefusals.values().iterator(); oldest.hasNext(); ) {
      boolean recent = now - oldest.next().retryAt() < REFUSAL_KEPT_FOR;
      if (recent && recentRefusals.size() <= MOST_REFUSALS_KEPT) {
        return;
      }
      oldest.remove();
    }
  }

  @GuardedBy(HELD)
  private SubPool<K, C> add(K key) {
    Backoff earlier = recentRefusals.remove(key);
    SubPool<K, C> subPool =
        new SubPool<>(state, key, earlier != null ? earlier : new Backoff(), state.now());
    byKey.put(key, subPool);
    return subPool;
  }

  @GuardedBy(HELD)
  private void retireIfEmpty(SubPool<?, C> subPool) {
    if (subPool.slots.length == 0
        && subPool.closing == 0
        && subPool.pendingTasks.isEmpty()
        && subPool.waiters.isEmpty()
        && !hasOverdueOpen(subPool)) {
      retire(subPool);
    }
  }

  /** An overdue open may still succeed, and its connection then needs the sub-pool. */
  @GuardedBy(HELD)
  private boolean hasOverdueOpen(SubPool<?, C> subPool) {
    for (IoTask<C> task : state.overdueTasks) {
      if (task.beneficiary == subPool && task.isOpen()) {
        return true;
      }
    }
    return false;
  }

  @GuardedBy(HELD)
  private void retire(SubPool<?, C> subPool) {
    if (subPool.retired) {
      return;
    }
    state.lock.afterUnlock(() -> state.listener.keyRetired(subPool));
    if (subPool.live) {
      state.reachability.keyRetired(subPool);
    }
    subPool.live = false;
    setInOutage(subPool, false);
    liveByLabel.remove(subPool.label(), subPool);
    byKey.remove(subPool.key, subPool);
    subPool.retired = true;
    if (subPool.backoff.cause() == Backoff.Cause.REFUSED) {
      recentRefusals.put(subPool.key, subPool.backoff);
      forgetOldRefusals(state.now());
    }
  }
}
