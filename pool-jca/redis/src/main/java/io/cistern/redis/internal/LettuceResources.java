package io.cistern.redis.internal;

import io.lettuce.core.metrics.CommandLatencyRecorder;
import io.lettuce.core.resource.ClientResources;
import io.netty.util.concurrent.DefaultThreadFactory;
import io.netty.util.concurrent.FastThreadLocal;
import io.netty.util.concurrent.FastThreadLocalThread;
import java.security.AccessController;
import java.security.PrivilegedAction;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import reactor.core.scheduler.Schedulers;

/** The threads that Redis pools share. They start at the first connect. Close the pools first. */
public final class LettuceResources implements AutoCloseable {
  private static final long SHUTDOWN_SECONDS = 5;

  private final boolean ownsLibraries;
  private final List<Thread> threads = new CopyOnWriteArrayList<>();
  private @Nullable ClientResources started;
  private boolean closed;

  /**
   * Starts nothing yet.
   *
   * @param ownsLibraries whether Netty and Reactor are loaded for these pools alone and are to be
   *     unloaded with them, as in a resource adapter. Their global state is then cleaned up too
   */
  public LettuceResources(boolean ownsLibraries) {
    this.ownsLibraries = ownsLibraries;
  }

  synchronized ClientResources get() {
    if (closed) {
      throw new IllegalStateException("Cistern's Redis threads have been stopped");
    }
    if (started == null) {
      try (Visit unused = visit()) {
        started =
            onBlankThread(
                () ->
                    ClientResources.builder()
                        .threadFactoryProvider(this::threads)
                        .commandLatencyRecorder(CommandLatencyRecorder.disabled())
                        .nettyCustomizer(new SocketSetup())
                        .build());
      }
    }
    return started;
  }

  /** Ends a {@link #visit}. */
  interface Visit extends AutoCloseable {
    @Override
    void close();
  }

  /**
   * Readies the calling thread for starting clients and connections. Lettuce finds its own classes
   * through the context class loader, which may be an application's with another Lettuce.
   */
  Visit visit() {
    Thread thread = Thread.currentThread();
    ClassLoader before = thread.getContextClassLoader();
    thread.setContextClassLoader(LettuceResources.class.getClassLoader());
    return () -> {
      thread.setContextClassLoader(before);
      leaveThread();
    };
  }

  /** Removes what Netty has put on a thread that will outlive it. */
  void leaveThread() {
    if (ownsLibraries && !(Thread.currentThread() instanceof FastThreadLocalThread)) {
      FastThreadLocal.removeAll();
    }
  }

  @Override
  public synchronized void close() {
    closed = true;
    if (started != null) {
      started
          .shutdown(0, SHUTDOWN_SECONDS, TimeUnit.SECONDS)
          .awaitUninterruptibly(SHUTDOWN_SECONDS, TimeUnit.SECONDS);
      started = null;
      awaitThreads();
      if (ownsLibraries) {
        Schedulers.shutdownNow();
      }
      leaveThread();
    }
  }

  /**
   * They still load classes after Netty reports them stopped, and a server may close the loader
   * next.
   */
  private void awaitThreads() {
    long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(SHUTDOWN_SECONDS);
    try {
      for (Thread thread : threads) {
        TimeUnit.NANOSECONDS.timedJoin(thread, deadline - System.nanoTime());
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    threads.clear();
  }

  /** Threads that keep no class loader of the application that happened to need them. */
  private ThreadFactory threads(String name) {
    return new DefaultThreadFactory("cistern-" + name, true) {
      @Override
      protected Thread newThread(Runnable task, String threadName) {
        Thread thread = onBlankThread(() -> new OwnThread(task, threadName));
        thread.setContextClassLoader(LettuceResources.class.getClassLoader());
        threads.add(thread);
        return thread;
      }
    };
  }

  /**
   * A new thread keeps its maker's inheritable thread locals and, before Java 24, the class loaders
   * on its maker's stack. Lettuce's resources keep such loaders too. So both are made on a thread
   * that has neither.
   */
  @SuppressWarnings("removal")
  private static <T> T onBlankThread(Supplier<T> maker) {
    Executor blank =
        task ->
            AccessController.doPrivileged(
                    (PrivilegedAction<Thread>)
                        () -> new Thread(null, task, "cistern-maker", 0, false))
                .start();
    return CompletableFuture.supplyAsync(maker, blank).join();
  }

  /** Refuses a wait that would keep the awaited reply, and all others, from being read. */
  static void requireMayWait() {
    if (Thread.currentThread() instanceof OwnThread) {
      throw new IllegalStateException(
          "The template cannot wait on the thread that reads Redis's replies."
              + " Call it from another, as with thenApplyAsync");
    }
  }

  private static final class OwnThread extends FastThreadLocalThread {
    OwnThread(Runnable task, String name) {
      super(task, name);
    }
  }
}
