package io.cistern.internal.engine;

import static io.cistern.internal.text.Log.LOG;

import java.lang.System.Logger.Level;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;

/**
 * A pool's one lock. Whatever could block or call foreign code is noted while it is held and done
 * after it is released, by the thread that held it. That thread may be any borrower, so one
 * action's failure reaches neither it nor the other actions, among which are wake-ups.
 */
final class PoolLock {

  private final ReentrantLock lock = new ReentrantLock();
  private final List<Runnable> deferred = new ArrayList<>();

  void run(Runnable action) {
    lock.lock();
    try {
      action.run();
    } finally {
      unlock();
    }
  }

  <T> T get(Supplier<T> action) {
    lock.lock();
    try {
      return action.get();
    } finally {
      unlock();
    }
  }

  void afterUnlock(Runnable action) {
    deferred.add(action);
  }

  private void unlock() {
    if (deferred.isEmpty() || lock.getHoldCount() > 1) {
      lock.unlock();
      return;
    }
    Runnable[] actions = deferred.toArray(new Runnable[0]);
    deferred.clear();
    lock.unlock();
    for (Runnable action : actions) {
      try {
        action.run();
      } catch (RuntimeException | Error e) {
        LOG.log(Level.WARNING, "A listener of a pool failed", e);
      }
    }
  }
}
