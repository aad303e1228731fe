package io.cistern.redis.internal.multiplex;

import static io.cistern.internal.text.Log.LOG;
import static java.util.Objects.requireNonNull;

import io.cistern.internal.engine.Slot;
import io.cistern.internal.stats.CloseReason;
import io.cistern.internal.text.Texts;
import io.cistern.redis.internal.config.PoolContext;
import io.cistern.redis.internal.connection.PooledRedisConnection;
import io.cistern.redis.internal.lettuce.BatchingEndpoint;
import io.cistern.redis.internal.lettuce.CommandEffect;
import io.cistern.redis.internal.lettuce.Futures;
import io.cistern.redis.internal.lettuce.SharedCommand;
import io.cistern.redis.internal.lettuce.StackReserve;
import io.cistern.redis.internal.lettuce.Yields;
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
import java.util.ArrayList;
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
 *       the thread that then brings the count to zero returns the connection to the pool.
 *   <li>The lease retires when it has been unused for one tick. Its connection then idles in the
 *       pool, which validates, evicts and counts it like any other connection.
 * </ul>
 */
final class MultiplexedConnection implements SharedCommand.Observer {
  private static final int CALLS_TO_YIELD = 2;

  /**
   * More callers than these gain more from the event loop's batches than they lose by waking it.
   */
  private static final int FEW_CALLS = 4;

  private static final int MOST_YIELDS = 16;
  private static final int MOST_MISSES = 32;
  private static final int LARGE_REPLY = 64 * 1024;
  private static final int RETIRED = 1 << 30;
  private static final long TICK_MILLIS = 500;

  private final PoolContext context;
  final Slot<PooledRedisConnection> slot;
  final long lease;
  private final PooledRedisConnection pooled;
  private final RedisClusterAsyncCommands<byte[], byte[]> commands;
  private final RedisClusterAsyncCommands<byte[], byte[]> commandsOfFew;

  /** Null for a cluster. */
  private final @Nullable BatchingEndpoint endpoint;

  private final Runnable onRetired;
  private final int mostCalls;
  private final long silenceMillis;

  /** The count begins at one, for the caller who borrowed the connection. */
  private final AtomicInteger state = new AtomicInteger(1);

  private volatile boolean answered;
  private volatile boolean closedForSilence;

  /**
   * How often in a row yielding has not brought the reply. Racing updates may be lost, since the
   * count is only a hint.
   */
  private volatile int missesInARow;

  private volatile @Nullable Future<?> ticks;
  private long silentMillis;

  @SuppressWarnings("unchecked")
  MultiplexedConnection(PoolContext context, Slot<PooledRedisConnection> slot, Runnable onRetired) {
    this.context = context;
    this.slot = slot;
    this.onRetired = onRetired;
    lease = slot.lease();
    pooled = slot.connection();
    pooled.codec().use(ByteArrayCodec.INSTANCE);
    mostCalls = Math.min(context.settings().maxQueuedCommands(), RETIRED / 2);
    silenceMillis = context.settings().silenceTimeoutMillis();
    endpoint = BatchingEndpoint.of(pooled.raw());
    var bytes = (StatefulConnection<byte[], byte[]>) (Object) pooled.raw();
    if (endpoint != null) {
      commands = endpoint.commands(bytes);
      commandsOfFew = endpoint.exchangingCommands(bytes, pooled.timeoutNanos());
    } else {
      commands = ((StatefulRedisClusterConnection<byte[], byte[]>) bytes).async();
      commandsOfFew = commands;
    }
  }

  void start() {
    slot.share(lease, this::retire);
    ticks =
        context
            .resources()
            .scheduler()
            .scheduleWithFixedDelay(this::tick, TICK_MILLIS, TICK_MILLIS, TimeUnit.MILLISECONDS);
  }

  /** Begins a call, or returns false if this lease is ending. */
  boolean enter() {
    if (!pooled.checkReusable() || slot.isRetiring()) {
      retire();
    }
    for (int seen = state.get(); seen < RETIRED; seen = state.get()) {
      if (seen >= mostCalls) {
        throw tooManyCommands(context, seen);
      }
      if (state.compareAndSet(seen, seen + 1)) {
        return true;
      }
    }
    return false;
  }

  static RedisException tooManyCommands(PoolContext context, int count) {
    return new RedisException(
        "%s has %d unanswered commands (maxQueuedCommands); this one was not sent"
            .formatted(Texts.nameOf(context.name()), count));
  }

  StatefulConnection<?, ?> raw() {
    return pooled.raw();
  }

  /**
   * Sends a plain command as the call that {@link #enter} began. The call ends with the command.
   */
  void send(RedisCommand<?, ?, ?> command, ClusterTarget target) {
    SharedCommand<?, ?, ?> shared = new SharedCommand<>(command, this);
    try {
      shared.limit(context.resources().get(), pooled.timeoutNanos());
      if (endpoint != null) {
        endpoint.send(shared);
      } else {
        target.send(pooled.raw(), shared);
      }
    } catch (RuntimeException | Error e) {
      shared.completeExceptionally(e);
    }
  }

  @Override
  public void answered(@Nullable String error) {
    noteAnswer();
    pooled.noteError(error);
    exit();
  }

  @Override
  public void unanswered(@Nullable Throwable failure) {
    if (failure instanceof RedisCommandTimeoutException) {
      pooled.retire(CloseReason.BROKEN);
    } else {
      pooled.noteFailure(failure);
    }
    exit();
  }

  /**
   * Sends several plain commands, or one whole transaction to one server, as the call that {@link
   * #enter} began. Returns when each has its outcome.
   */
  @SuppressWarnings("unchecked") // Each command brings its own codec.
  void callAll(List<? extends AsyncCommand<?, ?, ?>> all) {
    try {
      call(
          redis -> {
            if (endpoint != null) {
              sendTogether(endpoint, all, redis == commandsOfFew);
              return all.get(all.size() - 1).handle((reply, failure) -> all);
            }
            pooled.raw().dispatch((List<RedisCommand<Object, Object, ?>>) (List<?>) all);
            return CompletableFuture.allOf(all.toArray(CompletableFuture[]::new))
                .handle((replies, failure) -> all);
          });
    } finally {
      all.forEach(command -> pooled.noteError(command.getError()));
    }
  }

  private void sendTogether(
      BatchingEndpoint to, List<? extends RedisCommand<?, ?, ?>> commands, boolean few) {
    List<? extends RedisCommand<?, ?, ?>> sent = commands;
    int last = commands.size() - 1;
    if (CommandEffect.of(commands.get(last)) == CommandEffect.ENDS_MULTI) {
      List<RedisCommand<?, ?, ?>> transaction = new ArrayList<>(commands);
      transaction.set(last, to.guarded(commands.get(last)));
      sent = transaction;
    }
    if (few) {
      to.exchange(sent, pooled.timeoutNanos());
    } else {
      to.sendTogether(sent);
    }
  }

  /** Makes the call that {@link #enter} began. The caller then calls {@link #exit}. */
  <T extends @Nullable Object> T call(RedisCall<T> call) {
    CompletableFuture<T> reply = null;
    try {
      boolean few = state.get() <= FEW_CALLS;
      long start = few ? System.nanoTime() : 0;
      reply = call.on(few ? commandsOfFew : commands).toCompletableFuture();
      long spent = few && !reply.isDone() ? System.nanoTime() - start : 0;
      yieldToOtherCallers(reply);
      T result = Futures.await(reply, pooled.timeoutNanos(), spent);
      noteAnswer();
      if (isLarge(result)) {
        missesInARow = MOST_MISSES; // Yielding would slow the reading of large replies.
      }
      return result;
    } catch (RedisCommandExecutionException e) {
      noteAnswer();
      pooled.noteError(e.getMessage());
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
        // Later commands may still be answered in time, so the socket closes after the last call.
        reply.cancel(false);
        pooled.retire(CloseReason.BROKEN);
      }
      throw e;
    } catch (RedisException e) {
      pooled.noteFailure(e.getCause());
      throw closedForSilence ? silence(e) : e;
    }
  }

  private RedisException silence(RedisException closed) {
    return new RedisException(
        "Connection closed, since Redis was silent for %d ms (silenceTimeoutMillis);"
                .formatted(silenceMillis)
            + " the command may or may not have run",
        closed);
  }

  /**
   * Lets the other callers run before this caller parks. Their commands then join the same batch,
   * and the reply often arrives without the event loop having to wake each caller by a system call.
   * Where yielding keeps failing, as with a distant server, only an occasional call still tries it.
   */
  void yieldToOtherCallers(Future<?> reply) {
    int missed = missesInARow;
    int callers = state.get() & ~RETIRED;
    if (callers < CALLS_TO_YIELD
        || (missed >= MOST_MISSES && ThreadLocalRandom.current().nextInt(MOST_MISSES) > 0)) {
      return;
    }
    if (endpoint != null) {
      endpoint.expectMoreCommands(callers);
    }
    for (int i = 0; i < MOST_YIELDS && !reply.isDone(); i++) {
      if (!Yields.tryYield(callers)) {
        return;
      }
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

  void exit() {
    if (state.decrementAndGet() == RETIRED) {
      release();
    }
  }

  private void retire() {
    onRetired.run();
    if (state.getAndUpdate(seen -> seen | RETIRED) == 0) {
      release();
    }
  }

  private void release() {
    try {
      StackReserve.require();
      requireNonNull(ticks).cancel(false);
      if (pooled.isReusable()) {
        slot.release(lease);
      } else {
        slot.revoke(lease, CloseReason.BROKEN);
      }
      pooled.leaveThread();
    } catch (Error e) {
      // A store needs no stack. The housekeeper aborts the connection.
      slot.failedLease = lease > slot.failedLease ? lease : slot.failedLease;
      throw e;
    }
  }

  private void tick() {
    if (!slot.isHeld(lease)) {
      retire();
      requireNonNull(ticks).cancel(false); // The pool has taken the connection back.
    } else if (answered) {
      answered = false;
      silentMillis = 0;
      slot.touch();
    } else if ((state.get() & ~RETIRED) == 0) {
      retire();
    } else if (silentMillis < silenceMillis) {
      silentMillis += TICK_MILLIS;
    } else if (!pooled.isClosed()) {
      LOG.log(
          Level.WARNING,
          () ->
              "%s replaces connection %s, which has been silent for %d ms"
                  .formatted(Texts.nameOf(context.name()), slot.subPool().label(), silenceMillis));
      closedForSilence = true;
      pooled.retire(CloseReason.BROKEN);
      pooled.closeSoon();
    }
  }
}
