package io.cistern.redis.internal;

import io.lettuce.core.RedisCommandTimeoutException;
import io.lettuce.core.RedisException;
import io.lettuce.core.internal.Exceptions;
import io.netty.channel.ChannelFuture;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** Waiting for futures, and not waiting for them. */
final class Futures {
  private Futures() {}

  /** Waits, without limit for zero, and reports a failure as Lettuce's blocking API would. */
  static <T extends @Nullable Object> T await(Future<T> reply, long nanos) {
    try {
      return nanos > 0 ? reply.get(nanos, TimeUnit.NANOSECONDS) : reply.get();
    } catch (TimeoutException e) {
      throw new RedisCommandTimeoutException(
          "No reply within "
              + TimeUnit.NANOSECONDS.toMillis(nanos)
              + " ms; the command may or may not have run");
    } catch (CancellationException e) {
      throw new RedisException("The connection closed; the command may or may not have run", e);
    } catch (ExecutionException | InterruptedException e) {
      throw Exceptions.bubble(e);
    }
  }

  static <T extends @Nullable Object> void then(
      CompletionStage<T> stage, BiConsumer<@Nullable T, @Nullable Throwable> action) {
    forget(stage.whenComplete(action));
  }

  /** For work whose failure leaves nothing to do. */
  static void forget(CompletionStage<?> unused) {}

  static void forget(ChannelFuture unused) {}
}
