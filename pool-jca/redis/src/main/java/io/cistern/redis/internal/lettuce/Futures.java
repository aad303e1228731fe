package io.cistern.redis.internal.lettuce;

import static java.util.Objects.requireNonNull;

import io.lettuce.core.RedisCommandExecutionException;
import io.lettuce.core.RedisCommandTimeoutException;
import io.lettuce.core.RedisException;
import io.lettuce.core.internal.Exceptions;
import io.netty.channel.ChannelFuture;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Waits for futures, or marks them as deliberately not awaited. */
public final class Futures {
  private Futures() {}

  /**
   * Waits for the given time, or without limit for zero. A failure is thrown as Lettuce's blocking
   * API would throw it.
   */
  public static <T extends @Nullable Object> T await(Future<T> reply, long nanos) {
    return await(reply, nanos, 0);
  }

  /** Waits as {@link #await(Future, long)} does, when part of the time has been spent already. */
  public static <T extends @Nullable Object> T await(Future<T> reply, long nanos, long spent) {
    try {
      return nanos > 0 ? reply.get(nanos - spent, TimeUnit.NANOSECONDS) : reply.get();
    } catch (TimeoutException e) {
      throw timeout(nanos);
    } catch (CancellationException e) {
      throw closed(e);
    } catch (ExecutionException | InterruptedException e) {
      throw unchecked(e);
    }
  }

  static RedisCommandTimeoutException timeout(long nanos) {
    return new RedisCommandTimeoutException(
        "No reply within "
            + TimeUnit.NANOSECONDS.toMillis(nanos)
            + " ms; the command may or may not have run");
  }

  static RedisException closed(@Nullable Throwable cause) {
    return new RedisException("The connection closed; the command may or may not have run", cause);
  }

  /** Turns the failure of a wait into the exception that Lettuce's blocking API would throw. */
  public static RuntimeException unchecked(Exception failure) {
    return Exceptions.bubble(failure);
  }

  /** Waits for the reply to a PING. A user who may not PING has been answered all the same. */
  public static void awaitPong(Future<String> pong, long nanos) {
    try {
      await(pong, nanos);
    } catch (RedisCommandExecutionException e) {
      if (!String.valueOf(e.getMessage()).startsWith("NOPERM")) {
        throw e;
      }
    }
  }

  public static <T extends @Nullable Object> void then(
      CompletionStage<T> stage, BiConsumer<@Nullable T, @Nullable Throwable> action) {
    forget(stage.whenComplete(action));
  }

  /**
   * Converts a resource that is on its way. Ending the result early cancels the source, and a
   * resource that arrives all the same is discarded.
   */
  public static <S, T> CompletableFuture<T> map(
      CompletableFuture<S> source, Function<S, T> convert, Consumer<T> discard) {
    CompletableFuture<T> result = new CompletableFuture<>();
    relay(
        source,
        result,
        made -> offer(result, convert.apply(made), discard),
        result::completeExceptionally);
    return result;
  }

  /** Completes a future with a resource, or discards the resource if the future has ended. */
  public static <T> void offer(CompletableFuture<T> result, T resource, Consumer<T> discard) {
    if (!result.complete(resource)) {
      discard.accept(resource);
    }
  }

  /**
   * Runs one step on the way to a result. The step is cancelled if the result ends first, and the
   * result fails if an action throws.
   */
  public static <S> void relay(
      CompletableFuture<S> step,
      CompletableFuture<?> result,
      Consumer<S> onSuccess,
      Consumer<Throwable> onFailure) {
    then(result, (unused, failure) -> step.cancel(false));
    then(
        step,
        (made, failure) -> {
          try {
            if (failure == null) {
              onSuccess.accept(requireNonNull(made));
            } else {
              onFailure.accept(failure);
            }
          } catch (RuntimeException | Error e) {
            result.completeExceptionally(e);
          }
        });
  }

  /** Ignores the outcome of work whose failure leaves nothing to do. */
  public static void forget(CompletionStage<?> unused) {}

  static void forget(ChannelFuture unused) {}
}
