package io.cistern.adapter;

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
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.TimeUnit;
import org.glassfish.hk2.api.PreDestroy;
import org.jspecify.annotations.Nullable;

/**
 * Runs tasks on the server's WorkManager. All work is marked as long-running, since Liberty would
 * otherwise queue a connect behind the very requests that wait for it. A worker therefore stays for
 * a moment after its task, to take the next.
 */
final class Workers implements Executor, PreDestroy {
  private static final long LINGER_MILLIS = 1000;

  private final WorkManager manager;
  private final SynchronousQueue<Runnable> handOff = new SynchronousQueue<>();
  private final CountDownLatch stopped = new CountDownLatch(1);

  private volatile boolean stopping;

  @Inject
  Workers(WorkManager manager) {
    this.manager = manager;
  }

  @Override
  public void execute(Runnable task) {
    if (stopping) {
      // The pools then close their connections on threads of their own.
      throw new RejectedExecutionException(
          "A server may accept work from an adapter that stops, and never run it");
    }
    if (!handOff.offer(task)) {
      // The server's threads remember the class loader of whoever gave them work, or made them.
      Thread thread = Thread.currentThread();
      ClassLoader callers = thread.getContextClassLoader();
      thread.setContextClassLoader(manager.getClass().getClassLoader());
      try {
        manager.scheduleWork(new Worker(task));
      } catch (WorkException e) {
        throw new RejectedExecutionException(e);
      } finally {
        thread.setContextClassLoader(callers);
      }
    }
  }

  void takeNoMore() {
    stopping = true;
  }

  /** Runs the task after a delay, unless the adapter stops first. */
  void later(Duration delay, Runnable task) {
    Runnable delayed =
        () -> {
          try {
            if (!stopped.await(delay.toMillis(), TimeUnit.MILLISECONDS)) {
              task.run();
            }
          } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
          }
        };
    try {
      execute(delayed);
    } catch (RejectedExecutionException e) {
      PoolHost.LOG.log(Level.DEBUG, "The server takes no more work", e);
    }
  }

  @Override
  public void preDestroy() {
    stopped.countDown();
    while (handOff.offer(() -> {})) {
      // Each offer wakes one idle worker, which then sees the stop.
    }
  }

  private final class Worker implements Work, WorkContextProvider {
    private static final long serialVersionUID = 1;

    private transient @Nullable Runnable task;
    private volatile boolean released;

    Worker(Runnable task) {
      this.task = task;
    }

    @Override
    public void run() {
      Thread thread = Thread.currentThread();
      ClassLoader servers = thread.getContextClassLoader();
      thread.setContextClassLoader(Workers.class.getClassLoader());
      try {
        while (task != null) {
          task.run();
          boolean ending = released || stopped.getCount() == 0;
          task = ending ? null : handOff.poll(LINGER_MILLIS, TimeUnit.MILLISECONDS);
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
      hints.setHint(HintsContext.NAME_HINT, "cistern-worker");
      hints.setHint(HintsContext.LONGRUNNING_HINT, true);
      return List.of(hints);
    }
  }
}
