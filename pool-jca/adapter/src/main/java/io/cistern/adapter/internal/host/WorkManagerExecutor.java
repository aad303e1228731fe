package io.cistern.adapter.internal.host;

import static io.cistern.internal.text.Log.LOG;

import io.cistern.internal.runtime.PoolRuntime;
import jakarta.inject.Inject;
import jakarta.resource.spi.work.HintsContext;
import jakarta.resource.spi.work.Work;
import jakarta.resource.spi.work.WorkContext;
import jakarta.resource.spi.work.WorkContextProvider;
import jakarta.resource.spi.work.WorkException;
import jakarta.resource.spi.work.WorkManager;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import org.glassfish.hk2.api.PreDestroy;
import org.jspecify.annotations.Nullable;

/**
 * Runs tasks on the server's WorkManager. All work is marked as long-running, since Liberty would
 * otherwise queue a connect behind the very requests that wait for the connect. Such work costs the
 * server a thread, so a worker stays for a moment after its task to take the next task.
 *
 * <p>Each task that is accepted runs once. A server whose threads are all taken queues work without
 * saying so, so a task that the server has not started in time gets a thread of its own.
 */
final class WorkManagerExecutor implements Executor, PreDestroy {
  private static final long LINGER_MILLIS = 1000;
  private static final long START_MILLIS = 250;

  private final WorkManager manager;
  private final SynchronousQueue<Runnable> handOff = new SynchronousQueue<>();
  private final ScheduledThreadPoolExecutor timer =
      new ScheduledThreadPoolExecutor(
          1, task -> PoolRuntime.newThread("timer", task), new ThreadPoolExecutor.DiscardPolicy());
  private volatile boolean stopping;

  @Inject
  WorkManagerExecutor(WorkManager manager) {
    this.manager = manager;
    timer.setKeepAliveTime(LINGER_MILLIS, TimeUnit.MILLISECONDS);
    timer.allowCoreThreadTimeOut(true);
  }

  @Override
  public void execute(Runnable task) {
    if (handOff.offer(task)) {
      return;
    }
    Worker worker = new Worker(task);
    try {
      // A server may accept work from an adapter that stops, and never run it.
      if (!stopping && schedule(worker)) {
        after(START_MILLIS, worker::startUnlessStarted);
      } else {
        worker.startUnlessStarted();
      }
    } catch (RuntimeException | Error noThread) {
      if (worker.claim() != null) {
        throw noThread;
      }
    }
  }

  /** Tells whether the server accepted the work. */
  private boolean schedule(Work work) {
    // The server's threads remember the class loader of the thread that gave them work or made
    // them.
    Thread thread = Thread.currentThread();
    ClassLoader callers = thread.getContextClassLoader();
    thread.setContextClassLoader(manager.getClass().getClassLoader());
    try {
      manager.scheduleWork(work);
      return true;
    } catch (WorkException | RuntimeException e) {
      LOG.log(Level.DEBUG, "The server takes no more work", e);
      return false;
    } finally {
      thread.setContextClassLoader(callers);
    }
  }

  /** From now on, gives the server no more work. */
  void beginStop() {
    stopping = true;
  }

  /**
   * Runs the task on a worker after a delay, and again after each such delay until the task ends
   * without throwing. The adapter's stop cancels the task.
   */
  void later(Duration delay, Runnable task) {
    long millis = delay.toMillis();
    Runnable attempt = () -> runOrElse(task, () -> later(delay, task));
    after(
        millis,
        () -> {
          if (!stopping) {
            execute(attempt);
          }
        });
  }

  /** Runs a step on the timer's thread. A step that fails, for lack of a thread, is repeated. */
  @SuppressWarnings("FutureReturnValueIgnored") // The step's failures are caught.
  private void after(long millis, Runnable step) {
    timer.schedule(() -> runOrElse(step, () -> after(millis, step)), millis, TimeUnit.MILLISECONDS);
  }

  private static void runOrElse(Runnable task, Runnable onFailure) {
    try {
      task.run();
    } catch (RuntimeException | Error e) {
      onFailure.run();
      LOG.log(Level.ERROR, "A task of Cistern's adapter failed", e);
    }
  }

  @Override
  public void preDestroy() {
    stopping = true;
    timer.shutdownNow();
    while (handOff.offer(() -> {})) {
      // Each offer wakes one idle worker, which then sees the stop.
    }
  }

  /**
   * A server's thread may keep its first work for good, so a worker drops its reference to the
   * task.
   */
  private final class Worker implements Work, WorkContextProvider {
    private static final long serialVersionUID = 1;

    private final AtomicReference<@Nullable Runnable> first;
    private volatile boolean released;

    Worker(Runnable task) {
      first = new AtomicReference<>(task);
    }

    /** Returns the task to the first caller alone. */
    @Nullable Runnable claim() {
      return first.getAndSet(null);
    }

    void startUnlessStarted() {
      if (first.get() != null) {
        PoolRuntime.newThread("worker", this).start();
      }
    }

    @Override
    public void run() {
      Thread thread = Thread.currentThread();
      ClassLoader servers = thread.getContextClassLoader();
      thread.setContextClassLoader(WorkManagerExecutor.class.getClassLoader());
      try {
        Runnable task = claim();
        while (task != null) {
          runOrElse(task, () -> {});
          task = released || stopping ? null : handOff.poll(LINGER_MILLIS, TimeUnit.MILLISECONDS);
        }
      } catch (InterruptedException e) {
        thread.interrupt();
      } finally {
        thread.setContextClassLoader(servers);
      }
    }

    @Override
    public void release() {
      released = true;
    }

    @Override
    public List<WorkContext> getWorkContexts() {
      HintsContext hints = new HintsContext();
      // The work has no name, since GlassFish logs the start and the end of each named work.
      hints.setHint(HintsContext.LONGRUNNING_HINT, true);
      return List.of(hints);
    }
  }
}
