package io.cistern.internal.engine;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * A borrow that holds no thread. It stands in the same queue as a {@link BlockingBorrow} and takes
 * the same steps, on a timer's thread where that borrow would wake up.
 *
 * <ul>
 *   <li>The monitor guards {@code alarm} and {@code ended}, so the waiter leaves only once.
 *   <li>Cancelling the future does what an interrupt does to a blocking borrow. A connection that
 *       comes too late for the future goes back to the pool.
 * </ul>
 */
final class AsyncBorrow<K, C> extends Waiter<C> {
  private final PoolState<K, C> state;
  private final BlockingBorrow<K, C> steps;
  private final ScheduledExecutorService timer;
  private final CompletableFuture<Slot<C>> result = new CompletableFuture<>();
  private @Nullable Future<?> alarm;
  private boolean ended;

  AsyncBorrow(
      PoolState<K, C> state,
      BlockingBorrow<K, C> steps,
      long maxWait,
      ScheduledExecutorService timer) {
    super(state.now(), maxWait);
    this.state = state;
    this.steps = steps;
    this.timer = timer;
  }

  CompletableFuture<Slot<C>> start(K key) {
    try {
      steps.join(key, this);
      var unused = result.whenComplete((slot, failure) -> wakeIfWaiting());
      step(false);
      return result;
    } catch (RuntimeException | Error e) {
      // The stack may be full, so this only leaves marks for the next holder of the lock.
      abandoned = true;
      state.lock.needsRepair = true;
      throw e;
    }
  }

  @Override
  boolean isInterrupted() {
    return result.isDone();
  }

  @Override
  boolean needsWaking() {
    return true;
  }

  @Override
  void wake() {
    try {
      timer.execute(this::stepOnTimer);
    } catch (RejectedExecutionException stopped) {
      stepOnTimer();
    }
  }

  private void wakeIfWaiting() {
    if (isWaiting()) {
      wake();
    }
  }

  private void stepOnTimer() {
    try {
      step(true);
    } catch (RuntimeException | Error e) {
      abandoned = true;
      state.lock.needsRepair = true;
      result.completeExceptionally(e);
    }
  }

  private void step(boolean woken) {
    if (woken) {
      steps.wokenUp(this);
    }
    if (resetAlarm(steps.stays(this))) {
      leave();
    }
  }

  /** Sets the time of the next step, and tells whether this step is the one that ends the wait. */
  private synchronized boolean resetAlarm(boolean waiting) {
    if (ended) {
      return false;
    }
    if (alarm != null) {
      alarm.cancel(false);
    }
    ended = !waiting;
    if (waiting) {
      alarm = timer.schedule(this::stepOnTimer, steps.timeToSleep(this), TimeUnit.NANOSECONDS);
    }
    return ended;
  }

  private void leave() {
    try {
      Slot<C> lent = steps.leave(this);
      long number = lent.lease();
      if (!result.complete(lent)) {
        lent.release(number);
      }
    } catch (BorrowException e) {
      result.completeExceptionally(e);
    }
  }
}
