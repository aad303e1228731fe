package io.cistern.adapter;

import io.cistern.Credentials;
import io.cistern.SettingsException;
import io.cistern.codegen.GenerateBean;
import io.cistern.jdbc.internal.JdbcPool;
import io.cistern.jdbc.internal.config.JdbcSettings;
import jakarta.resource.ResourceException;
import jakarta.resource.spi.ConnectionManager;
import jakarta.resource.spi.ConnectionRequestInfo;
import jakarta.resource.spi.ManagedConnection;
import javax.security.auth.Subject;
import org.jspecify.annotations.Nullable;

/** The connection definition for {@code javax.sql.DataSource}. Each instance has one pool. */
@GenerateBean(name = "JdbcProperties", settings = JdbcSettings.class, text = true)
public final class JdbcManagedConnectionFactory extends JdbcProperties implements HostingFactory {
  private static final long serialVersionUID = 1;

  private final transient PoolHost<HostedJdbc> host =
      new PoolHost<>(this, services -> new HostedJdbc(readConfiguration(), services));

  @Override
  public PoolHost<?> host() {
    return host;
  }

  @Override
  public Object createConnectionFactory(ConnectionManager manager) {
    return new ServerDataSource(host.link(manager));
  }

  @Override
  public ManagedConnection createManagedConnection(
      @Nullable Subject subject, @Nullable ConnectionRequestInfo request) throws ResourceException {
    Credentials login = PoolManagedConnection.loginOf(subject);
    return PoolManagedConnection.create(
        host, request, login, new Participant(new Recovery(host, login)));
  }

  /** Tells the server of a pool that cannot prepare, so that it can commit that one last. */
  @Override
  public TransactionSupportLevel getTransactionSupport() {
    try {
      JdbcSettings settings = readConfiguration().values();
      if (!settings.jta()) {
        return TransactionSupportLevel.NoTransaction;
      }
      // Liberty fails a factory that reports less than it was configured with.
      boolean liberty = System.getProperty("wlp.install.dir") != null;
      return liberty || JdbcPool.isXa(settings, getClass().getClassLoader())
          ? TransactionSupportLevel.XATransaction
          : TransactionSupportLevel.LocalTransaction;
    } catch (SettingsException reportedAtStart) {
      return TransactionSupportLevel.XATransaction;
    }
  }

  /** Two factories never share a pool, so each equals only itself. Servers want this declared. */
  @Override
  public boolean equals(@Nullable Object other) {
    return this == other;
  }

  @Override
  public int hashCode() {
    return System.identityHashCode(this);
  }
}
