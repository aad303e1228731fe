package io.cistern.redis.internal.template;

import io.cistern.redis.internal.multiplex.RedisCall;
import io.lettuce.core.RedisCommandInterruptedException;
import io.lettuce.core.cluster.api.async.RedisClusterAsyncCommands;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * One run of a command that removes what it returns, so that its reply is the only copy. An
 * interrupt must not throw the reply away.
 */
final class DestructiveRead<T extends @Nullable Object> implements RedisCall<T> {
  /**
   * This is long enough for a reply that is on its way, and short enough for whoever interrupts.
   */
  private static final long GRACE_MILLIS = 1000;

  private final RedisCall<T> call;
  private @Nullable CompletableFuture<T> reply;

  private DestructiveRead(RedisCall<T> call) {
    this.call = call;
  }

  /** Has the sender run the call. The thread's interrupt flag stays as it is. */
  static <T extends @Nullable Object> T run(RedisCall<T> call, Function<RedisCall<T>, T> sender) {
    if (Thread.currentThread().isInterrupted()) {
      throw new RedisCommandInterruptedException(
          new InterruptedException("The command was not sent"));
    }
    DestructiveRead<T> read = new DestructiveRead<>(call);
    try {
      return sender.apply(read);
    } catch (RedisCommandInterruptedException e) {
      return read.lateReply(e);
    }
  }

  @Override
  public CompletionStage<T> on(RedisClusterAsyncCommands<byte[], byte[]> redis) {
    reply = call.on(redis).toCompletableFuture();
    return reply;
  }

  private T lateReply(RedisCommandInterruptedException interrupt) {
    if (reply == null) {
      throw interrupt;
    }
    Thread.interrupted();
    try {
      return reply.get(GRACE_MILLIS, TimeUnit.MILLISECONDS);
    } catch (InterruptedException
        | ExecutionException
        | TimeoutException
        | CancellationException e) {
      throw interrupt;
    } finally {
      Thread.currentThread().interrupt();
    }
  }
}
