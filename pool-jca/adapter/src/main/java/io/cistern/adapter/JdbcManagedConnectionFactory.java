package io.cistern.adapter;

import io.cistern.Credentials;
import io.cistern.SettingsException;
import io.cistern.adapter.internal.host.PoolHost;
import io.cistern.adapter.internal.jdbc.HostedJdbcPool;
import io.cistern.adapter.internal.jdbc.JdbcPoolStarter;
import io.cistern.adapter.internal.jdbc.ServerDataSource;
import io.cistern.adapter.internal.spi.PoolManagedConnection;
import io.cistern.adapter.internal.vendor.GlassFishViews;
import io.cistern.adapter.internal.vendor.Liberty;
import io.cistern.codegen.GenerateBean;
import io.cistern.jdbc.internal.JdbcPool;
import io.cistern.jdbc.internal.config.JdbcSettings;
import jakarta.resource.NotSupportedException;
import jakarta.resource.ResourceException;
import jakarta.resource.spi.ConnectionManager;
import jakarta.resource.spi.ConnectionRequestInfo;
import jakarta.resource.spi.ManagedConnection;
import jakarta.resource.spi.ManagedConnectionFactory;
import jakarta.resource.spi.ResourceAdapter;
import jakarta.resource.spi.ResourceAdapterAssociation;
import jakarta.resource.spi.TransactionSupport;
import java.io.PrintWriter;
import java.util.Set;
import javax.security.auth.Subject;
import org.jspecify.annotations.Nullable;

/**
 * The connection definition for {@code javax.sql.DataSource}. Each instance has one pool. A server
 * sets the properties before it makes a connection factory, and may then call from any thread.
 *
 * <p>Only a server calls this class. Each method fails as its Jakarta Connectors contract says.
 */
@GenerateBean(name = "JdbcProperties", settings = JdbcSettings.class, text = true)
public final class JdbcManagedConnectionFactory extends JdbcProperties
    implements ManagedConnectionFactory, ResourceAdapterAssociation, TransactionSupport {
  private static final long serialVersionUID = 1;

  private final transient PoolHost<HostedJdbcPool> host =
      new PoolHost<>(
          this,
          "JDBC",
          JdbcPoolStarter.class,
          settings::readConfiguration,
          JdbcManagedConnectionFactory::hostOf);

  private static @Nullable PoolHost<HostedJdbcPool> hostOf(ManagedConnectionFactory factory) {
    return factory instanceof JdbcManagedConnectionFactory own ? own.host : null;
  }

  @Override
  public Object createConnectionFactory() throws ResourceException {
    throw new NotSupportedException("Without a server, use CisternDataSource");
  }

  /** Starts the pool. Settings that cannot be used are logged, and fail each borrow. */
  @Override
  public Object createConnectionFactory(ConnectionManager manager) {
    boolean nonTransactional = GlassFishViews.isNonTransactional(manager);
    return new ServerDataSource(host.lookUpThrough(manager), nonTransactional);
  }

  @Override
  public ManagedConnection createManagedConnection(
      @Nullable Subject subject, @Nullable ConnectionRequestInfo request) throws ResourceException {
    Credentials login = PoolManagedConnection.loginOf(subject);
    return PoolManagedConnection.create(
        host, request, login, HostedJdbcPool.newResource(host, login));
  }

  /**
   * Tells the server of a pool that cannot prepare, so that the server can commit the pool last.
   */
  @Override
  public TransactionSupportLevel getTransactionSupport() {
    try {
      JdbcSettings values = settings.readConfiguration().values();
      if (!values.jta()) {
        return TransactionSupportLevel.NoTransaction;
      }
      return Liberty.isCurrentServer() || JdbcPool.isXa(values, getClass().getClassLoader())
          ? TransactionSupportLevel.XATransaction
          : TransactionSupportLevel.LocalTransaction;
    } catch (SettingsException reportedAtStart) {
      return TransactionSupportLevel.XATransaction;
    }
  }

  @Override
  @SuppressWarnings("rawtypes") // The contract declares a raw type.
  public @Nullable ManagedConnection matchManagedConnections(
      Set candidates, @Nullable Subject subject, @Nullable ConnectionRequestInfo request)
      throws ResourceException {
    return PoolManagedConnection.match(host, candidates, subject, request);
  }

  @Override
  public @Nullable ResourceAdapter getResourceAdapter() {
    return host.adapter();
  }

  @Override
  public void setResourceAdapter(ResourceAdapter adapter) throws ResourceException {
    host.associate(CisternResourceAdapter.lifecycleOf(adapter));
  }

  /** Does nothing, since Cistern logs through {@link System.Logger}. */
  @Override
  public void setLogWriter(@Nullable PrintWriter writer) {}

  @Override
  public @Nullable PrintWriter getLogWriter() {
    return null;
  }

  /**
   * Two factories never share a pool, so a factory equals only itself. Servers require the
   * override.
   */
  @Override
  public boolean equals(@Nullable Object other) {
    return this == other;
  }

  @Override
  public int hashCode() {
    return System.identityHashCode(this);
  }
}
