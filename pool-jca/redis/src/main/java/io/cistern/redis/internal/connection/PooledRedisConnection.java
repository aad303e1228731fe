package io.cistern.redis.internal.connection;

import static io.cistern.internal.text.Log.LOG;
import static java.util.Objects.requireNonNull;

import io.cistern.internal.engine.Slot;
import io.cistern.internal.stats.CloseReason;
import io.cistern.redis.internal.config.ConnectionType;
import io.cistern.redis.internal.config.PoolContext;
import io.cistern.redis.internal.config.RedisAddress;
import io.cistern.redis.internal.lettuce.BatchingEndpoint;
import io.cistern.redis.internal.lettuce.CommandEffect;
import io.cistern.redis.internal.lettuce.CommandObserver;
import io.cistern.redis.internal.lettuce.ConnectionObserver;
import io.cistern.redis.internal.lettuce.Futures;
import io.cistern.redis.internal.lettuce.LettuceResources;
import io.cistern.redis.internal.lettuce.SocketObserver;
import io.cistern.redis.internal.lettuce.StackReserve;
import io.cistern.redis.internal.lettuce.SwitchableCodec;
import io.cistern.redis.internal.lettuce.TrackedCommand;
import io.lettuce.core.RedisConnectionException;
import io.lettuce.core.api.StatefulConnection;
import io.lettuce.core.protocol.RedisCommand;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * One pooled Lettuce connection, which has one socket or, to a cluster or replicas, several. It
 * never reconnects, and so never sends a command twice.
 *
 * <ul>
 *   <li>{@code unfinished} counts the commands that Redis has not answered, and the calls that may
 *       yet send a command. A command that ends without an answer prevents the connection's reuse.
 *   <li>A thread that changes a socket's state sets {@code changed} before it lowers {@code
 *       unfinished}. So a thread that reads zero and then no change has a clean connection.
 *   <li>{@code reusable} never becomes true again, and {@code broken} never becomes false again.
 * </ul>
 */
public final class PooledRedisConnection implements ConnectionObserver, CommandObserver {
  final RedisAddress address;
  final PoolContext context;
  final List<SocketState> sockets = new CopyOnWriteArrayList<>();
  volatile boolean changed;

  /** How long the replies that the last borrower is still owed may take, or zero. */
  volatile long resetAllowanceNanos;

  private final ConnectionType type;
  private final ConnectionListener listener;
  private final BorrowerSettings borrower;
  private final SwitchableCodec codec = new SwitchableCodec(this);
  private final RestingMulti restingMulti = new RestingMulti(this);
  private final AtomicInteger unfinished = new AtomicInteger();
  private final AtomicReference<@Nullable Runnable> whenDrained = new AtomicReference<>();
  private final Queue<RedisCommand<?, ?, ?>> blocking = new ConcurrentLinkedQueue<>();
  private final CompletableFuture<StatefulConnection<Object, Object>> opened =
      new CompletableFuture<>();
  private final AtomicReference<@Nullable CompletableFuture<Void>> closed = new AtomicReference<>();
  private volatile @Nullable StatefulConnection<Object, Object> raw;
  private volatile @Nullable BatchingEndpoint endpoint;
  private volatile @Nullable Slot<PooledRedisConnection> slot;
  private volatile boolean reusable = true;
  private volatile boolean broken;

  public PooledRedisConnection(
      ConnectionType type, RedisAddress address, PoolContext context, ConnectionListener listener) {
    this.type = type;
    this.address = address;
    this.context = context;
    this.listener = listener;
    borrower = new BorrowerSettings(address.commandTimeout().toNanos());
  }

  /** Connects within {@code connectTimeoutMillis}. A socket that opens later is closed. */
  public void connect(
      Function<SwitchableCodec, CompletionStage<? extends StatefulConnection<Object, Object>>>
          start)
      throws Exception {
    try {
      Futures.then(start.apply(codec), this::connected);
    } catch (RuntimeException | Error e) {
      connected(null, e);
    }
    try {
      opened.get(context.live().connectTimeoutMillis(), TimeUnit.MILLISECONDS);
    } catch (Exception e) {
      closeSoon();
      throw e;
    }
  }

  private void connected(
      @Nullable StatefulConnection<Object, Object> made, @Nullable Throwable failure) {
    if (made == null) {
      opened.completeExceptionally(requireNonNull(failure));
      return;
    }
    made.setTimeout(address.commandTimeout());
    endpoint = BatchingEndpoint.of(made);
    raw = made;
    opened.complete(made);
  }

  /** Returns normally if every socket answers a PING in time. Nobody may hold the connection. */
  public void validate(long limitNanos) {
    long commandTimeout = borrower.timeoutNanos;
    borrower.timeoutNanos = limitNanos;
    try {
      restingMulti.end();
      for (Future<String> pong : sockets.stream().map(SocketState::ping).toList()) {
        Futures.awaitPong(pong, limitNanos);
      }
    } finally {
      borrower.timeoutNanos = commandTimeout;
      leaveThread();
    }
    if (!reusable) {
      throw new RedisConnectionException("The connection is closed, or its server has changed");
    }
  }

  public ConnectionType type() {
    return type;
  }

  /** Returns Lettuce's own connection, which checks no lease. */
  public StatefulConnection<Object, Object> raw() {
    return requireNonNull(raw);
  }

  public SwitchableCodec codec() {
    return codec;
  }

  public BorrowerSettings borrower() {
    return borrower;
  }

  public RestingMulti restingMulti() {
    return restingMulti;
  }

  public long resetAllowanceNanos() {
    return resetAllowanceNanos;
  }

  void lentFrom(Slot<PooledRedisConnection> home) {
    if (slot == null) {
      slot = home;
    }
  }

  /** Begins work that must finish before the connection is lent again. */
  public void enter() {
    unfinished.incrementAndGet();
  }

  public void exit() {
    if (unfinished.decrementAndGet() == 0 && whenDrained.get() != null) {
      runDrainedAction();
    }
  }

  /** Ends an application's call, whose thread may outlive the pool. */
  public void exitCall() {
    exit();
    leaveThread();
  }

  public void leaveThread() {
    context.resources().leaveThread();
  }

  /** Runs the action once, when nothing is unfinished or the connection cannot be reused. */
  void whenDrained(Runnable action) {
    whenDrained.set(action);
    if (isDrained() || !reusable) {
      runDrainedAction();
    }
  }

  private void runDrainedAction() {
    Runnable action = whenDrained.getAndSet(null);
    if (action != null) {
      action.run();
    }
  }

  boolean isDrained() {
    return unfinished.get() == 0;
  }

  /** Whether the connection can be lent again without a {@link ConnectionReset}. */
  public boolean isClean() {
    return isDrained() && !changed;
  }

  public void markChanged() {
    changed = true;
  }

  public boolean hasSelectedDatabase() {
    return sockets.stream().anyMatch(socket -> socket.has(CommandEffect.SELECT));
  }

  public boolean isReusable() {
    return reusable;
  }

  /** Whether the connection is reusable, after a look at a socket that no event loop is reading. */
  public boolean checkReusable() {
    BatchingEndpoint socket = endpoint;
    if (socket != null && !socket.isAlive()) {
      socketLost();
    }
    return reusable;
  }

  /** Keeps any later borrower from getting this connection. The current borrower may go on. */
  public void preventReuse() {
    reusable = false;
    changed = true;
    runDrainedAction();
  }

  /** Prevents reuse and tells the pool, which closes an idle connection and recalls its own. */
  public void retire(CloseReason reason) {
    Slot<PooledRedisConnection> home = slot;
    if (home != null && closed.get() == null) {
      if (reason == CloseReason.BROKEN) {
        home.reportBroken();
      } else {
        home.retire(reason);
      }
    }
    preventReuse();
  }

  @Override
  public boolean isBroken() {
    return broken;
  }

  void socketLost() {
    broken = true;
    retire(CloseReason.BROKEN);
  }

  /** Tells the listener if an error reply says that the server is no longer a master. */
  public void noteError(@Nullable String error) {
    if (error != null && error.contains("READONLY You can't write")) {
      listener.masterDemoted();
    }
  }

  /** A TCP reset or a lack of memory fails the first command just before the socket closes. */
  public void noteFailure(@Nullable Throwable failure) {
    if (failure instanceof IOException || failure instanceof OutOfMemoryError) {
      socketLost();
    }
  }

  @Override
  public Duration defaultTimeout() {
    return address.commandTimeout();
  }

  @Override
  public SocketObserver observe(StatefulConnection<?, ?> socket, boolean routed) {
    return new SocketState(this, socket, routed);
  }

  @Override
  public long timeoutNanos() {
    return borrower.timeoutNanos;
  }

  @Override
  public void commandSent(TrackedCommand<?, ?, ?> command) {
    enter();
    if (command.effect() == CommandEffect.BLOCKS) {
      blocking.add(command);
    }
  }

  @Override
  public void commandAnswered(TrackedCommand<?, ?, ?> command, @Nullable String error) {
    noteError(error);
    if (error != null && command.effect().changesState()) {
      preventReuse(); // The state that a refused DISCARD, EXEC or SELECT leaves is unknown.
    }
    if (command.effect() == CommandEffect.BLOCKS) {
      blocking.remove(command);
    }
    exit();
  }

  @Override
  public void commandAbandoned(@Nullable Throwable failure) {
    noteFailure(failure);
    preventReuse();
  }

  boolean isBlocked() {
    return !blocking.isEmpty();
  }

  /** A caller has stopped waiting. Its blocking command would take an element that nobody gets. */
  public void callerGaveUp() {
    preventReuse();
    if (isBlocked()) {
      abort();
    }
  }

  @Override
  public void abortIfBlockingCancelled() {
    if (isBlocked() && blocking.stream().anyMatch(RedisCommand::isCancelled)) {
      abort();
    }
  }

  /** Closes the sockets, and waits for that unless the caller is a thread that does the closing. */
  public void abort() {
    CompletableFuture<Void> closing = close();
    if (!LettuceResources.isIoThread()) {
      // An interrupt is often the very reason for aborting, and must not cut the wait short.
      boolean interrupted = Thread.interrupted();
      try {
        closing.get(1, TimeUnit.SECONDS);
      } catch (InterruptedException e) {
        interrupted = true;
      } catch (ExecutionException | TimeoutException e) {
        LOG.log(Level.DEBUG, "A Redis connection did not close in time", e);
      }
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  @Override
  public CompletableFuture<Void> close() {
    StackReserve.require(); // No later call would finish a close that stopped halfway.
    CompletableFuture<Void> mine = new CompletableFuture<>();
    CompletableFuture<Void> earlier = closed.compareAndExchange(null, mine);
    if (earlier != null) {
      return earlier;
    }
    broken = true;
    Futures.then(
        opened.thenCompose(StatefulConnection::closeAsync),
        (nothing, failure) -> {
          listener.connectionClosed(this);
          mine.complete(null);
        });
    preventReuse();
    return mine;
  }

  @Override
  public void closeSoon() {
    Futures.forget(close());
  }

  public boolean isClosed() {
    return closed.get() != null;
  }
}
