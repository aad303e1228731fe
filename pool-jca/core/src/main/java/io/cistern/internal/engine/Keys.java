package io.cistern.internal.engine;

import io.cistern.internal.stats.CloseReason;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * A pool's keys, from first use to retirement. They are found without the lock, and added and
 * retired under it. Only a key with no connections, chores or waiters retires, so a borrower who
 * still sees a retired one finds nothing in it and looks again under the lock.
 */
final class Keys<K, C> {
  private final KeyedPool<K, C> pool;
  private final Map<K, SubPool<K, C>> byKey = new ConcurrentHashMap<>();
  private final Map<String, SubPool<K, C>> liveByLabel = new ConcurrentHashMap<>();

  // Guarded by the lock.
  private final List<SubPool<K, C>> pinnedKeys = new ArrayList<>();
  private int inOutage;

  Keys(KeyedPool<K, C> pool) {
    this.pool = pool;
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

  /**
   * Tells the listener of a live key, without the lock, and takes that back if it came too late.
   */
  void announce(SubPool<K, C> key) {
    pool.listener.keyLive(key);
    if (!key.live) {
      pool.listener.keyRetired(key);
    }
  }

  // The caller holds the lock for all that follows.

  List<SubPool<?, C>> withConnections() {
    return pool.slots.stream().<SubPool<?, C>>map(slot -> slot.key).distinct().toList();
  }

  List<SubPool<K, C>> pinned() {
    return pinnedKeys;
  }

  /** The number of live keys that cannot connect. */
  int inOutage() {
    return inOutage;
  }

  /** Tells whether that is news. */
  boolean setInOutage(SubPool<?, C> key, boolean failing) {
    if (key.inOutage == failing) {
      return false;
    }
    key.inOutage = failing;
    inOutage += failing ? 1 : -1;
    return true;
  }

  /** Returns null if the key is new and there are too many. */
  @Nullable SubPool<K, C> findOrAdd(K key) {
    SubPool<K, C> found = byKey.get(key);
    return found != null || byKey.size() >= pool.limits.maxKeys ? found : add(key);
  }

  private SubPool<K, C> add(K key) {
    return byKey.computeIfAbsent(key, absent -> new SubPool<>(pool, key, pool.now()));
  }

  SubPool<K, C> pin(K key) {
    SubPool<K, C> pinned = add(key);
    if (!pinned.pinned && !pool.closed) {
      pinned.pinned = true;
      pinnedKeys.add(pinned);
      pinned.stillToOpenInitially = pool.limits.initialSize;
      makeLive(pinned);
      pool.dispatcher.fill(pinned);
    }
    return pinned;
  }

  void makeLive(SubPool<K, C> key) {
    key.live = true;
    SubPool<K, C> replaced = liveByLabel.put(key.label(), key);
    if (replaced != null && replaced != key) {
      replaced.live = false;
      replaced.hasConnected = false;
      setInOutage(replaced, false);
      pool.doomAll(Arrays.asList(replaced.slots), CloseReason.CLEARED);
      retireIfNeverLive(replaced);
    }
  }

  /** Lets a key that does not connect leave nothing behind. */
  void retireIfNeverLive(SubPool<?, C> key) {
    if (!key.live) {
      retireIfEmpty(key);
    }
  }

  /** Retires a key that has not been used for too long, once its connections have closed. */
  void retireIfUnused(SubPool<K, C> key, long now) {
    if (!key.pinned && isUnused(key, now) && key.waiters.isEmpty() && key.active() == 0) {
      pool.doomAll(Arrays.asList(key.slots), CloseReason.IDLE);
      retireIfEmpty(key);
    }
  }

  boolean isUnused(SubPool<?, C> key, long now) {
    return !key.pinned && now - key.usedAt >= pool.limits.keyIdleTime;
  }

  void retireAll() {
    List.copyOf(all()).forEach(this::retire);
  }

  private void retireIfEmpty(SubPool<?, C> key) {
    if (key.slots.length == 0
        && key.closing == 0
        && key.supply.isEmpty()
        && key.waiters.isEmpty()) {
      retire(key);
    }
  }

  private void retire(SubPool<?, C> key) {
    if (!key.retired) {
      key.retired = true;
      key.live = false;
      setInOutage(key, false);
      byKey.remove(key.key, key);
      liveByLabel.remove(key.label(), key);
      pool.lock.afterUnlock(() -> pool.listener.keyRetired(key));
    }
  }
}
