package io.cistern.redis.internal.pubsub;

import static io.cistern.internal.text.Log.LOG;

import io.cistern.internal.runtime.Deadline;
import io.cistern.internal.text.Texts;
import io.cistern.redis.internal.config.ConnectionType;
import io.cistern.redis.internal.config.PoolContext;
import io.cistern.redis.internal.config.SubPoolKey;
import io.cistern.redis.internal.connection.LongLeasePermits;
import io.cistern.redis.internal.connection.LongLeasePermits.Purpose;
import io.cistern.redis.internal.handle.HandleFactory;
import io.cistern.redis.internal.handle.PubSubHandle;
import io.cistern.redis.internal.lettuce.Futures;
import io.lettuce.core.RedisChannelHandler;
import io.lettuce.core.RedisCommandExecutionException;
import io.lettuce.core.RedisCommandInterruptedException;
import io.lettuce.core.RedisConnectionException;
import io.lettuce.core.RedisConnectionStateListener;
import io.lettuce.core.RedisException;
import io.lettuce.core.codec.ByteArrayCodec;
import io.lettuce.core.pubsub.RedisPubSubAdapter;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * Holds all of a tenant's subscriptions on one pub/sub connection, and replaces the connection when
 * it breaks, goes silent or is recalled by the pool.
 *
 * <ul>
 *   <li>The monitor orders each change of the topics or the connection with the commands that tell
 *       Redis of the change. No thread waits while it holds the monitor.
 *   <li>Only the thread that holds {@code connecting} borrows a connection or takes the permit.
 * </ul>
 */
final class Subscriber extends RedisPubSubAdapter<Object, Object> {
  private static final long HEARTBEAT_MILLIS = 1000;

  private final PoolContext context;
  private final HandleFactory handles;
  private final LongLeasePermits permits;
  private final MessageDispatcher dispatcher;
  private final SubPoolKey key;
  private final Map<Topic, List<MessageListener>> topics = new ConcurrentHashMap<>();

  /** The topics that Redis refused to renew, as during a long script or a change of permissions. */
  private final Set<Topic> refused = ConcurrentHashMap.newKeySet();

  private final ReentrantLock connecting = new ReentrantLock();
  private final AtomicBoolean checking = new AtomicBoolean();
  private final Future<?> heartbeat;
  private volatile @Nullable PubSubHandle connection;
  private volatile boolean closed;

  /** The permit outlasts each connection, so that no newcomer takes it during a reconnect. */
  private volatile boolean hasPermit;

  Subscriber(
      PoolContext context,
      HandleFactory handles,
      LongLeasePermits permits,
      MessageDispatcher dispatcher,
      @Nullable String tenant) {
    this.handles = handles;
    this.permits = permits;
    this.dispatcher = dispatcher;
    this.context = context;
    key = new SubPoolKey(tenant, ConnectionType.PUBSUB);
    heartbeat =
        context
            .resources()
            .scheduler()
            .scheduleWithFixedDelay(
                this::checkSoon, HEARTBEAT_MILLIS, HEARTBEAT_MILLIS, TimeUnit.MILLISECONDS);
  }

  synchronized void add(Topic topic, MessageListener listener) {
    topics.computeIfAbsent(topic, first -> new CopyOnWriteArrayList<>()).add(listener);
  }

  /** Returns when the server has the subscription. Subscribing twice is harmless. */
  void confirm(Topic topic) {
    PubSubHandle current = connect();
    Future<Void> confirmed;
    synchronized (this) {
      confirmed = topic.subscribe(current.async());
    }
    Futures.await(confirmed, 0);
  }

  /** Removes a listener, and tells whether no subscription is left. */
  synchronized boolean remove(Topic topic, MessageListener listener) {
    List<MessageListener> listeners = topics.getOrDefault(topic, new ArrayList<>());
    if (listeners.remove(listener) && listeners.isEmpty()) {
      topics.remove(topic);
      PubSubHandle current = connection;
      if (current != null && !topics.isEmpty()) {
        try {
          topic.unsubscribe(current.async());
        } catch (RedisException closedMeanwhile) {
          checkSoon();
        }
      }
    }
    return topics.isEmpty();
  }

  void close() {
    closed = true;
    heartbeat.cancel(false);
    topics.values().forEach(listeners -> listeners.forEach(MessageListener::close));
    drop(connection);
    releasePermitIfClosed();
  }

  @Override
  public void message(Object channel, Object message) {
    deliver(new Topic((byte[]) channel, false), channel, message);
  }

  @Override
  public void message(Object pattern, Object channel, Object message) {
    deliver(new Topic((byte[]) pattern, true), channel, message);
  }

  private void deliver(Topic topic, Object channel, Object message) {
    dispatcher.dispatch(
        topics.getOrDefault(topic, List.of()), topic, (byte[]) channel, (byte[]) message);
  }

  private PubSubHandle connect() {
    Deadline deadline = handles.deadline();
    lockConnecting(deadline);
    try {
      PubSubHandle current = connection;
      if (current != null && current.isOpen()) {
        return current;
      }
      drop(current);
      if (!hasPermit) {
        permits.acquire(Purpose.SUBSCRIPTIONS, deadline);
        hasPermit = true;
        releasePermitIfClosed();
      }
      return subscribeAllOn((PubSubHandle) handles.borrow(key, ByteArrayCodec.INSTANCE, deadline));
    } finally {
      connecting.unlock();
    }
  }

  private synchronized void releasePermitIfClosed() {
    if (closed && hasPermit) {
      hasPermit = false;
      permits.release(Purpose.SUBSCRIPTIONS);
    }
  }

  private void lockConnecting(Deadline deadline) {
    try {
      if (!connecting.tryLock(deadline.nanosLeft(), TimeUnit.NANOSECONDS)) {
        throw new RedisConnectionException(
            Texts.nameOf(context.name()) + " is still reconnecting its subscriptions");
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new RedisCommandInterruptedException(e);
    }
  }

  private PubSubHandle subscribeAllOn(PubSubHandle borrowed) {
    try {
      borrowed.keep(() -> recalled(borrowed));
      borrowed.setTimeout(Duration.ofMillis(context.settings().silenceTimeoutMillis()));
      borrowed.addListener(this);
      borrowed.addListener(
          new RedisConnectionStateListener() {
            @Override
            public void onRedisDisconnected(RedisChannelHandler<?, ?> socket) {
              checkSoon();
            }
          });
      synchronized (this) {
        connection = borrowed;
        if (closed) {
          throw new RedisConnectionException(Texts.nameOf(context.name()) + " is closed");
        }
        renew(borrowed, topics.keySet());
      }
      return borrowed;
    } catch (RuntimeException | Error e) {
      drop(borrowed);
      throw e;
    }
  }

  /**
   * Renews each topic separately, so that a channel that has been forbidden stops no other channel.
   */
  private synchronized void renew(PubSubHandle on, Set<Topic> due) {
    for (Topic topic : List.copyOf(due)) {
      refused.remove(topic);
      if (topics.containsKey(topic)) {
        Futures.then(
            topic.subscribe(on.async()),
            (nothing, failure) -> {
              if (failure != null) {
                refused.add(topic);
              }
            });
      }
    }
  }

  private void recalled(PubSubHandle which) {
    drop(which);
    checkSoon();
  }

  private void drop(@Nullable PubSubHandle which) {
    if (which != null) {
      synchronized (this) {
        if (connection == which) {
          connection = null;
        }
      }
      which.close();
    }
  }

  private void checkSoon() {
    if (!closed && checking.compareAndSet(false, true)) {
      try {
        context.onWorker(this::check);
      } catch (Error e) {
        checking.set(false);
        throw e;
      }
    }
  }

  private void check() {
    PubSubHandle current = null;
    try {
      current = connect();
      renew(current, refused);
      // The wait has its own limit, since Lettuce's timeout is lost if the heap is full.
      Futures.awaitPong(current.async().ping(), current.getTimeout().toNanos());
    } catch (RedisCommandExecutionException busyButThere) {
      LOG.log(Level.DEBUG, "A subscriber's PING was refused", busyButThere);
    } catch (RuntimeException e) {
      LOG.log(Level.DEBUG, "Subscriptions are to be renewed", context.mask(e));
      drop(current);
    } finally {
      checking.set(false);
    }
  }
}
