package io.cistern.internal.engine;

import io.cistern.internal.runtime.PoolRuntime;
import io.cistern.internal.settings.PoolSettings;
import io.cistern.internal.settings.WhenExhausted;
import java.util.concurrent.TimeUnit;

/** The settings as the engine uses them: times in nanoseconds, and "no limit" as a huge number. */
final class Limits {
  /** This time is over a century, yet adding it to a difference of readings cannot overflow. */
  static final long NEVER = Long.MAX_VALUE / 2;

  /** An event that has not happened yet is dated this far back. */
  static final long LONG_AGO = TimeUnit.DAYS.toNanos(1);

  final int maxTotal;
  final int maxTotalPerKey;
  final int initialSize;
  final int minIdle;
  final int minIdlePerKey;
  final int maxIdle;
  final int maxIdlePerKey;
  final int maxKeys;
  final int maxWaiters;
  final int testsPerEviction;
  final WhenExhausted whenExhausted;
  final long maxWait;
  final long connectTimeout;
  final long validationTimeout;
  final long validateAfterIdle;
  final long longestTrustedSilence;
  final long keepalive;
  final long evictionPeriod;
  final long hardIdleTime;
  final long softIdleTime;
  final long lifetime;
  final long keyIdleTime;
  final long leakThreshold;
  final long abandonedAfter;
  final long shutdownWait;
  final boolean testOnCreate;
  final boolean testOnBorrow;
  final boolean testOnReturn;
  final boolean testWhileIdle;
  final boolean traceBorrows;
  final boolean reclaimAlways;
  final boolean reclaimForWaiters;

  Limits(PoolSettings settings) {
    maxTotal = size(settings.maxTotal());
    maxTotalPerKey = size(settings.maxTotalPerKey());
    initialSize = settings.initialSize();
    minIdle = settings.minIdle();
    minIdlePerKey = settings.minIdlePerKey();
    maxIdle = size(settings.maxIdle());
    maxIdlePerKey = size(settings.maxIdlePerKey());
    maxKeys = settings.maxKeys();
    testsPerEviction = settings.numTestsPerEvictionRun();
    connectTimeout = time(settings.connectTimeoutMillis());
    boolean noWait = settings.maxWaitMillis() == 0;
    maxWait = noWait ? connectTimeout : time(settings.maxWaitMillis());
    WhenExhausted action = settings.whenExhaustedAction();
    boolean noQueue = settings.maxWaiters() == 0;
    maxWaiters = noQueue ? Integer.MAX_VALUE : size(settings.maxWaiters());
    whenExhausted =
        (noWait || noQueue) && action == WhenExhausted.BLOCK ? WhenExhausted.FAIL : action;
    validationTimeout =
        settings.validationQueryTimeout() > 0
            ? time(settings.validationQueryTimeout() * 1000L)
            : connectTimeout;
    validateAfterIdle = time(settings.validateAfterIdleMillis());
    longestTrustedSilence = Math.max(validateAfterIdle, PoolRuntime.TICK);
    keepalive = time(settings.keepaliveMillis());
    evictionPeriod = time(settings.timeBetweenEvictionRunsMillis());
    hardIdleTime = time(settings.minEvictableIdleTimeMillis());
    softIdleTime = time(settings.softMinEvictableIdleTimeMillis());
    lifetime = time(settings.maxConnLifetimeMillis());
    keyIdleTime = time(settings.keyIdleTimeMillis());
    leakThreshold = time(settings.leakThresholdMillis());
    abandonedAfter = time(settings.removeAbandonedTimeout() * 1000L);
    shutdownWait = TimeUnit.MILLISECONDS.toNanos(settings.shutdownWaitMillis());
    testOnCreate = settings.testOnCreate();
    // The housekeeper cannot keep a threshold that is shorter than its own period.
    testOnBorrow =
        settings.testOnBorrow()
            || settings.validateAfterIdleMillis() < PoolRuntime.TICK / 1_000_000;
    testOnReturn = settings.testOnReturn();
    testWhileIdle = settings.testWhileIdle();
    traceBorrows = settings.logAbandoned();
    reclaimAlways = settings.removeAbandonedOnMaintenance();
    reclaimForWaiters = settings.removeAbandonedOnBorrow();
  }

  boolean allowsFastPath() {
    return !testOnBorrow && !testOnReturn && !traceBorrows;
  }

  boolean blocks() {
    return whenExhausted == WhenExhausted.BLOCK;
  }

  boolean grows() {
    return whenExhausted == WhenExhausted.GROW;
  }

  private static int size(int value) {
    return value < 0 ? Integer.MAX_VALUE : value;
  }

  private static long time(long millis) {
    return millis <= 0 ? NEVER : Math.min(NEVER, TimeUnit.MILLISECONDS.toNanos(millis));
  }
}
