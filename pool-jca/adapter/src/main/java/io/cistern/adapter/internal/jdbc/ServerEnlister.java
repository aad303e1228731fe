package io.cistern.adapter.internal.jdbc;

import io.cistern.adapter.internal.host.PoolLookup;
import io.cistern.adapter.internal.tx.Enlister;
import io.cistern.adapter.internal.tx.PoolXaResource;
import jakarta.resource.ResourceException;

/** Enlists through the connection manager of one data source. */
final class ServerEnlister implements Enlister {
  private final PoolLookup<HostedJdbcPool> lookup;

  ServerEnlister(PoolLookup<HostedJdbcPool> lookup) {
    this.lookup = lookup;
  }

  @Override
  public PoolXaResource allocate(int branch) throws ResourceException {
    return lookup.allocate(branch).resource();
  }

  @Override
  public PoolXaResource newResource() {
    return HostedJdbcPool.newResource(lookup.host(), null);
  }
}
