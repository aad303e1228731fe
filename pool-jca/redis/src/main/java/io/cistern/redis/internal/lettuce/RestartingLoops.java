package io.cistern.redis.internal.lettuce;

import static io.cistern.internal.text.Log.LOG;

import io.lettuce.core.resource.DefaultClientResources;
import io.lettuce.core.resource.DefaultEventLoopGroupProvider;
import io.lettuce.core.resource.EventLoopGroupProvider;
import io.lettuce.core.resource.ThreadFactoryProvider;
import io.lettuce.core.resource.Transports;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.IoEventLoop;
import io.netty.channel.IoHandlerFactory;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.SingleThreadIoEventLoop;
import io.netty.channel.nio.NioIoHandler;
import io.netty.util.HashedWheelTimer;
import io.netty.util.Timer;
import io.netty.util.concurrent.DefaultEventExecutorGroup;
import io.netty.util.concurrent.EventExecutor;
import io.netty.util.concurrent.EventExecutorGroup;
import io.netty.util.concurrent.ScheduledFuture;
import io.netty.util.concurrent.SingleThreadEventExecutor;
import java.lang.System.Logger.Level;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Makes event loops, executors and a timer that only their shutdown ends. Netty's own end for good
 * when an {@code Error} escapes, as one does whenever the heap is too full to log a failure.
 */
final class RestartingLoops {
  private static final long PAUSE_NANOS = 50_000_000;
  private static final int BYTES_TO_RESTART = 256 * 1024;

  /** The field keeps the compiler from leaving out the allocation that tests for free memory. */
  @SuppressWarnings("UnusedVariable")
  private static volatile byte @Nullable [] trial;

  private RestartingLoops() {}

  static EventLoopGroupProvider eventLoops(ThreadFactoryProvider threads) {
    return new DefaultEventLoopGroupProvider(DefaultClientResources.DEFAULT_IO_THREADS, threads) {
      @Override
      protected <T extends EventLoopGroup> EventExecutorGroup doCreateEventLoopGroup(
          Class<T> type, int count, io.lettuce.core.resource.ThreadFactoryProvider factories) {
        return switch (Transports.socketChannelClass().getSimpleName()) {
          case "NioSocketChannel" -> group("nio", NioIoHandler.newFactory(), count, factories);
          case "EpollSocketChannel" -> group("epoll", nativeHandlers(), count, factories);
          case "KQueueSocketChannel" -> group("kqueue", nativeHandlers(), count, factories);
          // Another transport, such as io_uring, may not bear a restart and keeps Lettuce's loops.
          default -> super.doCreateEventLoopGroup(type, count, factories);
        };
      }
    };
  }

  /** Lettuce prefers a native transport if the application has one. Cistern depends on none. */
  private static IoHandlerFactory nativeHandlers() {
    Class<?> socket = Transports.socketChannelClass();
    String name = socket.getName().replace("SocketChannel", "IoHandler");
    try {
      return (IoHandlerFactory)
          Class.forName(name, true, socket.getClassLoader()).getMethod("newFactory").invoke(null);
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException("Netty's native transport lacks " + name, e);
    }
  }

  private static EventLoopGroup group(
      String transport, IoHandlerFactory handlers, int count, ThreadFactoryProvider threads) {
    return new MultiThreadIoEventLoopGroup(
        count, threads.getThreadFactory("lettuce-" + transport + "EventLoop"), handlers) {
      @Override
      protected IoEventLoop newChild(Executor thread, IoHandlerFactory io, Object... unused) {
        return new IoLoop(this, thread, io);
      }
    };
  }

  static EventExecutorGroup executors(ThreadFactoryProvider threads) {
    return new DefaultEventExecutorGroup(
        DefaultClientResources.DEFAULT_COMPUTATION_THREADS,
        threads.getThreadFactory("lettuce-eventExecutorLoop")) {
      @Override
      protected EventExecutor newChild(Executor thread, Object... unused) {
        return new TaskLoop(this, thread);
      }
    };
  }

  /** The timer has Netty's default tick and wheel. */
  static Timer timer(ThreadFactoryProvider threads) {
    return new HashedWheelTimer(
        threads.getThreadFactory("lettuce-timer"),
        100,
        TimeUnit.MILLISECONDS,
        /* ticksPerWheel= */ 512,
        /* leakDetection= */ true,
        /* maxPendingTimeouts= */ -1,
        RestartingLoops::attempt);
  }

  /** Runs a task, and tells whether it returned. After an error the method waits for memory. */
  private static boolean attempt(Runnable task) {
    try {
      task.run();
      return true;
    } catch (Error e) {
      awaitMemory();
      try {
        LOG.log(Level.WARNING, "A Redis thread goes on after an error", e);
      } catch (Error unlogged) {
        // The heap is full again, or the logger's classes could not be loaded while it was.
      }
      return false;
    }
  }

  private static void awaitMemory() {
    while (true) {
      try {
        LockSupport.parkNanos(PAUSE_NANOS);
        trial = new byte[BYTES_TO_RESTART];
        trial = null;
        return;
      } catch (OutOfMemoryError stillFull) {
        // The next round tries again.
      }
    }
  }

  private static void runToEnd(Runnable loop) {
    boolean ended = false;
    while (!ended) {
      ended = attempt(loop);
    }
  }

  private static final class IoLoop extends SingleThreadIoEventLoop {
    private boolean hasRun;

    IoLoop(MultiThreadIoEventLoopGroup group, Executor thread, IoHandlerFactory io) {
      super(group, thread, io);
    }

    @Override
    protected void run() {
      runToEnd(this::startOrRestart);
    }

    private void startOrRestart() {
      if (hasRun) {
        // Any socket may have lost bytes, and later replies would then reach the wrong callers.
        // This call only closes the loop's sockets.
        ioHandler().prepareToDestroy();
      }
      hasRun = true;
      super.run();
    }
  }

  private static final class TaskLoop extends SingleThreadEventExecutor {
    TaskLoop(EventExecutorGroup group, Executor thread) {
      super(group, thread, /* addTaskWakesUp= */ true);
    }

    @Override
    protected void run() {
      runToEnd(this::runTasks);
    }

    private void runTasks() {
      do {
        Runnable task = takeTask();
        if (task != null) {
          safeExecute(task);
          updateLastExecutionTime();
        }
      } while (!confirmShutdown());
    }

    /** A periodic task that threw would never run again. */
    @Override
    public ScheduledFuture<?> scheduleWithFixedDelay(
        Runnable task, long first, long delay, TimeUnit unit) {
      return super.scheduleWithFixedDelay(() -> attempt(task), first, delay, unit);
    }
  }
}
