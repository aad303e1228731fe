package io.cistern.internal.engine;

import static io.cistern.internal.engine.PoolLock.HELD;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.cistern.internal.runtime.PoolRuntime;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Looks at what borrowers are doing. The housekeeper takes a sample of each borrowed connection at
 * each tick, so borrowers record no time and update no shared figure.
 */
final class ActivitySampler {
  private static final long TICK_MILLIS = TimeUnit.NANOSECONDS.toMillis(PoolRuntime.TICK);

  private ActivitySampler() {}

  /** Reads the activity of a slot that has just been observed, and notes when it last changed. */
  @GuardedBy(HELD)
  static <C> @Nullable Activity look(Slot<C> slot, long now) {
    Activity activity = slot.subPool.state.connector.activity(slot.connection());
    if (activity != null) {
      if (slot.usedBefore - slot.activitySince > 0 || activity.running() != slot.wasRunning) {
        slot.activitySince = now;
      }
      slot.wasRunning = activity.running();
    }
    return activity;
  }

  /** Charges one tick to the statement that a borrowed connection runs, or ran last. */
  @GuardedBy(HELD)
  static <C> void sample(Slot<C> slot, long now) {
    Activity activity = look(slot, now);
    if (activity != null && activity.sql() != null) {
      PoolState<?, C> state = slot.subPool.state;
      long millis = TimeUnit.NANOSECONDS.toMillis(now - slot.activitySince);
      state.lock.afterUnlock(
          () ->
              state.statistics.statements.record(
                  shownSql(slot, activity),
                  TICK_MILLIS,
                  activity.running(),
                  activity.inTransaction(),
                  millis));
    }
  }

  /** Returns the activity's SQL without its literals. The caller does not hold the lock. */
  static <C> String shownSql(Slot<C> slot, Activity activity) {
    String sql = activity.sql();
    return sql == null ? "" : slot.subPool.state.connector.withoutLiterals(slot.connection(), sql);
  }
}
