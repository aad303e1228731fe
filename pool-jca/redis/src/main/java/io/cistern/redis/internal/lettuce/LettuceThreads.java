package io.cistern.redis.internal.lettuce;

import io.cistern.internal.runtime.Deadline;
import io.lettuce.core.metrics.CommandLatencyRecorder;
import io.lettuce.core.resource.ClientResources;
import io.lettuce.core.resource.Transports;
import io.netty.channel.EventLoopGroup;
import io.netty.util.concurrent.DefaultThreadFactory;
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

/** Lettuce's event loops, executors and timer, on threads that keep no application's classes. */
final class LettuceThreads {
  private static final long SHUTDOWN_SECONDS = 5;

  private final List<Thread> threads = new CopyOnWriteArrayList<>();
  private final ClientResources resources;
  private final EventLoopGroup eventLoops;

  LettuceThreads() {
    resources = onBlankThread(this::start);
    eventLoops = onBlankThread(() -> allocateEventLoops(resources));
  }

  private ClientResources start() {
    Thread.currentThread().setContextClassLoader(LettuceThreads.class.getClassLoader());
    return ClientResources.builder()
        .eventLoopGroupProvider(RestartingLoops.eventLoops(this::threadFactory))
        .eventExecutorGroup(RestartingLoops.executors(this::threadFactory))
        .timer(RestartingLoops.timer(this::threadFactory))
        .commandLatencyRecorder(CommandLatencyRecorder.disabled())
        .nettyCustomizer(new SocketSetup())
        .build();
  }

  /**
   * Lettuce would stop the event loops with their last client, even as the next client takes them.
   * This reference keeps them until {@link #stop}.
   */
  private static EventLoopGroup allocateEventLoops(ClientResources resources) {
    Thread.currentThread().setContextClassLoader(LettuceThreads.class.getClassLoader());
    return resources.eventLoopGroupProvider().allocate(Transports.eventLoopGroupClass());
  }

  ClientResources resources() {
    return resources;
  }

  /**
   * Stops the threads and waits for their end. They still load classes after Netty reports them
   * stopped, and a server may close the class loader next.
   */
  void stop() {
    // Lettuce stops only what it has made itself.
    resources.timer().stop();
    List.of(
            resources.shutdown(0, SHUTDOWN_SECONDS, TimeUnit.SECONDS),
            resources.eventLoopGroupProvider().shutdown(0, SHUTDOWN_SECONDS, TimeUnit.SECONDS),
            // The provider leaves the loops running for a client that has not finished closing.
            eventLoops.shutdownGracefully(0, SHUTDOWN_SECONDS, TimeUnit.SECONDS),
            resources
                .eventExecutorGroup()
                .shutdownGracefully(0, SHUTDOWN_SECONDS, TimeUnit.SECONDS))
        .forEach(stopping -> stopping.awaitUninterruptibly(SHUTDOWN_SECONDS, TimeUnit.SECONDS));
    Deadline end = Deadline.after(System.nanoTime(), TimeUnit.SECONDS.toNanos(SHUTDOWN_SECONDS));
    try {
      for (Thread thread : threads) {
        TimeUnit.NANOSECONDS.timedJoin(thread, end.nanosLeft());
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  static boolean isCurrent() {
    return Thread.currentThread() instanceof OwnThread;
  }

  private ThreadFactory threadFactory(String name) {
    return new DefaultThreadFactory("cistern-" + name, true) {
      @Override
      protected Thread newThread(Runnable task, String threadName) {
        Thread thread = onBlankThread(() -> new OwnThread(task, threadName));
        thread.setContextClassLoader(LettuceThreads.class.getClassLoader());
        threads.add(thread);
        return thread;
      }
    };
  }

  /**
   * A new thread keeps its maker's inheritable thread locals and, before Java 24, the class loaders
   * on its maker's stack. Lettuce's resources keep such loaders too. So threads and resources are
   * made on a thread that has neither.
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

  private static final class OwnThread extends FastThreadLocalThread {
    OwnThread(Runnable task, String name) {
      super(task, name);
    }
  }
}
