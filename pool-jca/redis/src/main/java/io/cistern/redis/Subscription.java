package io.cistern.redis;

/**
 * A listener's subscription. It outlives reconnects, and lasts until it or its pool is closed.
 * Thread-safe, and no method throws.
 */
public interface Subscription extends AutoCloseable {
  /** Returns the number of messages that the listener has missed because it was too far behind. */
  long dropped();

  /**
   * Ends the subscription. A call of the listener that has begun runs to its end, and this method
   * does not wait for it, so the listener itself may close. Closing again does nothing.
   */
  @Override
  void close();
}
