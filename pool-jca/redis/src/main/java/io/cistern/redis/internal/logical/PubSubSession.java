package io.cistern.redis.internal.logical;

import io.cistern.internal.runtime.Failures;
import io.cistern.redis.internal.lettuce.Arguments;
import io.cistern.redis.internal.lettuce.CommandEffect;
import io.cistern.redis.internal.lettuce.CommandRoute;
import io.cistern.redis.internal.multiplex.ClusterTarget;
import io.cistern.redis.internal.pubsub.Topic;
import io.cistern.redis.internal.pubsub.TopicSet;
import io.lettuce.core.RedisException;
import io.lettuce.core.codec.RedisCodec;
import io.lettuce.core.protocol.RedisCommand;
import io.lettuce.core.pubsub.RedisPubSubListener;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The route of a logical pub/sub connection. Its subscriptions join the tenant's others on one
 * pooled connection, and are renewed with them.
 *
 * <ul>
 *   <li>Commands and the close run on a worker, one at a time and in their order. Only that worker
 *       changes {@code topics}.
 *   <li>A topic's messages wait for its latch, so that listeners first hear of the subscription.
 * </ul>
 */
final class PubSubSession<K, V> extends CommandRoute {
  final Collection<RedisPubSubListener<K, V>> listeners = new CopyOnWriteArrayList<>();

  private final LogicalServices services;
  private final @Nullable String tenant;
  private final RedisCodec<K, V> codec;
  private final TopicSet subscribed;
  private final Map<Topic, CountDownLatch> topics = new ConcurrentHashMap<>();

  // The monitor guards these fields.
  private CompletableFuture<?> last = CompletableFuture.completedFuture("");
  private boolean closed;

  PubSubSession(LogicalServices services, @Nullable String tenant, RedisCodec<K, V> codec) {
    super(services.context().resources().get());
    this.services = services;
    this.tenant = tenant;
    this.codec = codec;
    subscribed = new TopicSet(services.subscribers(), tenant, this::deliver, this::close);
  }

  @Override
  public synchronized void send(RedisCommand<?, ?, ?> command) {
    if (closed) {
      throw new RedisException("Connection is closed");
    }
    List<byte[]> arguments = Arguments.of(command);
    inTurn(
        () -> {
          try {
            run(command, arguments);
          } catch (RuntimeException | Error e) {
            command.completeExceptionally(e);
          }
        });
  }

  @Override
  public synchronized void close() {
    if (!closed) {
      closed = true;
      inTurn(
          () -> {
            subscribed.close();
            unsubscribe(List.copyOf(topics.keySet()));
          });
    }
  }

  private void inTurn(Runnable step) {
    last = last.whenCompleteAsync((earlier, failure) -> step.run(), services.context()::onWorker);
  }

  private void run(RedisCommand<?, ?, ?> command, List<byte[]> arguments) {
    String name = Arguments.keyword(command.getType().getBytes());
    boolean patterns = name.startsWith("P");
    List<Topic> named = arguments.stream().map(bytes -> new Topic(bytes, patterns)).toList();
    switch (name) {
      case "SUBSCRIBE", "PSUBSCRIBE" -> subscribe(named, command);
      case "UNSUBSCRIBE", "PUNSUBSCRIBE" -> {
        unsubscribe(
            named.isEmpty()
                ? topics.keySet().stream().filter(topic -> topic.pattern() == patterns).toList()
                : named);
        command.complete();
      }
      default -> {
        if (CommandEffect.of(command) != CommandEffect.NONE) {
          throw new RedisException(
              name + " is refused on a connection whose subscriptions are shared");
        }
        services.sender().send(tenant, command, ClusterTarget.BY_KEY);
      }
    }
  }

  private void subscribe(List<Topic> named, RedisCommand<?, ?, ?> command) {
    CountDownLatch announced = new CountDownLatch(1);
    List<Topic> added = new ArrayList<>();
    List<Runnable> announcements = new ArrayList<>();
    try {
      for (Topic topic : named) {
        if (topics.putIfAbsent(topic, announced) == null) {
          added.add(topic);
          subscribed.add(topic);
        }
        long count = topics.size();
        announcements.add(() -> tell(listener -> announce(listener, topic, count)));
      }
      command.complete();
      announcements.forEach(Runnable::run);
    } catch (RuntimeException e) {
      // Redis takes all the channels of a command or none.
      added.forEach(this::remove);
      throw e;
    } finally {
      announced.countDown();
    }
  }

  private void announce(RedisPubSubListener<K, V> listener, Topic topic, long count) {
    if (topic.pattern()) {
      listener.psubscribed(nameOf(topic), count);
    } else {
      listener.subscribed(nameOf(topic), count);
    }
  }

  private void unsubscribe(List<Topic> named) {
    for (Topic topic : named) {
      remove(topic);
      tell(
          listener -> {
            if (topic.pattern()) {
              listener.punsubscribed(nameOf(topic), topics.size());
            } else {
              listener.unsubscribed(nameOf(topic), topics.size());
            }
          });
    }
  }

  private void remove(Topic topic) {
    if (topics.remove(topic) != null) {
      subscribed.remove(topic);
    }
  }

  private void deliver(Topic topic, byte[] channel, byte[] body) {
    CountDownLatch announced = topics.get(topic);
    if (announced == null) {
      return;
    }
    try {
      announced.await();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    K source = codec.decodeKey(ByteBuffer.wrap(channel));
    for (RedisPubSubListener<K, V> listener : listeners) {
      V message = codec.decodeValue(ByteBuffer.wrap(body));
      if (topic.pattern()) {
        listener.message(nameOf(topic), source, message);
      } else {
        listener.message(source, message);
      }
    }
  }

  /** One listener's failure must not keep a subscription from starting or ending. */
  private void tell(Consumer<RedisPubSubListener<K, V>> event) {
    for (RedisPubSubListener<K, V> listener : listeners) {
      try {
        event.accept(listener);
      } catch (Exception e) {
        Failures.log(System.Logger.Level.WARNING, "A listener of subscriptions failed", e);
      }
    }
  }

  private K nameOf(Topic topic) {
    return codec.decodeKey(topic.name().duplicate());
  }
}
