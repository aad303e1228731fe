package io.cistern.redis.internal;

import static io.cistern.internal.text.Log.LOG;
import static java.util.Objects.requireNonNull;

import io.cistern.internal.engine.Slot;
import io.cistern.internal.stats.CloseReason;
import io.lettuce.core.api.StatefulConnection;
import io.netty.util.concurrent.FastThreadLocalThread;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * One pooled Lettuce connection, which has one socket or, to a cluster or replicas, several. It
 * never reconnects, and so never sends a command twice.
 *
 * <ul>
 *   <li>{@code unfinished} counts the commands that the server has not answered, and the calls that
 *       may yet send one. A command that ended in any other way has spoiled the link.
 *   <li>Whoever changes a session sets {@code changed} before lowering {@code unfinished}, so one
 *       who reads zero and then no change has a clean connection.
 *   <li>{@code spoiled} and {@code broken} never become false again.
 * </ul>
 */
final class Link {
  final Kind kind;
  final Address address;
  final Deployment deployment;
  final LinkCodec codec = new LinkCodec(this);
  final List<Session> sessions = new CopyOnWriteArrayList<>();

  volatile long timeoutNanos;
  volatile boolean changed;

  /** The longest timeout that the borrower has set, or zero. */
  volatile long longestTimeoutNanos;

  /** How long the replies that the last borrower is still owed may take, or zero. */
  volatile long resetAllowanceNanos;

  /** Whether the borrower has turned auto-flush off, and whether commands wait for a flush. */
  volatile boolean manualFlush;

  volatile boolean unflushed;

  /** Whether the borrower reads from replicas, or has taken a cluster node's own connection. */
  volatile boolean reachesOtherNodes;

  private final AtomicInteger unfinished = new AtomicInteger();
  private final AtomicReference<@Nullable Runnable> whenQuiet = new AtomicReference<>();
  private final Queue<Tracked<?, ?, ?>> blocking = new ConcurrentLinkedQueue<>();
  private final CompletableFuture<StatefulConnection<Object, Object>> opened =
      new CompletableFuture<>();
  private final AtomicReference<@Nullable CompletableFuture<Void>> closed = new AtomicReference<>();
  private volatile @Nullable StatefulConnection<Object, Object> connection;
  private volatile @Nullable Slot<Link> slot;
  private volatile boolean spoiled;
  private volatile boolean broken;

  Link(Kind kind, Address address, Deployment deployment) {
    this.kind = kind;
    this.address = address;
    this.deployment = deployment;
    timeoutNanos = address.commandTimeout.toNanos();
  }

  /** Takes the outcome of connecting. One that comes after {@link #close} is closed. */
  void connected(@Nullable StatefulConnection<Object, Object> made, @Nullable Throwable failure) {
    if (made == null) {
      opened.completeExceptionally(requireNonNull(failure));
      return;
    }
    made.setTimeout(address.commandTimeout);
    connection = made;
    opened.complete(made);
  }

  void awaitConnected(long millis) throws Exception {
    opened.get(millis, TimeUnit.MILLISECONDS);
  }

  StatefulConnection<Object, Object> connection() {
    return requireNonNull(connection);
  }

  /** The short way, if this is a plain connection to one server. */
  @Nullable Wire wire() {
    return connection instanceof DataSocket<?, ?> socket ? socket.wire : null;
  }

  void lentFrom(Slot<Link> home) {
    if (slot == null) {
      slot = home;
    }
  }

  void enter() {
    unfinished.incrementAndGet();
  }

  void exit() {
    if (unfinished.decrementAndGet() == 0 && whenQuiet.get() != null) {
      wake();
    }
  }

  /** Ends a call, whose thread may outlive the pool. */
  void exitCall() {
    exit();
    leaveThread();
  }

  void leaveThread() {
    deployment.resources().leaveThread();
  }

  /** Runs the action once, when nothing is unfinished or the link is spoiled. */
  void whenQuiet(Runnable action) {
    whenQuiet.set(action);
    if (isQuiet() || spoiled) {
      wake();
    }
  }

  private void wake() {
    Runnable action = whenQuiet.getAndSet(null);
    if (action != null) {
      action.run();
    }
  }

  boolean isQuiet() {
    return unfinished.get() == 0;
  }

  boolean isClean() {
    return isQuiet() && !changed;
  }

  boolean isSpoiled() {
    return spoiled;
  }

  boolean isClosed() {
    return closed.get() != null;
  }

  boolean isBroken() {
    return broken;
  }

  /** Sees to it that nobody else gets this connection. Its borrower may go on. */
  void spoil() {
    spoiled = true;
    changed = true;
    wake();
  }

  /** Spoils the link and tells the pool, which closes it if idle and recalls it if shared. */
  void retire(CloseReason reason) {
    Slot<Link> home = slot;
    if (home != null && closed.get() == null) {
      if (reason == CloseReason.BROKEN) {
        home.reportBroken();
      } else {
        home.retire(reason);
      }
    }
    spoil();
  }

  void socketLost() {
    broken = true;
    retire(CloseReason.BROKEN);
  }

  /**
   * Has all connections to these servers replaced if the error says that a master is one no more.
   */
  void noteError(@Nullable String error) {
    if (error != null && error.contains("READONLY You can't write")) {
      deployment.retireLinks(CloseReason.DEMOTED);
    }
  }

  /** A reset, or a lack of memory, fails the first command a moment before the socket closes. */
  void noteFailure(@Nullable Throwable failure) {
    if (failure instanceof IOException || failure instanceof OutOfMemoryError) {
      socketLost();
    }
  }

  void blockingBegan(Tracked<?, ?, ?> command) {
    blocking.add(command);
  }

  void blockingEnded(Tracked<?, ?, ?> command) {
    blocking.remove(command);
  }

  boolean isBlocked() {
    return !blocking.isEmpty();
  }

  /** A caller waits no more. A blocking command would take an element that nobody then gets. */
  void gaveUp() {
    spoil();
    if (isBlocked()) {
      abort();
    }
  }

  void abortIfBlockingCancelled() {
    if (isBlocked() && blocking.stream().anyMatch(Tracked::isCancelled)) {
      abort();
    }
  }

  /** Closes the sockets before it returns, unless this is a thread that must do the closing. */
  void abort() {
    CompletableFuture<Void> closing = close();
    if (!(Thread.currentThread() instanceof FastThreadLocalThread)) {
      // An interrupt is often the very reason for aborting.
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

  /** Begins to close, if that has not begun. */
  CompletableFuture<Void> close() {
    CompletableFuture<Void> mine = new CompletableFuture<>();
    CompletableFuture<Void> earlier = closed.compareAndExchange(null, mine);
    if (earlier != null) {
      return earlier;
    }
    broken = true;
    Futures.then(
        opened.thenCompose(StatefulConnection::closeAsync),
        (nothing, failure) -> {
          deployment.remove(this);
          mine.complete(null);
        });
    spoil();
    return mine;
  }

  void closeSoon() {
    Futures.forget(close());
  }
}
