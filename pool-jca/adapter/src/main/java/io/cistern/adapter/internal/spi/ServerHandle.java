package io.cistern.adapter.internal.spi;

import static java.util.Objects.requireNonNull;

import io.cistern.Credentials;
import io.cistern.adapter.internal.tx.PoolXaResource;
import jakarta.resource.spi.ManagedConnectionFactory;
import jakarta.resource.spi.security.PasswordCredential;
import org.jspecify.annotations.Nullable;

/**
 * The handle that a server takes for a connection. Only the adapter holds a handle, for a moment.
 */
public final class ServerHandle implements AutoCloseable {
  private final @Nullable PasswordCredential credential;
  private PoolManagedConnection owner;

  ServerHandle(PoolManagedConnection owner, @Nullable PasswordCredential credential) {
    this.owner = owner;
    this.credential = credential;
  }

  /** Returns the login that the server supplied, if any. */
  public @Nullable Credentials login() {
    return PoolManagedConnection.loginOf(credential);
  }

  /** Returns the factory that the server now has for this resource, or null if it did not say. */
  public @Nullable ManagedConnectionFactory factory() {
    return credential == null ? null : credential.getManagedConnectionFactory();
  }

  public PoolXaResource resource() {
    return requireNonNull(owner.resource);
  }

  void moveTo(PoolManagedConnection next) {
    owner = next;
  }

  @Override
  public void close() {
    owner.closed(this);
  }
}
