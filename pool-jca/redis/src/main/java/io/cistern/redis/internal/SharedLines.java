package io.cistern.redis.internal;

import io.cistern.internal.runtime.Deadline;
import io.cistern.internal.text.Texts;
import io.lettuce.core.RedisCommandInterruptedException;
import io.lettuce.core.RedisConnectionException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The shared connection of each tenant that is using one. The first caller borrows it, and those
 * who come meanwhile wait for that borrow and share its outcome, unless that caller's time runs out
 * or it is interrupted: then one of them borrows next.
 */
final class SharedLines {
  private static final String NO_TENANT = "";

  final int mostCalls;
  final long silenceMillis;
  private final RedisPool pool;
  private final Map<String, Borrow> lines = new ConcurrentHashMap<>();

  SharedLines(RedisPool pool) {
    this.pool = pool;
    mostCalls = Math.min(pool.settings.maxQueuedCommands(), 1 << 29);
    silenceMillis = pool.settings.silenceTimeoutMillis();
  }

  boolean isOpen(String tenant) {
    return !tenant.equals(NO_TENANT) && lines.containsKey(tenant);
  }

  <T extends @Nullable Object> T call(@Nullable String tenant, Call<T> call) {
    try {
      return enter(tenant).call(call);
    } finally {
      pool.resources.leaveThread();
    }
  }

  void callAll(@Nullable String tenant, List<Batch.Entry<?>> commands) {
    try {
      enter(tenant).callAll(commands);
    } finally {
      pool.resources.leaveThread();
    }
  }

  private SharedLine enter(@Nullable String tenant) {
    LettuceResources.requireMayWait();
    String name = tenant == null ? NO_TENANT : tenant;
    Borrow current = lines.get(name);
    SharedLine ready = current == null ? null : current.line;
    return ready != null && ready.enter() ? ready : awaitOrOpen(tenant, name);
  }

  private SharedLine awaitOrOpen(@Nullable String tenant, String name) {
    Deadline deadline = pool.deadline();
    Throwable earlier = null;
    for (boolean first = true; ; first = false) {
      Borrow mine = new Borrow();
      Borrow current = lines.putIfAbsent(name, mine);
      if (current == null) {
        return open(tenant, name, mine, deadline);
      }
      // The first borrow that it meets began before this call, and so ends in time by itself.
      if (!current.awaitEnd(first ? Long.MAX_VALUE : deadline.nanosLeft())) {
        throw earlier != null
            ? asOwn(earlier)
            : new RedisConnectionException(
                Texts.nameOf(pool.name) + " got no shared connection within maxWaitMillis");
      }
      SharedLine line = current.line;
      Throwable failure = current.failure;
      if (line != null && line.enter()) {
        return line;
      } else if (failure != null && !current.ranOutOfTime) {
        throw asOwn(failure);
      } else if (failure != null) {
        earlier = failure;
      }
    }
  }

  private static RedisConnectionException asOwn(Throwable failure) {
    return new RedisConnectionException(failure.getMessage(), failure.getCause());
  }

  private SharedLine open(@Nullable String tenant, String name, Borrow mine, Deadline deadline) {
    try {
      SharedLine line =
          new SharedLine(
              pool,
              pool.borrowSlot(new RedisKey(tenant, Kind.SHARED), deadline),
              () -> lines.remove(name, mine));
      line.start();
      mine.line = line;
      return line;
    } catch (RuntimeException | Error e) {
      lines.remove(name, mine);
      if (!(e instanceof RedisCommandInterruptedException)) {
        mine.ranOutOfTime = deadline.hasPassed();
        mine.failure = e;
      }
      throw e;
    } finally {
      mine.ended.countDown();
    }
  }

  /** One caller's borrow. If that caller is interrupted, it ends with no line and no failure. */
  private static final class Borrow {
    final CountDownLatch ended = new CountDownLatch(1);
    volatile @Nullable SharedLine line;
    volatile @Nullable Throwable failure;
    volatile boolean ranOutOfTime;

    boolean awaitEnd(long nanos) {
      try {
        return ended.await(nanos, TimeUnit.NANOSECONDS);
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
        throw new RedisCommandInterruptedException(e);
      }
    }
  }
}
