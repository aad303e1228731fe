package io.cistern.internal.runtime;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.cistern.internal.text.Texts;
import java.lang.System.Logger.Level;
import java.security.PrivilegedAction;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * The threads and the clock that pools share: workers for whatever does I/O, and one housekeeping
 * loop that does none. The loop runs while there is a pool, as one long task of its executor.
 */
public final class PoolRuntime implements AutoCloseable {
  /** The housekeeper's period, and so the precision of idle and holding times. */
  public static final long TICK = TimeUnit.MILLISECONDS.toNanos(100);

  /** Even a look at a resting pool costs cache misses, so such a pool is asked only this often. */
  private static final long REST_PERIOD = TimeUnit.SECONDS.toNanos(1);

  private static final int STACK_FRAMES_FOR_EXECUTOR = 1000;
  private static final AtomicInteger THREAD_NUMBERS = new AtomicInteger();

  /** A thread for each of many idle pools would cost more in wake-ups than in work. */
  private static final TickLoop STANDALONE_LOOP =
      new TickLoop(task -> newThread("housekeeper", task).start(), TICK);

  private final Executor workers;
  private final TickLoop loop;
  private final Runnable tick = this::tick;
  private final Ticker ticker;
  private final List<RunningPool> pools = new CopyOnWriteArrayList<>();
  private final Queue<Runnable> postponed = new ConcurrentLinkedQueue<>();

  private volatile boolean restEnded;

  /** Emptied with the last pool, since no further tick would let go of that pool. */
  private volatile List<RunningPool> awake = List.of();

  /** Only the ticking thread uses this field. */
  private long askedAt;

  @GuardedBy("this")
  private boolean closed;

  /**
   * Runs on the given threads. Neither executor may block or run a task on the calling thread; a
   * task that an executor rejects gets a thread of its own.
   *
   * @param longRunning runs the housekeeping loop. A test that calls {@link #tick} itself passes an
   *     executor that drops the loop
   */
  public PoolRuntime(Executor workers, Executor longRunning, Ticker ticker) {
    this(workers, new TickLoop(task -> submit(longRunning, task), TICK), ticker);
  }

  private PoolRuntime(Executor workers, TickLoop loop, Ticker ticker) {
    this.workers = workers;
    this.loop = loop;
    this.ticker = ticker;
  }

  /**
   * Runs on daemon threads of its own, which end soon after their work, and a shared housekeeper.
   */
  public static PoolRuntime standalone() {
    Executor workers =
        new ThreadPoolExecutor(
            0,
            Integer.MAX_VALUE,
            1,
            TimeUnit.SECONDS,
            new SynchronousQueue<>(),
            task -> newThread("worker", task));
    return new PoolRuntime(workers, STANDALONE_LOOP, Ticker.SYSTEM);
  }

  public Ticker ticker() {
    return ticker;
  }

  @SuppressWarnings("ReferenceEquality")
  public boolean usesSystemClock() {
    return ticker == Ticker.SYSTEM;
  }

  /**
   * Runs a task on a worker, which survives whatever the task throws. While no thread can be had,
   * or if the caller's stack is nearly full, the housekeeper starts the task at a later tick.
   */
  public void execute(Runnable task) {
    Runnable guarded = () -> runGuarded(task);
    try {
      requireStack(STACK_FRAMES_FOR_EXECUTOR);
      submit(workers, guarded);
    } catch (StackOverflowError e) {
      postponed.add(guarded);
    } catch (RuntimeException | Error noThread) {
      boolean first = postponed.isEmpty();
      postponed.add(guarded);
      if (first) {
        Failures.log(
            Level.WARNING, "No thread can be had for a pool's work, which has to wait", noThread);
      }
    }
  }

  /** Does one round of every pool's housekeeping. */
  public void tick() {
    startPostponed();
    for (RunningPool pool : poolsAwake()) {
      try {
        pool.tick();
      } catch (RuntimeException | Error e) {
        Failures.log(Level.ERROR, Texts.nameOf(pool.name()) + ": housekeeping failed", e);
      }
    }
  }

  private List<RunningPool> poolsAwake() {
    try {
      long now = ticker.nanos();
      if (restEnded || now - askedAt >= REST_PERIOD) {
        restEnded = false;
        awake = pools.stream().filter(pool -> !pool.restsFor(REST_PERIOD)).toList();
        askedAt = now;
        forgetIfNoPools();
      }
      return awake;
    } catch (RuntimeException | Error e) {
      // The heap may be full, and the pools then need their housekeeping most.
      restEnded = true;
      return pools;
    }
  }

  /** Has the next tick ask again which pools rest. */
  public void endRest() {
    restEnded = true;
  }

  /** Closes every pool. The pools wait for their borrowers side by side, not one after another. */
  @Override
  public void close() {
    synchronized (this) {
      closed = true;
    }
    List<RunningPool> open = List.copyOf(pools);
    open.forEach(RunningPool::beginClose);
    open.forEach(RunningPool::close);
  }

  public synchronized void add(RunningPool pool) {
    if (closed) {
      throw new IllegalStateException(
          Texts.nameOf(pool.name()) + " cannot start: Cistern has been stopped");
    }
    if (pools.isEmpty()) {
      loop.add(tick);
    }
    pools.add(pool);
    endRest();
  }

  public synchronized void remove(RunningPool pool) {
    if (pools.remove(pool) && pools.isEmpty()) {
      loop.remove(tick);
    }
    forgetIfNoPools();
    endRest();
  }

  private void forgetIfNoPools() {
    if (pools.isEmpty()) {
      awake = List.of();
    }
  }

  /** Only the ticking thread takes tasks off the queue, so a task that fails to start stays. */
  private void startPostponed() {
    try {
      for (Runnable task = postponed.peek(); task != null; task = postponed.peek()) {
        submit(workers, task);
        postponed.remove();
      }
    } catch (RuntimeException | Error noThread) {
      Failures.log(Level.DEBUG, "There is still no thread", noThread);
    }
  }

  private static void runGuarded(Runnable task) {
    try {
      task.run();
    } catch (RuntimeException | Error e) {
      Failures.log(Level.ERROR, "A task of a pool failed", e);
    }
  }

  /**
   * Overflows here if the stack is nearly full. An overflow inside an executor could leave the
   * executor locked.
   */
  private static int requireStack(int frames) {
    return frames == 0 ? 0 : 1 + requireStack(frames - 1);
  }

  private static void submit(Executor executor, Runnable task) {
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
