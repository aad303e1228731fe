package io.cistern.redis.internal.pubsub;

import org.jspecify.annotations.Nullable;

/**
 * A changing set of channels and patterns with one receiver, which gets the messages of them all in
 * their order. One thread at a time may change the set.
 */
public final class TopicSet {
  /** Gets each message on a worker, and may block. */
  public interface Receiver {
    void receive(Topic topic, byte[] channel, byte[] body);
  }

  private final Subscribers subscribers;
  private final @Nullable String owner;
  private final MessageListener listener;

  /**
   * Subscribes to nothing yet.
   *
   * @param onClose runs once, when the set or its pool is closed
   */
  public TopicSet(
      Subscribers subscribers, @Nullable String tenant, Receiver receiver, Runnable onClose) {
    this.subscribers = subscribers;
    owner = subscribers.connectingTenant(tenant);
    listener =
        new MessageListener(
            tenant,
            receiver,
            closed -> {
              subscribers.forget(closed);
              onClose.run();
            });
  }

  /** Returns when Redis has confirmed a topic that the set did not have. */
  public void add(Topic topic) {
    try {
      subscribers.add(owner, topic, listener).confirm(topic);
    } catch (RuntimeException e) {
      remove(topic);
      throw e;
    }
  }

  public void remove(Topic topic) {
    subscribers.remove(owner, topic, listener);
  }

  /** Drops the messages that still wait. The caller removes the topics. */
  public void close() {
    listener.close();
  }
}
