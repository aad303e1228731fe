package io.cistern.redis.internal;

import static io.cistern.internal.text.Log.LOG;
import static java.util.Objects.requireNonNull;

import io.cistern.internal.engine.Slot;
import io.cistern.internal.stats.CloseReason;
import io.lettuce.core.AbstractRedisAsyncCommands;
import io.lettuce.core.RedisCommandExecutionException;
import io.lettuce.core.RedisCommandInterruptedException;
import io.lettuce.core.RedisCommandTimeoutException;
import io.lettuce.core.RedisException;
import io.lettuce.core.api.StatefulConnection;
import io.lettuce.core.cluster.api.StatefulRedisClusterConnection;
import io.lettuce.core.cluster.api.async.RedisClusterAsyncCommands;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.protocol.AsyncCommand;
import io.lettuce.core.protocol.RedisCommand;
import java.lang.System.Logger.Level;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * One lease of the connection that a tenant's templates share.
 *
 * <ul>
 *   <li>{@code state} counts the calls under way. Once its RETIRED bit is set no call begins, and
 *       whoever then brings the count to zero gives the connection back.
 *   <li>A line that has been unused for one tick retires. Its connection then idles in the pool,
 *       which validates, evicts and counts it like any other.
 * </ul>
 */
final class SharedLine {
  private static final int CROWD = 2;
  private static final int MOST_YIELDS = 16;
  private static final int MOST_MISSES = 32;
  private static final int LARGE_REPLY = 64 * 1024;
  private static final int RETIRED = 1 << 30;
  private static final long TICK_MILLIS = 500;

  private final RedisPool pool;
  private final Slot<Link> slot;
  private final long lease;
  private final Link link;
  private final RedisClusterAsyncCommands<byte[], byte[]> commands;
  private final Runnable onRetired;
  private final int mostCalls;
  private final long silenceMillis;

  /** Begins at one, for the caller who borrowed. */
  private final AtomicInteger state = new AtomicInteger(1);

  private volatile boolean answered;

  /** Only a hint, so racing updates may be lost. */
  private volatile int missesInARow;

  private volatile @Nullable Future<?> ticks;
  private long silentMillis;

  @SuppressWarnings("unchecked")
  SharedLine(RedisPool pool, Slot<Link> slot, Runnable onRetired) {
    this.pool = pool;
    this.slot = slot;
    this.onRetired = onRetired;
    lease = slot.lease();
    link = slot.connection();
    link.codec.use(ByteArrayCodec.INSTANCE);
    mostCalls = pool.sharedLines.mostCalls;
    silenceMillis = pool.sharedLines.silenceMillis;
    Wire wire = link.wire();
    commands =
        wire != null
            ? new Direct((StatefulConnection<byte[], byte[]>) (Object) link.connection(), wire)
            : ((StatefulRedisClusterConnection<byte[], byte[]>) (Object) link.connection()).async();
  }

  private static final class Direct extends AbstractRedisAsyncCommands<byte[], byte[]> {
    private final Wire wire;

    Direct(StatefulConnection<byte[], byte[]> connection, Wire wire) {
      super(connection, ByteArrayCodec.INSTANCE);
      this.wire = wire;
    }

    @Override
    public <T> AsyncCommand<byte[], byte[], T> dispatch(RedisCommand<byte[], byte[], T> command) {
      AsyncCommand<byte[], byte[], T> reply = new AsyncCommand<>(command);
      wire.send(reply);
      return reply;
    }
  }

  void start() {
    slot.share(lease, this::retire);
    ticks =
        link.connection()
            .getResources()
            .eventExecutorGroup()
            .scheduleWithFixedDelay(this::tick, TICK_MILLIS, TICK_MILLIS, TimeUnit.MILLISECONDS);
  }

  /** Begins a call, unless the line is to be replaced. */
  boolean enter() {
    if (link.isSpoiled() || slot.isRetiring()) {
      retire();
    }
    for (int seen = state.get(); seen < RETIRED; seen = state.get()) {
      if (seen >= mostCalls) {
        throw new RedisException(
            "Pool \"%s\" has %d unanswered commands (maxQueuedCommands); this one was not sent"
                .formatted(pool.name, seen));
      }
      if (state.compareAndSet(seen, seen + 1)) {
        return true;
      }
    }
    return false;
  }

  /** Makes the call that {@link #enter} began of several plain commands, and ends it. */
  void callAll(List<Batch.Entry<?>> all) {
    try {
      call(
          redis -> {
            if (redis instanceof Direct direct) {
              direct.wire.sendAll(all);
              return all.get(all.size() - 1).handle((reply, failure) -> all);
            }
            link.connection().dispatch(all);
            return CompletableFuture.allOf(all.toArray(CompletableFuture[]::new))
                .handle((replies, failure) -> all);
          });
    } finally {
      all.forEach(command -> link.noteError(command.getError()));
    }
  }

  /** Makes the call that {@link #enter} began, and ends it. */
  <T extends @Nullable Object> T call(Call<T> call) {
    CompletableFuture<T> reply = null;
    try {
      reply = call.on(commands).toCompletableFuture();
      makeWay(reply);
      T result = Futures.await(reply, link.timeoutNanos);
      noteAnswer();
      if (isLarge(result)) {
        missesInARow = MOST_MISSES; // Yielding would only take the processor from reading these.
      }
      return result;
    } catch (RedisCommandExecutionException e) {
      noteAnswer();
      link.noteError(e.getMessage());
      throw e;
    } catch (RedisCommandInterruptedException e) {
      if (reply != null) {
        // The command keeps its place in the queue until it is answered.
        state.incrementAndGet();
        Futures.then(reply, (result, failure) -> exit());
      }
      throw e;
    } catch (RedisCommandTimeoutException e) {
      if (reply != null) {
        // Later commands may yet be answered in their time, so the socket closes after the last.
        reply.cancel(false);
        link.retire(CloseReason.BROKEN);
      }
      throw e;
    } catch (RedisException e) {
      link.noteFailure(e.getCause());
      throw e;
    } finally {
      exit();
    }
  }

  /**
   * In a crowd, lets the others run before parking. Their commands then join this one's batch, and
   * the reply is often there without the event loop having to wake each caller by a system call.
   * Where that keeps failing, as with a distant server, only the odd call still tries it.
   */
  @SuppressWarnings("ThreadPriorityCheck") // Only speed depends on it.
  private void makeWay(Future<?> reply) {
    int missed = missesInARow;
    if (state.get() < CROWD
        || (missed >= MOST_MISSES && ThreadLocalRandom.current().nextInt(MOST_MISSES) > 0)) {
      return;
    }
    for (int i = 0; i < MOST_YIELDS && !reply.isDone(); i++) {
      Thread.yield();
    }
    int now = reply.isDone() ? 0 : Math.min(missed + 1, MOST_MISSES);
    if (now != missed) {
      missesInARow = now;
    }
  }

  private static boolean isLarge(@Nullable Object reply) {
    return reply instanceof String text
        ? text.length() > LARGE_REPLY
        : reply instanceof byte[] bytes && bytes.length > LARGE_REPLY;
  }

  private void noteAnswer() {
    if (!answered) {
      answered = true;
    }
  }

  private void exit() {
    if (state.decrementAndGet() == RETIRED) {
      giveBack();
    }
  }

  private void retire() {
    onRetired.run();
    if (state.getAndUpdate(seen -> seen | RETIRED) == 0) {
      giveBack();
    }
  }

  private void giveBack() {
    requireNonNull(ticks).cancel(false);
    if (link.isSpoiled()) {
      slot.revoke(lease, CloseReason.BROKEN);
    } else {
      slot.release(lease);
    }
    link.leaveThread();
  }

  private void tick() {
    if (answered) {
      answered = false;
      silentMillis = 0;
      slot.touch();
    } else if ((state.get() & ~RETIRED) == 0) {
      retire();
    } else if (silentMillis < silenceMillis) {
      silentMillis += TICK_MILLIS;
    } else if (!link.isClosed()) {
      LOG.log(
          Level.WARNING,
          () ->
              "Pool \"%s\" replaces connection %s, which has been silent for %d ms"
                  .formatted(pool.name, slot.subPool().label(), silenceMillis));
      link.retire(CloseReason.BROKEN);
      link.closeSoon();
    }
  }
}
