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
  private boolean connecting;

  Lookout(RedisClient client, Question question, List<String> channels) {
    this.client = client;
    this.question = question;
    this.channels = channels;
    executor = client.getResources().eventExecutorGroup().next();

    ticks = executor.scheduleWithFixedDelay(this::tick, 1, 1, TimeUnit.SECONDS);
    executor.execute(this::tick);
  }

  void close() {
    ticks.cancel(false);
    executor.execute(this::disconnect);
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
    if (!connecting && !ticks.isCancelled()) {
      CompletionStage<StatefulRedisPubSubConnection<String, String>> attempt =
          client.connectPubSubAsync(StringCodec.UTF8, question.server());
      connecting = true;
      Futures.forget(attempt.whenCompleteAsync(this::connected, executor));
    }
  }

  private void connected(
      @Nullable StatefulRedisPubSubConnection<String, String> made, @Nullable Throwable failure) {
    connecting = false;
    connection = made;
    if (made == null) {
      question.unanswered(requireNonNull(failure));
    } else if (ticks.isCancelled()) {
      disconnect();
    } else {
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
    disconnect();
    question.unanswered(failure);
  }

  private void disconnect() {
    if (connection != null) {
      Futures.forget(connection.closeAsync());
      connection = null;
    }
  }
}
