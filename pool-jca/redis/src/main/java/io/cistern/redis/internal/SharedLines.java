package io.cistern.redis.internal;

import static java.util.Objects.requireNonNull;

import io.lettuce.core.RedisCommandInterruptedException;
import io.lettuce.core.RedisConnectionException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * The shared connection of each tenant that is using one. The first caller borrows it, and those
 * who come meanwhile wait for that borrow and share its outcome.
 */
final class SharedLines {
  private static final String NO_TENANT = "";

  final int mostCalls;
  final long silenceMillis;
  private final RedisPool pool;
  private final Map<String, CompletableFuture<@Nullable SharedLine>> lines =
      new ConcurrentHashMap<>();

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
    String name = tenant == null ? NO_TENANT : tenant;
    CompletableFuture<@Nullable SharedLine> current = lines.get(name);
    SharedLine ready = current != null && current.isDone() ? await(current, 0) : null;
    return ready != null && ready.enter() ? ready : awaitOrOpen(tenant, name);
  }

  private SharedLine awaitOrOpen(@Nullable String tenant, String name) {
    long since = System.nanoTime();
    for (boolean first = true; ; first = false) {
      CompletableFuture<@Nullable SharedLine> mine = new CompletableFuture<>();
      CompletableFuture<@Nullable SharedLine> current = lines.putIfAbsent(name, mine);
      if (current == null) {
        return open(tenant, name, mine, since);
      }
      // The first borrow that it meets began before this call, and so ends in time by itself.
      long maxWait =
          first ? -1 : TimeUnit.MILLISECONDS.toNanos(pool.liveSettings().maxWaitMillis());
      SharedLine line =
          await(current, maxWait <= 0 ? Long.MAX_VALUE : maxWait - (System.nanoTime() - since));
      if (line != null && line.enter()) {
        return line;
      }
    }
  }

  private @Nullable SharedLine await(CompletableFuture<@Nullable SharedLine> borrow, long nanos) {
    try {
      return borrow.get(nanos, TimeUnit.NANOSECONDS);
    } catch (TimeoutException e) {
      throw new RedisConnectionException(
          "Pool \"" + pool.name + "\" got no shared connection within maxWaitMillis", e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new RedisCommandInterruptedException(e);
    } catch (ExecutionException e) {
      Throwable failure = requireNonNull(e.getCause());
      throw new RedisConnectionException(failure.getMessage(), failure.getCause());
    }
  }

  private SharedLine open(
      @Nullable String tenant,
      String name,
      CompletableFuture<@Nullable SharedLine> mine,
      long since) {
    try {
      SharedLine line =
          new SharedLine(
              pool,
              pool.borrowSlot(new RedisKey(tenant, Kind.SHARED), since),
              () -> lines.remove(name, mine));
      line.start();
      mine.complete(line);
      return line;
    } catch (RuntimeException | Error e) {
      lines.remove(name, mine);
      if (e instanceof RedisCommandInterruptedException) {
        mine.complete(null); // The others were not interrupted, and one of them borrows next.
      } else {
        mine.completeExceptionally(e);
      }
      throw e;
    }
  }
}
