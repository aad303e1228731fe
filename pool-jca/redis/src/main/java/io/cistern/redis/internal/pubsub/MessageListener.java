package io.cistern.redis.internal.pubsub;

import io.cistern.KeyScope;
import io.cistern.redis.Subscription;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** An application's listener, with the class loader and the tenant of the code that subscribed. */
final class MessageListener implements Subscription {
  private final @Nullable String tenant;
  private final TopicSet.Receiver callback;
  private final Consumer<MessageListener> onClose;
  private final ClassLoader loader = Thread.currentThread().getContextClassLoader();
  private final AtomicLong dropped = new AtomicLong();
  private final AtomicBoolean closed = new AtomicBoolean();

  MessageListener(
      @Nullable String tenant, TopicSet.Receiver callback, Consumer<MessageListener> onClose) {
    this.tenant = tenant;
    this.callback = callback;
    this.onClose = onClose;
  }

  /** Calls the application, unless the subscription has been closed. */
  void call(Topic topic, byte[] channel, byte[] body) {
    if (closed.get()) {
      return;
    }
    Thread thread = Thread.currentThread();
    ClassLoader workersLoader = thread.getContextClassLoader();
    thread.setContextClassLoader(loader);
    try (KeyScope unused = tenant == null ? null : KeyScope.open(tenant)) {
      callback.receive(topic, channel, body);
    } finally {
      thread.setContextClassLoader(workersLoader);
    }
  }

  void countDropped() {
    dropped.incrementAndGet();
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
