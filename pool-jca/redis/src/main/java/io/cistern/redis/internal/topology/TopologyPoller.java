package io.cistern.redis.internal.topology;

import static java.util.Objects.requireNonNull;

import io.cistern.redis.internal.lettuce.Futures;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.codec.StringCodec;
import io.lettuce.core.pubsub.RedisPubSubAdapter;
import io.lettuce.core.pubsub.StatefulRedisPubSubConnection;
import io.lettuce.core.pubsub.api.async.RedisPubSubAsyncCommands;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a connection outside the pool, and sends a query on it every second and whenever a message
 * arrives. The poller reconnects when an answer fails or is late. Its state is confined to the one
 * thread of its executor.
 */
final class TopologyPoller {
  private static final int TIMEOUT_SECONDS = 2;

  /** What the poller asks, and which server it asks. */
  interface Query {
    RedisURI server();

    CompletionStage<?> ask(RedisPubSubAsyncCommands<String, String> server);

    void unanswered(Throwable failure);
  }

  private final RedisClient client;
  private final Query query;
  private final List<String> channels;
  private final ScheduledExecutorService executor;
  private final Future<?> ticks;
  private @Nullable StatefulRedisPubSubConnection<String, String> connection;
  private CompletableFuture<?> answer = CompletableFuture.completedFuture(null);
  private int waited;
  private CompletableFuture<Boolean> connecting = CompletableFuture.completedFuture(true);

  TopologyPoller(
      ScheduledExecutorService executor, RedisClient client, Query query, List<String> channels) {
    this.client = client;
    this.query = query;
    this.channels = channels;
    this.executor = executor;

    ticks = executor.scheduleWithFixedDelay(this::tick, 1, 1, TimeUnit.SECONDS);
    executor.execute(this::tick);
  }

  /** The result completes when the connection has closed, even if it was still being opened. */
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
    } else if (++waited >= TIMEOUT_SECONDS) {
      failed(new TimeoutException("no answer within " + TIMEOUT_SECONDS + " s"));
    }
  }

  private void connect() {
    if (connecting.isDone() && !ticks.isCancelled()) {
      connecting =
          client
              .connectPubSubAsync(StringCodec.UTF8, query.server())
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
              executor.execute(TopologyPoller.this::ask);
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
      answer = query.ask(asked.async()).toCompletableFuture();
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
      query.unanswered(failure);
    }
  }

  private CompletableFuture<Void> disconnect() {
    StatefulRedisPubSubConnection<String, String> open = connection;
    connection = null;
    return open == null ? CompletableFuture.completedFuture(null) : open.closeAsync();
  }
}
