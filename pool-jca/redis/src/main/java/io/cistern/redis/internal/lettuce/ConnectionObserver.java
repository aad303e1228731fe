package io.cistern.redis.internal.lettuce;

import io.lettuce.core.api.StatefulConnection;
import java.time.Duration;

/** A pooled connection, as the Lettuce objects that make it up see it. */
public interface ConnectionObserver {
  /** Returns the command timeout that each new socket starts with. */
  Duration defaultTimeout();

  /**
   * Returns the observer for a Lettuce connection that is being constructed.
   *
   * @param routed whether that connection passes its commands on to other sockets
   */
  SocketObserver observe(StatefulConnection<?, ?> socket, boolean routed);

  boolean isBroken();

  /** Begins to close all the connection's sockets, and does not wait. */
  void closeSoon();
}
