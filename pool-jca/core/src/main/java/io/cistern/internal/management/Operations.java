package io.cistern.internal.management;

import static io.cistern.internal.text.Log.LOG;

import io.cistern.internal.engine.BorrowException;
import io.cistern.internal.engine.Cleared;
import io.cistern.internal.engine.KeyedPool;
import io.cistern.internal.engine.SubPool;
import io.cistern.internal.stats.CloseReason;
import io.cistern.internal.stats.Health;
import io.cistern.internal.text.Texts;
import io.cistern.mbeans.PoolStatus;
import java.lang.System.Logger.Level;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * The operations that both MBeans have, on one key or with null on the whole pool. Each operation
 * says what it did, to the operator and to the log.
 */
final class Operations {
  private Operations() {}

  static String evict(KeyedPool<?, ?> pool, @Nullable SubPool<?, ?> subPool) {
    int evicted = subPool == null ? pool.evict() : subPool.evict();
    return done(pool, subPool, "evict closed " + count(evicted, "idle connection"));
  }

  static String clear(KeyedPool<?, ?> pool, @Nullable SubPool<?, ?> subPool) {
    Cleared cleared =
        subPool == null ? pool.clear(CloseReason.CLEARED) : subPool.clear(CloseReason.CLEARED);
    return done(
        pool,
        subPool,
        "clear closed "
            + count(cleared.idle(), "idle connection")
            + ", and will close "
            + count(cleared.borrowed(), "borrowed connection")
            + " on return");
  }

  static String test(KeyedPool<?, ?> pool, SubPool<?, ?> subPool) {
    // Queuing would hang the operator's tool for maxWaitMillis, and say nothing of the server.
    PoolStatus status = pool.view().status();
    if (pool.view().health() == Health.SUSPENDED) {
      return done(pool, subPool, "not tested, because the pool is suspended");
    }
    if (Explanation.isFull(status)) {
      return done(pool, subPool, "not tested, because every connection is borrowed");
    }
    long start = System.nanoTime();
    try {
      subPool.test();
      double millis = (System.nanoTime() - start) / 1e6;
      return done(
          pool, subPool, String.format(Locale.ROOT, "the test succeeded in %.1f ms", millis));
    } catch (BorrowException e) {
      return done(pool, subPool, "the test failed. " + e.getMessage());
    }
  }

  static String done(KeyedPool<?, ?> pool, @Nullable SubPool<?, ?> subPool, String what) {
    String text = subject(pool, subPool) + ": " + what;
    LOG.log(Level.INFO, () -> text);
    return text;
  }

  static String subject(KeyedPool<?, ?> pool, @Nullable SubPool<?, ?> subPool) {
    return subPool == null ? Texts.nameOf(pool.name()) : Texts.nameOf(pool.name(), subPool.label());
  }

  private static String count(int number, String noun) {
    return number + " " + noun + (number == 1 ? "" : "s");
  }
}
