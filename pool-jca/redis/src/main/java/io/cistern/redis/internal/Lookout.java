package io.cistern.redis.internal;

import static java.util.Objects.requireNonNull;

import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.codec.StringCodec;
import io.lettuce.core.pubsub.RedisPubSubAdapter;
import io.lettuce.core.pubsub.StatefulRedisPubSubConnection;
import io.lettuce.core.pubsub.api.async.RedisPubSubAsyncCommands;
import io.netty.util.concurrent.EventExecutor;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a connection outside the pool, and asks a question on it every second and at each message.
 * It reconnects when an answer fails or is late. Its state is confined to one executor.
 */
final class Lookout {
  private static final int PATIENCE_SECONDS = 2;

  /** What is asked, and of whom. */
  interface Question {
    RedisURI server();

    CompletionStage<?> ask(RedisPubSubAsyncCommands<String, String> server);

    void unanswered(Throwable failure);
  }

  private final RedisClient client;
  private final Question question;
  private final List<String> channels;
  private final EventExecutor executor;
  private final Future<?> ticks;
  private @Nullable StatefulRedisPubSubConnection<String, String> connection;
  private CompletableFuture<?> answer = CompletableFuture.completedFuture(null);
  private int waited;
  private CompletableFuture<Boolean> connecting = CompletableFuture.completedFuture(true);

  Lookout(RedisClient client, Question question, List<String> channels) {
    this.client = client;
    this.question = question;
    this.channels = channels;
    executor = client.getResources().eventExecutorGroup().next();

    ticks = executor.scheduleWithFixedDelay(this::tick, 1, 1, TimeUnit.SECONDS);
    executor.execute(this::tick);
  }

  /** Completes when the connection, or one that was being opened, has closed. */
  CompletableFuture<Void> close() {
    ticks.cancel(false);
    return CompletableFuture.completedFuture(this)
        .thenComposeAsync(self -> connecting, executor)
        .thenComposeAsync(ended -> disconnect(), executor);
  }

  private void tick() {
    if (connection == null) {
      connect();
    } else if (answer.isDone()) {
      ask();
    } else if (++waited >= PATIENCE_SECONDS) {
      failed(new TimeoutException("no answer within " + PATIENCE_SECONDS + " s"));
    }
  }

  private void connect() {
    if (connecting.isDone() && !ticks.isCancelled()) {
      connecting =
          client
              .connectPubSubAsync(StringCodec.UTF8, question.server())
              .toCompletableFuture()
              .handleAsync(this::connected, executor);
    }
  }

  private boolean connected(
      @Nullable StatefulRedisPubSubConnection<String, String> made, @Nullable Throwable failure) {

    connection = made;
    if (made == null) {
      failed(requireNonNull(failure));
    } else if (!ticks.isCancelled()) {
      made.addListener(
          new RedisPubSubAdapter<>() {
            @Override
            public void message(String channel, String message) {
              executor.execute(Lookout.this::ask);
            }
          });
      channels.forEach(channel -> Futures.forget(made.async().subscribe(channel)));
      ask();
    }
    return made != null;
  }

  private void ask() {
    StatefulRedisPubSubConnection<String, String> asked = connection;
    if (asked != null) {
      waited = 0;
      answer = question.ask(asked.async()).toCompletableFuture();
      Futures.forget(
          answer.whenCompleteAsync(
              (reply, failure) -> {
                if (failure != null && asked == connection) {
                  failed(failure);
                }
              },
              executor));
    }
  }

  private void failed(Throwable failure) {
    Futures.forget(disconnect());
    if (!ticks.isCancelled()) {
      question.unanswered(failure);
    }
  }

  private CompletableFuture<Void> disconnect() {
    StatefulRedisPubSubConnection<String, String> open = connection;
    connection = null;
    return open == null ? CompletableFuture.completedFuture(null) : open.closeAsync();
  }
}
