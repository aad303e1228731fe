package io.cistern.redis.internal;

import static io.cistern.internal.text.Log.LOG;

import io.cistern.KeyScope;
import io.cistern.internal.text.Texts;
import io.cistern.redis.Subscription;
import java.lang.System.Logger.Level;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One listener's messages, delivered in order on workers, so that the listener may block. At most
 * one worker delivers: the one started by whoever raised the backlog from zero.
 */
final class Mailbox implements Subscription {
  /** What Redis itself lets a subscriber fall behind by default. */
  private static final long MOST_BYTES = 32 << 20;

  private static final int BYTES_PER_MESSAGE = 100;

  private static final class Message {
    final byte[] channel;
    final byte[] body;

    Message(byte[] channel, byte[] body) {
      this.channel = channel;
      this.body = body;
    }

    long weight() {
      return (long) BYTES_PER_MESSAGE + channel.length + body.length;
    }
  }

  private final RedisPool pool;
  private final @Nullable String tenant;
  private final BiConsumer<byte[], byte[]> listener;
  private final Consumer<Mailbox> onClose;
  private final ClassLoader loader = Thread.currentThread().getContextClassLoader();
  private final Queue<Message> messages = new ConcurrentLinkedQueue<>();
  private final AtomicLong backlog = new AtomicLong();
  private final AtomicLong dropped = new AtomicLong();
  private final AtomicBoolean closed = new AtomicBoolean();

  Mailbox(
      RedisPool pool,
      @Nullable String tenant,
      BiConsumer<byte[], byte[]> listener,
      Consumer<Mailbox> onClose) {
    this.pool = pool;
    this.tenant = tenant;
    this.listener = listener;
    this.onClose = onClose;
  }

  /** Synchronized, since an old connection may still deliver when its successor begins. */
  synchronized void offer(byte[] channel, byte[] body) {
    if (backlog.get() >= MOST_BYTES) {
      if (Long.bitCount(dropped.incrementAndGet()) == 1) {
        LOG.log(
            Level.WARNING,
            "Pool \"{0}\": a listener is 32 MB behind, and has missed {1} messages",
            pool.name,
            dropped.get());
      }
      return;
    }
    Message message = new Message(channel, body);
    messages.add(message);
    if (backlog.getAndAdd(message.weight()) == 0) {
      pool.connector.onWorker(this::deliverAsSubscriber);
    }
  }

  /** With the class loader and the tenant of the code that subscribed. */
  private void deliverAsSubscriber() {
    Thread thread = Thread.currentThread();
    ClassLoader own = thread.getContextClassLoader();
    thread.setContextClassLoader(loader);
    try (KeyScope unused = tenant == null ? null : KeyScope.open(tenant)) {
      Message message;
      do {
        message = messages.remove();
        deliver(message);
      } while (backlog.addAndGet(-message.weight()) > 0);
    } finally {
      thread.setContextClassLoader(own);
    }
  }

  private void deliver(Message message) {
    try {
      if (!closed.get()) {
        listener.accept(message.channel, message.body);
      }
    } catch (RuntimeException | Error e) {
      LOG.log(Level.WARNING, Texts.nameOf(pool.name) + ": a listener failed", e);
    }
  }

  @Override
  public long dropped() {
    return dropped.get();
  }

  @Override
  public void close() {
    if (closed.compareAndSet(false, true)) {
      onClose.accept(this);
    }
  }
}
