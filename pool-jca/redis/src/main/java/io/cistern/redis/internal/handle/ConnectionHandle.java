package io.cistern.redis.internal.handle;

import io.cistern.codegen.Forwarding;
import io.cistern.internal.engine.Slot;
import io.cistern.redis.internal.connection.ConnectionReset;
import io.cistern.redis.internal.connection.PooledRedisConnection;
import io.cistern.redis.internal.lettuce.BatchingEndpoint;
import io.cistern.redis.internal.lettuce.CommandEffect;
import io.cistern.redis.internal.lettuce.Futures;
import io.cistern.redis.internal.lettuce.StackReserve;
import io.lettuce.core.RedisCommandExecutionException;
import io.lettuce.core.RedisCommandTimeoutException;
import io.lettuce.core.RedisConnectionStateListener;
import io.lettuce.core.RedisException;
import io.lettuce.core.api.StatefulConnection;
import io.lettuce.core.codec.RedisCodec;
import io.lettuce.core.protocol.AsyncCommand;
import io.lettuce.core.protocol.RedisCommand;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A borrower's view of a pooled connection, or of its socket to one cluster node.
 *
 * <p>A call that may send a command first counts itself as unfinished and then checks the lease.
 * {@link #close} first ends the lease and then reads the count. So either the call is refused, or
 * the connection is not lent again until the call and its commands have finished.
 */
public abstract class ConnectionHandle<C extends StatefulConnection<Object, Object>>
    implements StatefulConnection<Object, Object> {
  final PooledRedisConnection pooled;
  final C raw;

  private final Slot<PooledRedisConnection> slot;
  private final long lease;
  private final RedisCodec<?, ?> codec;

  /** The borrowed handle if this handle is a cluster node's, and otherwise null. */
  private final @Nullable ConnectionHandle<?> owner;

  private @Nullable Object sync;
  private @Nullable Object async;
  private @Nullable Object reactive;

  // Guarded by the monitor.
  private @Nullable Map<Object, Runnable> undo;
  private @Nullable Map<Object, Object> madeByFactories;

  @SuppressWarnings("unchecked")
  ConnectionHandle(Slot<PooledRedisConnection> slot, RedisCodec<?, ?> codec) {
    this.slot = slot;
    this.codec = codec;
    lease = slot.lease();
    pooled = slot.connection();
    raw = (C) pooled.raw();
    owner = null;
    pooled.codec().use(codec);
  }

  ConnectionHandle(ConnectionHandle<?> owner, C node) {
    this.owner = owner.root();
    slot = owner.slot;
    codec = owner.codec;
    lease = owner.lease;
    pooled = owner.pooled;
    raw = node;
  }

  public final PooledRedisConnection pooled() {
    return pooled;
  }

  private ConnectionHandle<?> root() {
    return owner == null ? this : owner;
  }

  /** Marks the lease as the pool's own. The callback runs if the pool wants the connection back. */
  public final void keep(Runnable onRecall) {
    slot.keep(lease, onRecall);
  }

  /** Begins a call, which must end with {@link PooledRedisConnection#exit}. */
  public final void enter() {
    pooled.enter();
    if (!slot.isHeld(lease)) {
      pooled.exit();
      throw closed();
    }
    slot.touch();
  }

  @Forwarding.To
  final StatefulConnection<Object, Object> whileLent() {
    return lent();
  }

  final C lent() {
    if (!slot.isHeld(lease)) {
      throw closed();
    }
    return raw;
  }

  private static RedisException closed() {
    return new RedisException("Connection is closed: it has gone back to its pool");
  }

  /** Makes a change on the client's side, which the return of the connection undoes. */
  final void change(Object what, Runnable change, Runnable undoing) {
    enter();
    try {
      pooled.markChanged();
      root().apply(List.of(raw, what), change, undoing);
    } finally {
      pooled.exit();
    }
  }

  /** Holds the monitor, so that a concurrent return either undoes the change or has it refused. */
  private synchronized void apply(Object what, Runnable change, Runnable undoing) {
    lent();
    Map<Object, Runnable> known = undo == null ? new HashMap<>() : undo;
    known.putIfAbsent(what, undoing);
    undo = known;
    change.run();
  }

  /**
   * Adds a listener until it is removed or the connection is returned. Adding a listener again does
   * not have it called twice.
   */
  final <L> void listen(Class<?> role, L listener, Consumer<L> add, Consumer<L> remove) {
    unlisten(role, listener, remove);
    change(List.of(role, listener), () -> add.accept(listener), () -> remove.accept(listener));
  }

  /** Does nothing after the return, which has removed all listeners. */
  final <L> void unlisten(Class<?> role, L listener, Consumer<L> remove) {
    if (slot.isHeld(lease)) {
      remove.accept(listener);
      root().forget(List.of(raw, List.of(role, listener)));
    }
  }

  private synchronized void forget(Object what) {
    if (undo != null) {
      undo.remove(what);
    }
  }

  @SuppressWarnings("unchecked")
  final <A> A syncApi(A rawApi) {
    if (sync == null) {
      sync = LeaseCheckingProxy.over(rawApi, this);
    }
    return (A) sync;
  }

  @SuppressWarnings("unchecked")
  final <A> A asyncApi(A rawApi) {
    if (async == null) {
      async = LeaseCheckingProxy.over(rawApi, this);
    }
    return (A) async;
  }

  @SuppressWarnings("unchecked")
  final <A> A reactiveApi(A rawApi) {
    if (reactive == null) {
      reactive = LeaseCheckingProxy.overReactive(rawApi, this);
    }
    return (A) reactive;
  }

  /**
   * Builds an API over this handle, never over the raw connection. The parameters are not Lettuce's
   * {@code CommandsFactory}, which the verifier would load although Lettuce 7.5 lacks it.
   */
  @SuppressWarnings("unchecked")
  final synchronized <H, T> T made(Object key, Function<H, T> factory) {
    if (madeByFactories == null) {
      madeByFactories = new HashMap<>();
    }
    Object api = madeByFactories.get(key);
    if (api == null) {
      api = LeaseCheckingProxy.overIfReactive(factory.apply((H) this), this);
      madeByFactories.put(key, api);
    }
    return (T) api;
  }

  @Override
  public final <T> RedisCommand<Object, Object, T> dispatch(
      RedisCommand<Object, Object, T> command) {
    send(() -> raw.dispatch(command));
    return command;
  }

  @Override
  public final Collection<RedisCommand<Object, Object, ?>> dispatch(
      Collection<? extends RedisCommand<Object, Object, ?>> commands) {
    send(() -> raw.dispatch(commands));
    return Collections.unmodifiableCollection(commands);
  }

  /**
   * Sends commands that cannot fail to be encoded, and returns when the last has its outcome. The
   * caller keeps the time, so no command needs a timer. Lettuce does not track their transactions.
   */
  public final void exchange(List<? extends AsyncCommand<?, ?, ?>> commands) {
    BatchingEndpoint endpoint = BatchingEndpoint.of(raw);
    long start = System.nanoTime();
    if (endpoint == null) {
      dispatchAll(commands);
    } else {
      send(() -> endpoint.exchange(admitted(commands), pooled.timeoutNanos()));
    }
    awaitOutcome(commands.get(commands.size() - 1), start);
  }

  /** Keeps the time for a command of {@link #exchange} or {@link #sendAhead}, from a start. */
  public final void awaitOutcome(AsyncCommand<?, ?, ?> command, long start) {
    try {
      if (!command.isDone()) {
        long nanos = BatchingEndpoint.of(raw) == null ? 0 : pooled.timeoutNanos();
        Futures.await(command, nanos, System.nanoTime() - start);
      }
    } catch (RedisCommandExecutionException errorReply) {
      // The caller finds it among the outcomes.
    } catch (RedisCommandTimeoutException e) {
      pooled.callerGaveUp();
      throw e;
    }
  }

  /** Sends commands ahead of an {@link #exchange}, whose wait covers them too. */
  public final void sendAhead(List<? extends AsyncCommand<?, ?, ?>> commands) {
    BatchingEndpoint endpoint = BatchingEndpoint.of(raw);
    if (endpoint == null) {
      dispatchAll(commands);
    } else {
      send(() -> endpoint.sendAll(admitted(commands)));
    }
  }

  /** Replies come in order, so of plain commands only the last needs to be tracked. */
  private List<RedisCommand<?, ?, ?>> admitted(List<? extends AsyncCommand<?, ?, ?>> commands) {
    int last = commands.size() - 1;
    if (last == 0 || !CommandEffect.arePlain(commands)) {
      return BatchingEndpoint.admit(raw, commands);
    }
    Futures.then(
        commands.get(last),
        (reply, failure) -> commands.forEach(command -> pooled.noteError(command.getError())));
    List<RedisCommand<?, ?, ?>> all = new ArrayList<>(commands);
    all.set(last, BatchingEndpoint.admit(raw, List.of(commands.get(last))).get(0));
    return all;
  }

  @SuppressWarnings("unchecked") // Each command brings its own codec.
  public final void dispatchAll(List<? extends RedisCommand<?, ?, ?>> commands) {
    dispatch((List<RedisCommand<Object, Object, ?>>) commands);
  }

  private void send(Runnable dispatch) {
    enter();
    try {
      dispatch.run();
    } catch (RuntimeException | Error mayBeHalfSent) {
      pooled.preventReuse();
      throw mayBeHalfSent;
    } finally {
      pooled.exitCall();
    }
  }

  @Override
  public final void setTimeout(Duration timeout) {
    Duration before = lent().getTimeout();
    pooled.borrower().longestTimeoutNanos =
        Math.max(pooled.borrower().longestTimeoutNanos, TimeUnit.NANOSECONDS.convert(timeout));
    change("timeout", () -> applyTimeout(timeout), () -> applyTimeout(before));
  }

  private void applyTimeout(Duration timeout) {
    raw.setTimeout(timeout);
    if (owner == null) {
      pooled.borrower().timeoutNanos = timeout.toNanos();
    }
  }

  @Override
  public final void setAutoFlushCommands(boolean autoFlush) {
    change("autoFlush", () -> applyAutoFlush(autoFlush), () -> applyAutoFlush(true));
  }

  private void applyAutoFlush(boolean autoFlush) {
    if (owner != null) {
      pooled.preventReuse(); // The flags cannot tell one socket's buffer from another's.
    }
    pooled.borrower().manualFlush = !autoFlush;
    raw.setAutoFlushCommands(autoFlush);
  }

  @Override
  public final void flushCommands() {
    send(
        () -> {
          pooled.borrower().unflushed &= owner != null;
          raw.flushCommands();
        });
  }

  @Override
  public final void addListener(RedisConnectionStateListener listener) {
    listen(RedisConnectionStateListener.class, listener, raw::addListener, raw::removeListener);
  }

  @Override
  public final void removeListener(RedisConnectionStateListener listener) {
    unlisten(RedisConnectionStateListener.class, listener, raw::removeListener);
  }

  @Override
  @SuppressWarnings("unchecked")
  public final RedisCodec<Object, Object> getCodec() {
    return (RedisCodec<Object, Object>) codec;
  }

  @Override
  public final boolean isOpen() {
    return slot.isHeld(lease) && !pooled.isBroken();
  }

  @Override
  public final void close() {
    try {
      if (owner == null && slot.beginReset(lease)) {
        giveBack();
      }
    } catch (Error e) {
      // A store needs no stack. The housekeeper aborts the connection.
      slot.failedLease = lease > slot.failedLease ? lease : slot.failedLease;
      throw e;
    }
  }

  private void giveBack() {
    if (pooled.isClean()) {
      pooled.codec().reset();
      slot.endReset(lease);
    } else {
      StackReserve.require();
      undoChanges();
      ConnectionReset.start(slot, lease);
      pooled.leaveThread();
    }
    if (reactive != null) {
      pooled.leaveThread(); // A publisher sends its command outside any call.
    }
  }

  private synchronized void undoChanges() {
    if (undo != null && !pooled.isBroken()) {
      try {
        undo.values().forEach(Runnable::run);
      } catch (RuntimeException closedMeanwhile) {
        pooled.preventReuse();
      }
    }
  }

  @Override
  public final CompletableFuture<Void> closeAsync() {
    close();
    return CompletableFuture.completedFuture(null);
  }

  @Override
  public final String toString() {
    return "Cistern Redis connection [" + slot.subPool().label() + "]";
  }
}
