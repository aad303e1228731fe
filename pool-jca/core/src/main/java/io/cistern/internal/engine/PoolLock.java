package io.cistern.internal.engine;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;

/**
 * A pool's one lock. Whatever could block or call foreign code is noted while it is held and done
 * after it is released, by the thread that held it.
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
      action.run();
    }
  }
}
