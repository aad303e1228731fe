package io.cistern.adapter.internal.tx;

import jakarta.resource.ResourceException;

/** Supplies the XA resources for a pool's connections in the current transaction. */
public interface Enlister {
  /**
   * Has the server allocate a managed connection, and returns that connection's resource. A server
   * that is set up rightly has then started a branch on the resource.
   *
   * @param branch how many branches the pool already has in the transaction
   */
  PoolXaResource allocate(int branch) throws ResourceException;

  /** Returns a new resource that belongs to no managed connection. */
  PoolXaResource newResource();
}
