package io.cistern.redis.internal.pubsub;

import static io.cistern.internal.text.Log.LOG;

import io.cistern.internal.runtime.RateLimit;
import io.cistern.internal.runtime.Ticker;
import io.cistern.internal.text.Texts;
import io.cistern.redis.internal.config.PoolContext;
import java.lang.System.Logger.Level;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Delivers a pool's messages to its listeners, within bounds on threads, memory and log lines that
 * hold for the whole pool.
 *
 * <ul>
 *   <li>The monitor guards all state. No listener is called, and nothing is logged, under it.
 *   <li>A listener has a backlog while a message waits for it or is being delivered to it. Such a
 *       backlog is either in {@code ready} or with exactly one worker, which keeps the order.
 *   <li>A worker delivers one message and then takes the backlog that has waited longest, so a busy
 *       listener cannot keep a worker from the others.
 *   <li>{@code queuedBytes} counts a message once, however many listeners it waits for.
 * </ul>
 */
final class MessageDispatcher {
  private static final int MOST_WORKERS = 64;

  /** By default Redis itself lets a subscriber fall this far behind. */
  private static final long MOST_BYTES_PER_LISTENER = 32 << 20;

  private static final long MOST_QUEUED_BYTES =
      Math.min(64 << 20, Runtime.getRuntime().maxMemory() / 4);

  // Estimates of what a message, and its place in one backlog, cost beside the message's bytes.
  private static final int BYTES_PER_MESSAGE = 100;
  private static final int BYTES_PER_PLACE = 8;

  private final PoolContext context;
  private final Map<MessageListener, Backlog> backlogs = new HashMap<>();
  private final Deque<Backlog> ready = new ArrayDeque<>();
  private final RateLimit failureReports = new RateLimit(Ticker.SYSTEM, 5);
  private final RateLimit dropReports = new RateLimit(Ticker.SYSTEM, 1);
  private long queuedBytes;
  private long dropped;
  private int workers;

  MessageDispatcher(PoolContext context) {
    this.context = context;
  }

  /** Queues a message for each of the listeners. It does not block, so an event loop may call. */
  void dispatch(List<MessageListener> listeners, Topic topic, byte[] channel, byte[] body) {
    Message message = new Message(topic, channel, body);
    int newWorkers;
    String warning = null;
    synchronized (this) {
      long droppedBefore = dropped;
      int readyBefore = ready.size();
      if (queuedBytes >= MOST_QUEUED_BYTES) {
        trimLongestBacklogs();
      }
      listeners.forEach(listener -> enqueue(listener, message));
      newWorkers = Math.min(ready.size() - readyBefore, MOST_WORKERS - workers);
      workers += newWorkers;
      if (dropped != droppedBefore) {
        warning =
            dropReports.pass(
                Texts.nameOf(context.name())
                    + ": listeners that are too far behind have missed "
                    + dropped
                    + " messages");
      }
    }
    for (int i = 0; i < newWorkers; i++) {
      context.onWorker(this::work);
    }
    if (warning != null) {
      LOG.log(Level.WARNING, warning);
    }
  }

  /** Frees the messages that wait for a listener whose subscription has been closed. */
  synchronized void forget(MessageListener listener) {
    Backlog backlog = backlogs.get(listener);
    while (backlog != null && !backlog.waiting.isEmpty()) {
      removeNewest(backlog);
    }
  }

  private void enqueue(MessageListener listener, Message message) {
    Backlog backlog = backlogs.get(listener);
    if (backlog == null) {
      backlog = new Backlog(listener);
      backlogs.put(listener, backlog);
      ready.add(backlog);
    }
    if (backlog.bytes >= MOST_BYTES_PER_LISTENER) {
      countDropped(backlog);
    } else {
      backlog.waiting.add(message);
      backlog.bytes += message.bytes();
      queuedBytes += BYTES_PER_PLACE + (message.places++ == 0 ? message.bytes() : 0);
    }
  }

  /**
   * Lowers a limit that all backlogs share until an eighth of the memory is free. The listeners
   * that are furthest behind lose their newest messages, and a listener that keeps up loses none.
   */
  private void trimLongestBacklogs() {
    long limit = MOST_BYTES_PER_LISTENER;
    while (queuedBytes > MOST_QUEUED_BYTES - MOST_QUEUED_BYTES / 8) {
      limit = limit * 7 / 8;
      for (Backlog backlog : backlogs.values()) {
        while (backlog.bytes > limit && !backlog.waiting.isEmpty()) {
          removeNewest(backlog);
          countDropped(backlog);
        }
      }
    }
  }

  private void removeNewest(Backlog backlog) {
    Message message = backlog.waiting.removeLast();
    backlog.bytes -= message.bytes();
    freePlace(message);
  }

  private void freePlace(Message message) {
    queuedBytes -= BYTES_PER_PLACE + (--message.places == 0 ? message.bytes() : 0);
  }

  private void countDropped(Backlog backlog) {
    dropped++;
    backlog.listener.countDropped();
  }

  private void work() {
    Delivery delivery = next(null);
    try {
      for (; delivery != null; delivery = next(delivery)) {
        deliver(delivery);
      }
    } finally {
      if (delivery != null) {
        // Reporting a failure has failed too, as it may without memory. A new worker takes over.
        synchronized (this) {
          finish(delivery);
        }
        context.onWorker(this::work);
      }
    }
  }

  /** Finishes a worker's delivery and begins its next. A result of null ends the worker. */
  private synchronized @Nullable Delivery next(@Nullable Delivery finished) {
    if (finished != null) {
      finish(finished);
    }
    for (Backlog backlog = ready.poll(); backlog != null; backlog = ready.poll()) {
      Message message = backlog.waiting.poll();
      if (message != null) {
        freePlace(message);
        return new Delivery(backlog, message);
      }
      backlogs.remove(backlog.listener);
    }
    workers--;
    return null;
  }

  private void finish(Delivery delivery) {
    Backlog backlog = delivery.backlog();
    backlog.bytes -= delivery.message().bytes();
    if (backlog.waiting.isEmpty()) {
      backlogs.remove(backlog.listener);
    } else {
      ready.add(backlog);
    }
  }

  private void deliver(Delivery delivery) {
    try {
      Message message = delivery.message();
      delivery.backlog().listener.call(message.topic, message.channel, message.body);
    } catch (Throwable failure) {
      String warning;
      synchronized (this) {
        warning = failureReports.pass(Texts.nameOf(context.name()) + ": a listener failed");
      }
      if (warning != null) {
        LOG.log(Level.WARNING, warning, failure);
      }
    } finally {
      // An interrupt that one listener leaves behind must not reach the worker's next listener.
      Thread.interrupted();
    }
  }

  private record Delivery(Backlog backlog, Message message) {}

  private static final class Message {
    final Topic topic;
    final byte[] channel;
    final byte[] body;

    /** The number of backlogs that the message waits in. */
    int places;

    Message(Topic topic, byte[] channel, byte[] body) {
      this.topic = topic;
      this.channel = channel;
      this.body = body;
    }

    long bytes() {
      return (long) BYTES_PER_MESSAGE + channel.length + body.length;
    }
  }

  private static final class Backlog {
    final MessageListener listener;
    final Deque<Message> waiting = new ArrayDeque<>(1);

    /** The size of the waiting messages, and of the message that is being delivered. */
    long bytes;

    Backlog(MessageListener listener) {
      this.listener = listener;
    }
  }
}
