package io.cistern.redis.internal.lettuce;

import io.lettuce.core.resource.ClientResources;
import io.netty.util.concurrent.FastThreadLocal;
import io.netty.util.concurrent.FastThreadLocalThread;
import java.util.concurrent.ScheduledExecutorService;
import org.jspecify.annotations.Nullable;
import reactor.core.scheduler.Schedulers;

/**
 * One user's claim on the Lettuce threads that all pools of this class loader share. A user is a
 * standalone pool or a resource adapter, of which WildFly runs several in one class loader.
 *
 * <p>The threads start at the first connect and stop when the last claim is closed. A user closes
 * its pools before its claim. {@code LOCK} guards the static fields and {@code closed}.
 */
public final class LettuceResources implements AutoCloseable {
  private static final Object LOCK = new Object();
  private static int claims;
  private static @Nullable LettuceThreads threads;

  private final boolean ownsLibraries;
  private boolean closed;

  /** Spares the callers of {@link #get} the lock while this claim is open. */
  private volatile @Nullable ClientResources running;

  /**
   * Makes a claim, and starts no thread yet.
   *
   * @param ownsLibraries whether Netty and Reactor are to be unloaded with Cistern, as in a
   *     resource adapter. Their global state is then cleaned up too
   */
  public LettuceResources(boolean ownsLibraries) {
    this.ownsLibraries = ownsLibraries;
    synchronized (LOCK) {
      claims++;
    }
  }

  public ClientResources get() {
    ClientResources known = running;
    return known != null ? known : start();
  }

  private ClientResources start() {
    synchronized (LOCK) {
      if (closed) {
        throw new IllegalStateException("Cistern's Redis threads have been stopped");
      }
      if (threads == null) {
        threads = new LettuceThreads();
      }
      running = threads.resources();
      return running;
    }
  }

  /** Returns a single thread for timers and short tasks, which must not block. */
  public ScheduledExecutorService scheduler() {
    return get().eventExecutorGroup().next();
  }

  /** Ends what {@link #enterThread} began. */
  public interface ThreadScope extends AutoCloseable {
    @Override
    void close();
  }

  /**
   * Readies the calling thread for starting clients and connections. Lettuce finds its own classes
   * through the context class loader, which may be an application's with another Lettuce.
   */
  public ThreadScope enterThread() {
    Thread thread = Thread.currentThread();
    ClassLoader before = thread.getContextClassLoader();
    thread.setContextClassLoader(LettuceResources.class.getClassLoader());
    return () -> {
      thread.setContextClassLoader(before);
      leaveThread();
    };
  }

  /** Removes Netty's thread locals from a thread that will outlive Netty's classes. */
  public void leaveThread() {
    if (ownsLibraries && !isNettyThread()) {
      FastThreadLocal.removeAll();
    }
  }

  /** Whether the thread is one of Netty's, or is doing an event loop's work just now. */
  public static boolean isIoThread() {
    return isNettyThread() || DirectIo.isParsing();
  }

  private static boolean isNettyThread() {
    return Thread.currentThread() instanceof FastThreadLocalThread;
  }

  /** Whether the thread is an event loop or one of Reactor's, which serve many callers. */
  public static boolean isNonBlockingThread() {
    return isIoThread() || Schedulers.isInNonBlockingThread();
  }

  /** Refuses a wait that would keep the awaited reply, and all other replies, from being read. */
  public static void requireMayWait() {
    if (LettuceThreads.isCurrent() || DirectIo.isParsing()) {
      throw new IllegalStateException(
          "The template cannot wait on the thread that reads Redis's replies."
              + " Call it from another, as with thenApplyAsync");
    }
  }

  @Override
  public void close() {
    LettuceThreads unclaimed = giveUpClaim();
    if (unclaimed != null) {
      unclaimed.stop();
      stopReactorIfUnused();
      leaveThread();
    }
  }

  /** Returns the threads if they run and this claim was the last. */
  private @Nullable LettuceThreads giveUpClaim() {
    synchronized (LOCK) {
      boolean last = !closed && --claims == 0;
      closed = true;
      running = null;
      LettuceThreads unclaimed = last ? threads : null;
      if (last) {
        threads = null;
      }
      return unclaimed;
    }
  }

  /** Reactor's schedulers are global. A Reactor from a parent class loader has other users. */
  private void stopReactorIfUnused() {
    synchronized (LOCK) {
      if (ownsLibraries
          && claims == 0
          && Schedulers.class.getClassLoader() == LettuceResources.class.getClassLoader()) {
        Schedulers.shutdownNow();
      }
    }
  }
}
