package io.cistern.internal.engine;

import static io.cistern.internal.engine.PoolLock.HELD;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.cistern.internal.engine.Probe.Outcome;
import io.cistern.internal.runtime.PoolRuntime;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Has a pool ask its server, for an operator or a monitoring tool. Nothing here borrows, so no
 * count of borrows or timeouts changes. The calling thread does no I/O, and waits without the lock.
 */
public final class Diagnostics<K, C> {
  private static final long FIRST_PAUSE = TimeUnit.MICROSECONDS.toNanos(100);
  private static final long LONGEST_PAUSE = TimeUnit.MILLISECONDS.toNanos(20);
  private static final long LONGEST_TEST = TimeUnit.MINUTES.toNanos(1);

  /**
   * How a test went.
   *
   * @param label the key that was tested, or null if the pool knows of none
   * @param reason why the test failed or was not made
   */
  public record TestResult(Verdict verdict, @Nullable String label, String reason) {}

  /** Whether the server answered. */
  public enum Verdict {
    SUCCEEDED,
    FAILED,
    NOT_TESTED
  }

  private final PoolState<K, C> state;
  private final HealthCheck<K, C> check;

  Diagnostics(PoolState<K, C> state, HealthCheck<K, C> check) {
    this.state = state;
    this.check = check;
  }

  /**
   * Has the pool check its server for the next minutes. If nobody was watching, the health may be
   * out of date, so this call then waits a bounded time for the first check.
   */
  @SuppressWarnings("GuardedBy")
  public void watch() {
    await(() -> !state.lock.get(check::watch), HealthCheck.SILENCE_LIMIT + 5 * PoolRuntime.TICK);
  }

  /** Tests a key, or with null the key that a pool without live keys knows of. */
  public TestResult test(@Nullable SubPool<?, ?> subPool) {
    return test(
        subPool,
        Probe.Purpose.TEST,
        Math.min(LONGEST_TEST, state.limits.connectTimeout) + Probe.SLOW_ANSWER + PoolRuntime.TICK);
  }

  /**
   * Tells whether a key's server answers within some nanoseconds. Unlike a test, this takes no
   * place from another key, and repeats no refused login.
   */
  public boolean answers(SubPool<?, ?> subPool, long limit) {
    return test(subPool, Probe.Purpose.CHECK_DESPITE_USE, limit).verdict() == Verdict.SUCCEEDED;
  }

  @SuppressWarnings("GuardedBy")
  private TestResult test(@Nullable SubPool<?, ?> subPool, Probe.Purpose purpose, long limit) {
    if (state.suspended || state.closed) {
      String reason = state.closed ? "the pool is closed" : "the pool is suspended";
      return new TestResult(Verdict.NOT_TESTED, subPool == null ? null : subPool.label(), reason);
    }
    Probe<C> probe = state.lock.get(() -> begin(subPool, purpose)).orElse(null);
    if (probe == null) {
      return new TestResult(Verdict.NOT_TESTED, null, "no tenant is in use");
    }
    await(() -> state.lock.get(() -> probe.advance(state.now())) != Outcome.PENDING, limit);
    return state.lock.get(() -> resultOf(probe, limit));
  }

  @GuardedBy(HELD)
  @SuppressWarnings("unchecked") // The sub-pool is one of this pool's.
  private Optional<Probe<C>> begin(@Nullable SubPool<?, ?> given, Probe.Purpose purpose) {
    long now = state.now();
    SubPool<?, C> subPool = given != null ? (SubPool<?, C>) given : check.addKeyToTry(now);
    if (subPool == null) {
      return Optional.empty();
    }
    subPool.onlyTested |= subPool.pinned && subPool.mayLackLogin(now);
    Probe<C> probe = check.probe(subPool, purpose);
    probe.advance(now);
    return Optional.of(probe);
  }

  @GuardedBy(HELD)
  private TestResult resultOf(Probe<C> probe, long limit) {
    SubPool<?, C> subPool = probe.subPool;
    String label = subPool.label();
    return switch (probe.advance(state.now())) {
      case ANSWERED -> new TestResult(Verdict.SUCCEEDED, label, "");
      case FAILED ->
          new TestResult(Verdict.FAILED, label, String.valueOf(subPool.counters.lastFailure));
      case PENDING ->
          new TestResult(
              Verdict.FAILED,
              label,
              "The server did not answer within " + TimeUnit.NANOSECONDS.toSeconds(limit) + " s");
      case NO_ROOM, IN_USE ->
          new TestResult(
              Verdict.NOT_TESTED,
              label,
              subPool.size() >= state.limits.maxTotalPerKey
                  ? "the key has borrowed all that maxTotalPerKey allows"
                  : state.share.places() == 0
                      ? "other members use all of sharedMaxTotal"
                      : "every connection is borrowed");
    };
  }

  /** The limit is on the real clock, since the wait is real. */
  private static void await(BooleanSupplier done, long limit) {
    long start = System.nanoTime();
    while (!done.getAsBoolean() && !Thread.currentThread().isInterrupted()) {
      long waited = System.nanoTime() - start;
      if (waited >= limit) {
        return;
      }
      LockSupport.parkNanos(Math.min(LONGEST_PAUSE, FIRST_PAUSE + waited / 8));
    }
  }
}
