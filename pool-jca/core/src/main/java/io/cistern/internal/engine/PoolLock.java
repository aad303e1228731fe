package io.cistern.internal.engine;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.cistern.internal.runtime.Failures;
import java.lang.System.Logger.Level;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A pool's one lock.
 *
 * <ul>
 *   <li>Whatever could block or call foreign code is noted while the lock is held, and is run after
 *       its release. An action that a JVM error stops is run again later, so it must bear that.
 *   <li>The lock is a monitor, because the JVM releases a monitor even on a full stack. No thread
 *       blocks while it holds the lock, so a virtual thread pins its carrier only briefly.
 *   <li>A section that ends in an exception may have done half its work. The next section therefore
 *       begins with a repair.
 * </ul>
 *
 * <p>Error Prone cannot tell that two expressions name the same pool's lock, so all guarded members
 * name this class as their guard. It also cannot see that {@link #run} holds the lock for its
 * lambda, so a method that does nothing but call {@code run} or {@code get} suppresses the check.
 */
final class PoolLock {
  /** The value for {@code @GuardedBy}. */
  static final String HELD = "PoolLock.class";

  private static final class Action {
    final Runnable work;
    @Nullable Action next;

    Action(Runnable work) {
      this.work = work;
    }
  }

  /** A thread whose stack is full can call nothing, but can still write this field. */
  volatile boolean needsRepair;

  private final Runnable repair;
  private final Runnable beforeUnlock;
  private @Nullable Action firstAction;
  private @Nullable Action lastAction;

  /**
   * Makes a lock that runs both hooks while it is held.
   *
   * @param beforeUnlock ends each section
   */
  PoolLock(Runnable repair, Runnable beforeUnlock) {
    this.repair = repair;
    this.beforeUnlock = beforeUnlock;
  }

  void run(Runnable section) {
    get(
        () -> {
          section.run();
          return true;
        });
  }

  <T> T get(Supplier<T> section) {
    T result;
    Action action;
    synchronized (this) {
      try {
        if (needsRepair) {
          needsRepair = false;
          repair.run();
        }
        result = section.get();
        beforeUnlock.run();
      } catch (Throwable e) {
        needsRepair = true;
        throw e;
      }
      action = firstAction;
      firstAction = null;
      lastAction = null;
    }
    // This loop is no method of its own, since the call to that method could overflow the stack.
    while (action != null) {
      Action next = action.next;
      try {
        runAction(action.work);
      } catch (Throwable e) {
        synchronized (this) {
          action.next = firstAction;
          firstAction = action;
          lastAction = lastAction == null ? action : lastAction;
          needsRepair = true;
        }
      }
      action = next;
    }
    return result;
  }

  @GuardedBy(HELD)
  void afterUnlock(Runnable work) {
    Action action = new Action(work);
    if (lastAction == null) {
      firstAction = action;
    } else {
      lastAction.next = action;
    }
    lastAction = action;
  }

  /** The thread may be any borrower, so a listener's failure must not reach it. */
  private static void runAction(Runnable work) {
    try {
      work.run();
    } catch (VirtualMachineError e) {
      throw e;
    } catch (RuntimeException | Error e) {
      Failures.log(Level.WARNING, "A listener of a pool failed", e);
    }
  }
}
