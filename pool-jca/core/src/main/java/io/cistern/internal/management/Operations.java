package io.cistern.internal.management;

import static io.cistern.internal.text.Log.LOG;

import io.cistern.internal.engine.Cleared;
import io.cistern.internal.engine.Diagnostics;
import io.cistern.internal.engine.KeyedPool;
import io.cistern.internal.engine.SubPool;
import io.cistern.internal.stats.CloseReason;
import io.cistern.internal.text.Texts;
import java.lang.System.Logger.Level;
import java.util.List;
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
    return done(pool, subPool, describeClear(cleared.idle(), cleared.borrowed()));
  }

  static String clearTenant(KeyedPool<?, ?> pool, String tenant, List<SubPool<?, ?>> subPools) {
    List<Cleared> all = subPools.stream().map(each -> each.clear(CloseReason.CLEARED)).toList();
    return logged(
        Texts.nameOf(pool.name()) + ", tenant " + Texts.quote(tenant),
        describeClear(
            all.stream().mapToInt(Cleared::idle).sum(),
            all.stream().mapToInt(Cleared::borrowed).sum()));
  }

  /** Closes a connection, unless it has changed hands since the operator saw it in that lease. */
  static String close(KeyedPool<?, ?> pool, long id, long lease) {
    if (pool.closeConnection(id, lease)) {
      return done(pool, null, "closed connection " + id);
    }
    String holder =
        pool.view().connections(null, false).stream()
            .filter(connection -> connection.id() == id)
            .findAny()
            .orElseThrow(() -> noSuchConnection(pool, id))
            .holder();
    throw refusal(
        Texts.nameOf(pool.name())
            + " did not close connection "
            + id
            + (lease == 0 ? ", which has been borrowed" : ", which its holder has returned")
            + " meanwhile."
            + (holder.isEmpty() ? "" : " Thread " + Texts.quote(holder) + " holds it now."));
  }

  static IllegalArgumentException noSuchConnection(KeyedPool<?, ?> pool, long id) {
    return refusal(Texts.nameOf(pool.name()) + " has no connection " + id);
  }

  /**
   * The reason is logged too, because GlassFish's JMX connector hides an exception's message from
   * jconsole.
   */
  static IllegalArgumentException refusal(String reason) {
    LOG.log(Level.INFO, () -> "Refused: " + reason);
    return new IllegalArgumentException(reason);
  }

  private static String describeClear(int idle, int borrowed) {
    return "clear closed "
        + count(idle, "idle connection")
        + ", and will close "
        + count(borrowed, "borrowed connection")
        + " on return";
  }

  /** With null, tests the key that a pool without live keys knows of. */
  static String test(KeyedPool<?, ?> pool, @Nullable SubPool<?, ?> subPool) {
    long start = System.nanoTime();
    Diagnostics.TestResult result = pool.diagnostics().test(subPool);
    double millis = (System.nanoTime() - start) / 1e6;
    String label = result.label();
    return logged(
        label == null ? Texts.nameOf(pool.name()) : Texts.nameOf(pool.name(), label),
        switch (result.verdict()) {
          case SUCCEEDED -> String.format(Locale.ROOT, "the test succeeded in %.1f ms", millis);
          case FAILED -> "the test failed. " + result.reason();
          case NOT_TESTED -> "not tested, because " + result.reason();
        });
  }

  static String done(KeyedPool<?, ?> pool, @Nullable SubPool<?, ?> subPool, String what) {
    return logged(subject(pool, subPool), what);
  }

  private static String logged(String subject, String what) {
    String text = subject + ": " + what;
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
