package io.cistern.jdbc.internal.logical;

import io.cistern.internal.engine.KeyedPool;
import io.cistern.internal.engine.Slot;
import io.cistern.internal.runtime.PoolRuntime;
import io.cistern.internal.runtime.RunningPool;
import io.cistern.jdbc.internal.session.JdbcCounts;
import io.cistern.jdbc.internal.session.Pin;
import java.util.EnumMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;

/**
 * The open handles of a pool that multiplexes. The engine sees only those that have a connection,
 * so this class counts them all, and reports a forgotten one that has none. Any thread may use it.
 */
public final class OpenHandles implements RunningPool, JdbcCounts.HandleCounts {
  private static final long CHECK_PERIOD = TimeUnit.SECONDS.toNanos(1);

  final Set<Binding> bindings = ConcurrentHashMap.newKeySet();
  private final Map<BindingOwner, Unbound> unbound = new ConcurrentHashMap<>();
  private final KeyedPool<?, ?> engine;
  private final PoolRuntime runtime;

  /** Only the housekeeper uses this field. */
  private long checkedAt;

  private record Unbound(long since, Slot.Borrow borrow) {}

  OpenHandles(KeyedPool<?, ?> engine, PoolRuntime runtime) {
    this.engine = engine;
    this.runtime = runtime;
    checkedAt = runtime.ticker().nanos();
    runtime.add(this);
  }

  void addUnbound(BindingOwner handle, Binding last) {
    unbound.put(handle, new Unbound(runtime.ticker().nanos(), last.slot.borrow()));
  }

  void removeUnbound(BindingOwner handle) {
    unbound.remove(handle);
  }

  /** Leaves out the handles that have been reported as leaks. */
  @Override
  public int count() {
    return unbound.size()
        + bindings.stream()
            .filter(Binding::isOpen)
            .mapToInt(binding -> binding.holders().size())
            .sum();
  }

  /**
   * Counts the connections that no waiter can have, by reason. One that is in a call is left out.
   */
  @Override
  public Map<Pin, Integer> pins() {
    Map<Pin, Integer> counts = new EnumMap<>(Pin.class);
    for (Binding binding : bindings) {
      Pin pin = binding.isInTransaction() ? Pin.TRANSACTION : binding.session.continuity.pin();
      for (BindingOwner holder : binding.holders()) {
        if (pin == null && holder.tryEnter()) {
          try {
            pin = holder.pin(binding);
          } finally {
            holder.exitQuietly();
          }
        }
      }
      if (pin != null && binding.isOpen()) {
        counts.merge(pin, 1, Integer::sum);
      }
    }
    return counts;
  }

  @Override
  public String name() {
    return engine.name();
  }

  @Override
  public void tick() {
    long now = runtime.ticker().nanos();
    if (now - checkedAt < CHECK_PERIOD) {
      return;
    }
    checkedAt = now;
    // The pool has taken these back, and their handles may never be closed.
    bindings.removeIf(binding -> !binding.isOpen());
    unbound.forEach(
        (handle, rest) -> {
          if (now - rest.since() >= engine.leakThreshold() && unbound.remove(handle, rest)) {
            engine.reportLeakedHandle(rest.borrow(), now - rest.since());
          }
        });
  }

  @Override
  public void beginClose() {}

  @Override
  public void close() {
    runtime.remove(this);
    unbound.clear();
  }
}
