package io.cistern.jdbc.internal.logical;

import io.cistern.internal.runtime.PoolRuntime;
import io.cistern.internal.stats.CloseReason;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Gets connections back from handles that are not using them, while borrowers wait.
 *
 * <ul>
 *   <li>A handle that comes to rest gives its connection up by itself, if handles' pauses are long
 *       enough to be worth two hand-overs. A sweep takes the others, once they have rested from one
 *       look to the next.
 *   <li>One sweeper at most runs, on a worker, and only while somebody waits.
 *   <li>A sweep only tries a handle's lock, and decides under it. So either the sweep finds the
 *       handle in a call, or that call finds the connection gone and borrows again.
 * </ul>
 */
public final class Multiplexer {
  private static final long SWEEP_PERIOD = TimeUnit.MILLISECONDS.toNanos(2);
  private static final long WORTHWHILE_PAUSE = TimeUnit.MICROSECONDS.toNanos(500);
  private static final long LONGEST_COUNTED_PAUSE = TimeUnit.MILLISECONDS.toNanos(50);

  /** A handle that is left alone this long after its transaction has been forgotten. */
  private static final long FORGOTTEN_AFTER = TimeUnit.SECONDS.toNanos(1);

  /** The bindings that may be taken at rest. It stays empty unless the pool multiplexes. */
  private final Set<Binding> bindings;

  /** The bindings that a transaction has borrowed, and has left to a handle that was not closed. */
  private final Set<Binding> outliving = ConcurrentHashMap.newKeySet();

  private final boolean multiplexing;
  private final PoolRuntime runtime;
  private final AtomicInteger waiters = new AtomicInteger();
  private final AtomicBoolean sweeping = new AtomicBoolean();

  /** The mean time between a rest and the handle's next use. It is a guess, so updates may race. */
  private long meanPause = 2 * WORTHWHILE_PAUSE;

  Multiplexer(@Nullable OpenHandles handles, PoolRuntime runtime) {
    multiplexing = handles != null;
    bindings = handles == null ? Set.of() : handles.bindings;
    this.runtime = runtime;
  }

  /** Notes a borrower that has found no idle connection. {@link #waitEnded} must follow. */
  public void waitBegins() {
    waiters.incrementAndGet();
    startSweeper();
  }

  public void waitEnded() {
    waiters.decrementAndGet();
  }

  void notePause(long nanos) {
    meanPause += (Math.min(nanos, LONGEST_COUNTED_PAUSE) - meanPause) / 16;
  }

  boolean pausesAreLong() {
    return meanPause >= WORTHWHILE_PAUSE;
  }

  void outlivesTransaction(Binding binding) {
    binding.outlivedAt = System.nanoTime();
    binding.usesAtEnd = binding.slot.uses();
    outliving.add(binding);
    startSweeper();
  }

  void forget(Binding binding) {
    outliving.remove(binding);
  }

  private boolean hasWork() {
    return waiters.get() > 0 && (multiplexing || !outliving.isEmpty());
  }

  private void startSweeper() {
    if (hasWork() && !sweeping.get() && sweeping.compareAndSet(false, true)) {
      runtime.execute(this::sweepWhileNeeded);
    }
  }

  private void sweepWhileNeeded() {
    try {
      while (hasWork() && !Thread.currentThread().isInterrupted()) {
        sweep();
        LockSupport.parkNanos(this, SWEEP_PERIOD);
      }
    } finally {
      sweeping.set(false);
    }
    startSweeper();
  }

  private void sweep() {
    int wanted = waiters.get();
    for (Binding binding : bindings) {
      List<BindingOwner> holders = binding.holders();
      if (wanted > 0 && holders.size() == 1 && binding.slot.isWanted()) {
        BindingOwner holder = holders.get(0);
        boolean rests =
            binding.seenCalls == holder.calls
                && underLock(holder, () -> holder.pin(binding) == null);
        binding.seenCalls = rests ? -1 : holder.calls;
        if (rests) {
          wanted--;
          // Closing a statement may wait for the server, so each connection gets a worker.
          runtime.execute(() -> underLock(holder, () -> holder.giveUp(binding)));
        }
      }
    }
    outliving.removeIf(this::reclaimIfForgotten);
  }

  /** Takes the connection of each handle that is at rest, wanted or not, and returns how many. */
  public int takeAllAtRest() {
    int taken = 0;
    for (Binding binding : List.copyOf(bindings)) {
      for (BindingOwner holder : binding.holders()) {
        taken += underLock(holder, () -> holder.giveUp(binding)) ? 1 : 0;
      }
    }
    return taken;
  }

  private static boolean underLock(BindingOwner holder, BooleanSupplier step) {
    if (!holder.tryEnter()) {
      return false;
    }
    try {
      return step.getAsBoolean();
    } finally {
      holder.exitQuietly();
    }
  }

  /** Tells whether the binding needs no further look. */
  private boolean reclaimIfForgotten(Binding binding) {
    if (!binding.isOpen()
        || binding.isInTransaction()
        || binding.slot.uses() != binding.usesAtEnd) {
      return true;
    }
    if (System.nanoTime() - binding.outlivedAt < FORGOTTEN_AFTER || !binding.slot.isWanted()) {
      return false;
    }
    // The handle loses its results, and borrows again if it is used after all.
    return binding.holders().stream()
        .findFirst()
        .map(holder -> underLock(holder, () -> reclaim(binding)))
        .orElse(true);
  }

  private static boolean reclaim(Binding binding) {
    if (binding.slot.uses() == binding.usesAtEnd
        && !binding.isInTransaction()
        && !binding.session.control.hasBegun()) {
      binding.abortedWithTransaction = true;
      binding.slot.revoke(binding.lease, CloseReason.ABANDONED);
    }
    return true;
  }
}
