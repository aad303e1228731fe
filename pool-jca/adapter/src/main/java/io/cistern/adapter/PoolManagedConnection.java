package io.cistern.adapter;

import static java.util.Objects.requireNonNull;

import io.cistern.Credentials;
import jakarta.resource.NotSupportedException;
import jakarta.resource.ResourceException;
import jakarta.resource.spi.ConnectionEvent;
import jakarta.resource.spi.ConnectionEventListener;
import jakarta.resource.spi.ConnectionRequestInfo;
import jakarta.resource.spi.LocalTransaction;
import jakarta.resource.spi.ManagedConnection;
import jakarta.resource.spi.ManagedConnectionMetaData;
import jakarta.resource.spi.security.PasswordCredential;
import java.io.PrintWriter;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import javax.security.auth.Subject;
import javax.transaction.xa.XAResource;
import org.jspecify.annotations.Nullable;

/**
 * What the server pools and enlists. It holds no physical connection, except that a transaction's
 * branch is attached to its {@link Participant} from first use to completion.
 */
public final class PoolManagedConnection implements ManagedConnection {
  /** Null for a pool that takes no part in transactions. */
  final @Nullable Participant participant;

  private final PoolHost<?> host;
  private final List<ConnectionEventListener> listeners = new CopyOnWriteArrayList<>();
  private final AtomicBoolean destroyed = new AtomicBoolean();

  /** The request that it serves. The server lets one thread at a time use it. */
  private @Nullable ConnectionRequestInfo request;

  private @Nullable PrintWriter logWriter;

  private PoolManagedConnection(PoolHost<?> host, @Nullable Participant participant) {
    this.host = host;
    this.participant = participant;
    host.watch.created();
  }

  /** A server that acts for itself is pinging the pool, or is about to recover. */
  static ManagedConnection create(
      PoolHost<?> host,
      @Nullable ConnectionRequestInfo request,
      @Nullable Credentials login,
      @Nullable Participant participant)
      throws ResourceException {
    if (Request.isServersOwn(request) && !GlassFishRecovery.isCollectingResources()) {
      host.ping(login);
    }
    return new PoolManagedConnection(host, participant);
  }

  /**
   * One serves only equal requests, since Liberty shares it by the request that it was made for.
   */
  static @Nullable ManagedConnection match(
      PoolHost<?> host,
      Set<?> candidates,
      @Nullable Subject subject,
      @Nullable ConnectionRequestInfo request)
      throws ResourceException {
    if (Request.isServersOwn(request)) {
      host.ping(loginOf(subject));
    }
    for (Object candidate : candidates) {
      if (candidate instanceof PoolManagedConnection own
          && own.host == host
          && (request == null || own.request == null || request.equals(own.request))) {
        return own;
      }
    }
    return null;
  }

  static @Nullable Credentials loginOf(@Nullable Subject subject) {
    return loginOf(credentialOf(subject));
  }

  static @Nullable Credentials loginOf(@Nullable PasswordCredential credential) {
    String user = credential == null ? null : credential.getUserName();
    return user == null || user.isEmpty()
        ? null
        : new Credentials(user, new String(requireNonNull(credential).getPassword()));
  }

  private static @Nullable PasswordCredential credentialOf(@Nullable Subject subject) {
    if (subject != null) {
      for (Object credential : subject.getPrivateCredentials()) {
        if (credential instanceof PasswordCredential password) {
          return password;
        }
      }
    }
    return null;
  }

  @Override
  public Object getConnection(@Nullable Subject subject, @Nullable ConnectionRequestInfo info) {
    if (info != null) {
      if (request == null) {
        host.watch.pooled(this);
      }
      request = info;
    }
    return new ServerHandle(this, credentialOf(subject));
  }

  private Participant transactional() throws ResourceException {
    if (participant == null) {
      throw new NotSupportedException("Set this factory's transaction support to NoTransaction");
    }
    return participant;
  }

  void closed(ServerHandle handle) {
    ConnectionEvent event = new ConnectionEvent(this, ConnectionEvent.CONNECTION_CLOSED);
    event.setConnectionHandle(handle);
    for (ConnectionEventListener listener : listeners) {
      listener.connectionClosed(event);
    }
  }

  @Override
  public void cleanup() {
    if (participant != null) {
      participant.abandon();
    }
  }

  @Override
  public void destroy() {
    if (destroyed.compareAndSet(false, true)) {
      boolean failed = participant != null && participant.hasFailed();
      cleanup();
      host.watch.destroyed(this, failed);
    }
  }

  @Override
  public void associateConnection(Object connection) throws ResourceException {
    if (!(connection instanceof ServerHandle handle)) {
      throw new ResourceException(connection + " is not a handle of Cistern's");
    }
    handle.moveTo(this);
  }

  @Override
  public void addConnectionEventListener(ConnectionEventListener listener) {
    listeners.add(listener);
  }

  @Override
  public void removeConnectionEventListener(ConnectionEventListener listener) {
    listeners.remove(listener);
  }

  @Override
  public XAResource getXAResource() throws ResourceException {
    return transactional();
  }

  @Override
  public LocalTransaction getLocalTransaction() throws ResourceException {
    return transactional().asLocalTransaction();
  }

  @Override
  public ManagedConnectionMetaData getMetaData() {
    return new MetaData();
  }

  @Override
  public void setLogWriter(@Nullable PrintWriter writer) {
    logWriter = writer;
  }

  @Override
  public @Nullable PrintWriter getLogWriter() {
    return logWriter;
  }

  /** Liberty looks for this method at every allocation, and pays for an exception without it. */
  public @Nullable String getQmid() {
    return null;
  }

  /** With no physical connection, there is no database or user to describe. */
  private static final class MetaData implements ManagedConnectionMetaData {
    @Override
    public String getEISProductName() {
      return "Cistern";
    }

    @Override
    public String getEISProductVersion() {
      return "";
    }

    @Override
    public int getMaxConnections() {
      return 0;
    }

    @Override
    public String getUserName() {
      return "";
    }
  }
}
