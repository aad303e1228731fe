package io.cistern.redis;

/** A listener's subscription. It outlives reconnects, and lasts until it or its pool is closed. */
public interface Subscription extends AutoCloseable {
  /** The messages that were dropped because the listener was too far behind. */
  long dropped();

  /** Ends the subscription. A call of the listener that has begun runs to its end. */
  @Override
  void close();
}
