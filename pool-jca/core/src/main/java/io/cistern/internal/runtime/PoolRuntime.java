package io.cistern.internal.runtime;

import static io.cistern.internal.text.Log.LOG;

import io.cistern.internal.text.Texts;
import java.lang.System.Logger.Level;
import java.security.PrivilegedAction;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * The threads and the clock that pools share: workers for whatever does I/O, and one housekeeping
 * loop that does none. The loop runs while there is a pool, as one long task of its executor.
 */
public final class PoolRuntime implements AutoCloseable {
  /** The housekeeper's period, and so the precision of idle and holding times. */
  public static final long TICK = TimeUnit.MILLISECONDS.toNanos(100);

  private static final AtomicInteger THREAD_NUMBERS = new AtomicInteger();

  private final Executor workers;
  private final Executor longRunning;
  private final Ticker ticker;
  private final List<RunningPool> pools = new CopyOnWriteArrayList<>();
  private final Queue<Runnable> postponed = new ConcurrentLinkedQueue<>();
  private @Nullable CountDownLatch stopLoop;
  private boolean closed;

  /**
   * Runs on the given threads. Neither executor may block or run a task on the calling thread; a
   * task that one rejects gets a thread of its own.
   *
   * @param longRunning runs the housekeeping loop. A test that calls {@link #tick} itself passes
   *     one that drops it
   */
  public PoolRuntime(Executor workers, Executor longRunning, Ticker ticker) {
    this.workers = workers;
    this.longRunning = longRunning;
    this.ticker = ticker;
  }

  /** Runs on daemon threads of its own, which end soon after their work. */
  public static PoolRuntime standalone() {
    Executor workers =
        new ThreadPoolExecutor(
            0,
            Integer.MAX_VALUE,
            1,
            TimeUnit.SECONDS,
            new SynchronousQueue<>(),
            task -> newThread("worker", task));
    return new PoolRuntime(workers, task -> newThread("housekeeper", task).start(), Ticker.SYSTEM);
  }

  public Ticker ticker() {
    return ticker;
  }

  /** Runs a task on a worker. While no thread can be had, it is tried again at each tick. */
  public void execute(Runnable task) {
    try {
      hand(workers, task);
    } catch (RuntimeException | Error noThread) {
      boolean first = postponed.isEmpty();
      postponed.add(task);
      if (first) {
        LOG.log(
            Level.WARNING, "No thread can be had for a pool's work, which has to wait", noThread);
      }
    }
  }

  /** Does one round of every pool's housekeeping. */
  public void tick() {
    startPostponed();
    for (RunningPool pool : pools) {
      try {
        pool.tick();
      } catch (RuntimeException | Error e) {
        LOG.log(Level.ERROR, "Housekeeping of pool \"" + pool.name() + "\" failed", e);
      }
    }
  }

  /** Closes every pool. They wait for their borrowers side by side, not one after another. */
  @Override
  public void close() {
    synchronized (this) {
      closed = true;
    }
    List<RunningPool> open = List.copyOf(pools);
    open.forEach(RunningPool::beginClose);
    open.forEach(RunningPool::close);
  }

  public void add(RunningPool pool) {
    CountDownLatch stop;
    synchronized (this) {
      if (closed) {
        throw new IllegalStateException(
            Texts.nameOf(pool.name()) + " cannot start: Cistern has been stopped");
      }
      pools.add(pool);
      if (stopLoop != null) {
        return;
      }
      stop = new CountDownLatch(1);
      stopLoop = stop;
    }
    try {
      hand(longRunning, () -> keepHouse(stop));
    } catch (RuntimeException | Error noThread) {
      synchronized (this) {
        pools.remove(pool);
        stopLoop = null;
      }
      throw noThread;
    }
  }

  /** Only the ticking thread takes tasks off the queue. */
  private void startPostponed() {
    try {
      for (Runnable task = postponed.peek(); task != null; task = postponed.peek()) {
        hand(workers, task);
        postponed.remove();
      }
    } catch (RuntimeException | Error noThread) {
      LOG.log(Level.DEBUG, "There is still no thread", noThread);
    }
  }

  public synchronized void remove(RunningPool pool) {
    pools.remove(pool);
    if (pools.isEmpty() && stopLoop != null) {
      stopLoop.countDown();
      stopLoop = null;
    }
  }

  private void keepHouse(CountDownLatch stop) {
    while (stop.getCount() > 0) {
      try {
        if (!stop.await(TICK, TimeUnit.NANOSECONDS)) {
          tick();
        }
      } catch (InterruptedException e) {
        // Without the loop no idle connection would be validated, so only closing ends it.
        LOG.log(Level.DEBUG, "The housekeeper was interrupted and goes on");
      }
    }
  }

  private static void hand(Executor executor, Runnable task) {
    try {
      executor.execute(task);
    } catch (RejectedExecutionException e) {
      newThread("worker", task).start();
    }
  }

  /** Makes a thread that keeps nothing of the application thread that happened to need it. */
  @SuppressWarnings("removal") // Until Java 24 a thread keeps the loaders of its maker's stack.
  public static Thread newThread(String role, Runnable task) {
    String name = "cistern-" + role + "-" + THREAD_NUMBERS.incrementAndGet();
    PrivilegedAction<Thread> make = () -> new Thread(null, task, name, 0, false);
    Thread thread = java.security.AccessController.doPrivileged(make);
    thread.setDaemon(true);
    thread.setContextClassLoader(PoolRuntime.class.getClassLoader());
    return thread;
  }
}
