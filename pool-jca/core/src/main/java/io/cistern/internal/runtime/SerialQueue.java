package io.cistern.internal.runtime;

import java.lang.System.Logger.Level;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Runs tasks one at a time, in the order in which they were added. At most one thread drains the
 * queue: the thread started for the task that raised the count from zero. Past a limit, tasks are
 * dropped rather than hoarded.
 */
public final class SerialQueue {
  private static final int MOST_QUEUED = 10_000;

  private final Queue<Runnable> tasks = new ConcurrentLinkedQueue<>();
  private final AtomicInteger unfinished = new AtomicInteger();

  /** Tells whether the caller must now have {@link #drain} run. */
  public boolean add(Runnable task) {
    if (unfinished.get() >= MOST_QUEUED) {
      return false;
    }
    tasks.add(task);
    return unfinished.getAndIncrement() == 0;
  }

  public void drain() {
    do {
      try {
        tasks.remove().run();
      } catch (Throwable e) {
        Failures.log(Level.WARNING, "A listener of a pool failed", e);
      }
    } while (unfinished.decrementAndGet() > 0);
  }
}
