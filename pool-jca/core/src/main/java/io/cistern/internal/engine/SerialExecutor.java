package io.cistern.internal.engine;

import java.lang.System.Logger.Level;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Runs tasks one at a time and in order, on borrowed threads. At most one drainer runs: the one
 * that raised the count from zero. Past a limit, tasks are dropped rather than hoarded.
 */
final class SerialExecutor implements Executor {
  private static final System.Logger LOG = System.getLogger("io.cistern");
  private static final int MOST_QUEUED = 10_000;

  private final Executor threads;
  private final Queue<Runnable> tasks = new ConcurrentLinkedQueue<>();
  private final AtomicInteger unfinished = new AtomicInteger();

  SerialExecutor(Executor threads) {
    this.threads = threads;
  }

  @Override
  public void execute(Runnable task) {
    if (unfinished.get() < MOST_QUEUED) {
      tasks.add(task);
      if (unfinished.getAndIncrement() == 0) {
        threads.execute(this::drain);
      }
    }
  }

  private void drain() {
    do {
      try {
        tasks.remove().run();
      } catch (RuntimeException | Error e) {
        LOG.log(Level.WARNING, "A listener of a pool failed", e);
      }
    } while (unfinished.decrementAndGet() > 0);
  }
}
