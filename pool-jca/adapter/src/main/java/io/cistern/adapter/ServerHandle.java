package io.cistern.adapter;

import static java.util.Objects.requireNonNull;

import io.cistern.Credentials;
import jakarta.resource.spi.security.PasswordCredential;
import org.jspecify.annotations.Nullable;

/** What a server takes for a connection. Only the adapter ever holds one, and only for a moment. */
public final class ServerHandle implements AutoCloseable {
  private final @Nullable PasswordCredential credential;
  private PoolManagedConnection owner;

  ServerHandle(PoolManagedConnection owner, @Nullable PasswordCredential credential) {
    this.owner = owner;
    this.credential = credential;
  }

  /** The login that the server supplied, if any. */
  @Nullable Credentials login() {
    return PoolManagedConnection.loginOf(credential);
  }

  /** The factory that the server now has for this resource, if it said. */
  @Nullable HostingFactory factory() {
    return credential != null
            && credential.getManagedConnectionFactory() instanceof HostingFactory own
        ? own
        : null;
  }

  Participant participant() {
    return requireNonNull(owner.participant);
  }

  void moveTo(PoolManagedConnection next) {
    owner = next;
  }

  @Override
  public void close() {
    owner.closed(this);
  }
}
