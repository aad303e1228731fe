package io.cistern.internal.runtime;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * The housekeeper's thread. It runs while there is a task to repeat, and only the removal of the
 * last task ends it: no interrupt does, and no {@code Error}.
 */
final class TickLoop {
  private final class Run implements Runnable {
    volatile boolean stopped;
    volatile @Nullable Thread thread;

    @Override
    public void run() {
      thread = Thread.currentThread();
      while (!stopped) {
        try {
          LockSupport.parkNanos(this, period);
          // An interrupt would make every later park return at once.
          Thread.interrupted();
          for (Runnable task : tasks) {
            task.run();
          }
        } catch (Throwable e) {
          // The heap is too full even to report the failure. The next round tries again.
        }
      }
    }
  }

  private final Executor executor;
  private final long period;
  private final List<Runnable> tasks = new CopyOnWriteArrayList<>();

  @GuardedBy("this")
  private @Nullable Run current;

  TickLoop(Executor executor, long period) {
    this.executor = executor;
    this.period = period;
  }

  /** Adds nothing if the loop needs a thread and the executor throws. */
  synchronized void add(Runnable task) {
    if (current == null) {
      Run run = new Run();
      executor.execute(run);
      current = run;
    }
    tasks.add(task);
  }

  synchronized void remove(Runnable task) {
    tasks.remove(task);
    if (tasks.isEmpty() && current != null) {
      current.stopped = true;
      LockSupport.unpark(current.thread);
      current = null;
    }
  }
}
