package org.glassfish;

import jakarta.resource.spi.ConnectionManager;
import jakarta.resource.spi.ConnectionRequestInfo;
import jakarta.resource.spi.ManagedConnectionFactory;

/** The connection manager of a GlassFish that no longer has getJndiName. */
public final class ChangedManager implements ConnectionManager {
  private static final long serialVersionUID = 1;

  @Override
  public Object allocateConnection(
      ManagedConnectionFactory factory, ConnectionRequestInfo request) {
    throw new UnsupportedOperationException();
  }
}
