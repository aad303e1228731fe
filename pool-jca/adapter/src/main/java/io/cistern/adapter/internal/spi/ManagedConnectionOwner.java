package io.cistern.adapter.internal.spi;

import io.cistern.Credentials;
import jakarta.resource.ResourceException;
import jakarta.resource.spi.ManagedConnection;
import org.jspecify.annotations.Nullable;

/** Hears what the server does with the managed connections of one factory. */
public interface ManagedConnectionOwner {
  /** Has the database answer, or throws. */
  void ping(@Nullable Credentials supplied) throws ResourceException;

  void connectionCreated();

  /** The server has taken the connection into its own pool. */
  void connectionPooled(ManagedConnection connection);

  /**
   * The server has destroyed the connection.
   *
   * @param failed whether the connection's last transaction had ended badly
   */
  void connectionDestroyed(ManagedConnection connection, boolean failed);
}
