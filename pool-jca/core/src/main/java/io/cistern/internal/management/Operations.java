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
 * The operations that both MBeans have, on one key or with null on the whole pool. Each says what
 * it did, to the operator and to the log.
 */
final class Operations {
  private Operations() {}

  static String evict(KeyedPool<?, ?> pool, @Nullable SubPool<?, ?> key) {
    int evicted = key == null ? pool.evict() : key.evict();
    return done(pool, key, "evict closed " + count(evicted, "idle connection"));
  }

  static String clear(KeyedPool<?, ?> pool, @Nullable SubPool<?, ?> key) {
    Cleared cleared =
        key == null ? pool.clear(CloseReason.CLEARED) : key.clear(CloseReason.CLEARED);
    return done(
        pool,
        key,
        "clear closed "
            + count(cleared.idle(), "idle connection")
            + ", and will close "
            + count(cleared.borrowed(), "borrowed connection")
            + " on return");
  }

  static String test(KeyedPool<?, ?> pool, SubPool<?, ?> key) {
    // Queuing would hang the operator's tool for maxWaitMillis, and say nothing of the server.
    PoolStatus status = pool.view().status();
    if (pool.view().health() == Health.SUSPENDED) {
      return done(pool, key, "not tested, because the pool is suspended");
    }
    if (Explanation.isFull(status)) {
      return done(pool, key, "not tested, because every connection is borrowed");
    }
    long start = System.nanoTime();
    try {
      key.test();
      double millis = (System.nanoTime() - start) / 1e6;
      return done(pool, key, String.format(Locale.ROOT, "the test succeeded in %.1f ms", millis));
    } catch (BorrowException e) {
      return done(pool, key, "the test failed. " + e.getMessage());
    }
  }

  static String done(KeyedPool<?, ?> pool, @Nullable SubPool<?, ?> key, String what) {
    String text = subject(pool, key) + ": " + what;
    LOG.log(Level.INFO, () -> text);
    return text;
  }

  static String subject(KeyedPool<?, ?> pool, @Nullable SubPool<?, ?> key) {
    return key == null ? Texts.nameOf(pool.name()) : Texts.nameOf(pool.name(), key.label());
  }

  private static String count(int number, String noun) {
    return number + " " + noun + (number == 1 ? "" : "s");
  }
}
