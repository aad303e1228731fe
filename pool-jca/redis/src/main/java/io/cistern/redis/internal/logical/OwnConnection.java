package io.cistern.redis.internal.logical;

import static java.util.Objects.requireNonNull;

import io.cistern.internal.runtime.Deadline;
import io.cistern.redis.internal.config.SubPoolKey;
import io.cistern.redis.internal.connection.LongLeasePermits;
import io.cistern.redis.internal.handle.ConnectionHandle;
import io.cistern.redis.internal.lettuce.Futures;
import io.lettuce.core.RedisException;
import io.lettuce.core.codec.RedisCodec;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The pooled connection that one logical connection has to itself, from the start of its borrow.
 *
 * <ul>
 *   <li>Work runs in the order in which it was given, also if it had to wait for the borrow. {@code
 *       last} ends when all the work so far has run, and the caller's monitor guards it.
 *   <li>Closing ends a borrow that still waits. A connection goes back after the work before it.
 * </ul>
 */
final class OwnConnection {
  private final LogicalServices services;
  private final CompletableFuture<ConnectionHandle<?>> borrowed = new CompletableFuture<>();
  private final CompletableFuture<@Nullable Void> returned = new CompletableFuture<>();
  private CompletableFuture<?> last = borrowed;

  /**
   * Starts to borrow.
   *
   * @param after must end first, so that no command passes one on the multiplexed connection
   */
  OwnConnection(
      LogicalServices services,
      SubPoolKey key,
      RedisCodec<?, ?> codec,
      CompletableFuture<?> after) {
    this.services = services;
    Deadline deadline = services.handles().deadline();
    Runnable borrow = () -> borrow(key, codec, deadline);
    step(
        after.handle((reply, failure) -> key),
        same -> {
          if (key.blocking()) {
            takePermit(deadline, borrow);
          } else {
            borrow.run();
          }
        });
  }

  /** Takes over a connection that has been borrowed already. */
  OwnConnection(LogicalServices services, ConnectionHandle<?> handle) {
    this.services = services;
    borrowed.complete(handle);
  }

  /** Returns the connection if it has been borrowed, and all the work so far has run. */
  @Nullable ConnectionHandle<?> ifReady() {
    return last.isDone() && !borrowed.isCompletedExceptionally() ? borrowed.join() : null;
  }

  private void takePermit(Deadline deadline, Runnable then) {
    LongLeasePermits permits = services.permits();
    step(
        permits.acquireAsync(LongLeasePermits.Purpose.BLOCKING_COMMAND, deadline),
        purpose -> {
          Futures.then(returned, (nothing, failure) -> permits.release(purpose));
          then.run();
        });
  }

  private void borrow(SubPoolKey key, RedisCodec<?, ?> codec, Deadline deadline) {
    step(
        services.handles().borrowAsync(key, codec, deadline),
        handle -> Futures.offer(borrowed, handle, ConnectionHandle::close));
  }

  private <S> void step(CompletableFuture<S> step, Consumer<S> next) {
    Futures.relay(step, borrowed, next, borrowed::completeExceptionally);
  }

  /** Runs work on the connection. The second action gets a failure of the borrow or of the work. */
  void run(Consumer<ConnectionHandle<?>> work, Consumer<Throwable> onFailure) {
    last =
        last.handle(
            (earlier, failure) -> {
              try {
                work.accept(borrowed.join());
              } catch (CompletionException e) {
                onFailure.accept(requireNonNull(e.getCause()));
              } catch (RuntimeException | Error e) {
                onFailure.accept(e);
              }
              return this;
            });
  }

  /** Whether the borrow has failed, or the connection has broken since. */
  boolean isLost() {
    return borrowed.isCompletedExceptionally() || (borrowed.isDone() && !borrowed.join().isOpen());
  }

  void close() {
    borrowed.completeExceptionally(
        new RedisException("Connection is closed; the command was not sent"));
    run(ConnectionHandle::close, failure -> {});
    Futures.then(last, (unused, failure) -> returned.complete(null));
  }
}
