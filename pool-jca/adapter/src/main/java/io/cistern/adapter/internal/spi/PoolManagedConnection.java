package io.cistern.adapter.internal.spi;

import static java.util.Objects.requireNonNull;

import io.cistern.Credentials;
import io.cistern.adapter.internal.tx.PoolXaResource;
import io.cistern.adapter.internal.vendor.GlassFishRecovery;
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
 * The connection that the server pools and enlists. It holds no physical connection. During a
 * transaction, its {@link PoolXaResource} has a branch, which holds one from the first work to the
 * transaction's end.
 */
public final class PoolManagedConnection implements ManagedConnection {
  /** Null for a pool that takes no part in transactions. */
  final @Nullable PoolXaResource resource;

  private final ManagedConnectionOwner owner;
  private final List<ConnectionEventListener> listeners = new CopyOnWriteArrayList<>();
  private final AtomicBoolean destroyed = new AtomicBoolean();

  /** The request that this connection serves. The server lets only one thread use it at a time. */
  private @Nullable ConnectionRequestInfo request;

  private @Nullable PrintWriter logWriter;

  private PoolManagedConnection(ManagedConnectionOwner owner, @Nullable PoolXaResource resource) {
    this.owner = owner;
    this.resource = resource;
    owner.connectionCreated();
  }

  /** Makes a connection. If the server acts for itself, as for a ping, the database must answer. */
  public static ManagedConnection create(
      ManagedConnectionOwner owner,
      @Nullable ConnectionRequestInfo request,
      @Nullable Credentials login,
      @Nullable PoolXaResource resource)
      throws ResourceException {
    if (BranchRequestInfo.isServersOwn(request) && !GlassFishRecovery.isCollectingResources()) {
      owner.ping(login);
    }
    return new PoolManagedConnection(owner, resource);
  }

  /**
   * Picks a candidate that has served no other request, since Liberty shares a connection by the
   * request that the connection was made for.
   */
  public static @Nullable ManagedConnection match(
      ManagedConnectionOwner owner,
      Set<?> candidates,
      @Nullable Subject subject,
      @Nullable ConnectionRequestInfo request)
      throws ResourceException {
    if (BranchRequestInfo.isServersOwn(request)) {
      owner.ping(loginOf(subject));
    }
    for (Object candidate : candidates) {
      if (candidate instanceof PoolManagedConnection own
          && own.owner == owner
          && (request == null || own.request == null || request.equals(own.request))) {
        return own;
      }
    }
    return null;
  }

  public static @Nullable Credentials loginOf(@Nullable Subject subject) {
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
        owner.connectionPooled(this);
      }
      request = info;
    }
    return new ServerHandle(this, credentialOf(subject));
  }

  private PoolXaResource transactional() throws ResourceException {
    if (resource == null) {
      throw new NotSupportedException("Set this factory's transaction support to NoTransaction");
    }
    return resource;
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
    if (resource != null) {
      resource.abandon();
    }
  }

  @Override
  public void destroy() {
    if (destroyed.compareAndSet(false, true)) {
      boolean failed = resource != null && resource.hasFailed();
      cleanup();
      owner.connectionDestroyed(this, failed);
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

  /**
   * Liberty looks for this method at every allocation, and pays for an exception if the method is
   * missing.
   */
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
