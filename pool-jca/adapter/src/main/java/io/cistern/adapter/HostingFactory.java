package io.cistern.adapter;

import jakarta.resource.NotSupportedException;
import jakarta.resource.ResourceException;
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

/** What the two managed connection factories have in common. Each extends its settings bean. */
public interface HostingFactory
    extends ManagedConnectionFactory, ResourceAdapterAssociation, TransactionSupport {
  /** For the adapter's own use. */
  PoolHost<?> host();

  @Override
  default Object createConnectionFactory() throws ResourceException {
    throw new NotSupportedException("Without a server, use CisternDataSource or CisternRedis");
  }

  @Override
  @SuppressWarnings("rawtypes") // As the contract has it.
  default @Nullable ManagedConnection matchManagedConnections(
      Set candidates, @Nullable Subject subject, @Nullable ConnectionRequestInfo request)
      throws ResourceException {
    return PoolManagedConnection.match(host(), candidates, subject, request);
  }

  @Override
  default @Nullable ResourceAdapter getResourceAdapter() {
    return host().adapter();
  }

  @Override
  default void setResourceAdapter(ResourceAdapter adapter) throws ResourceException {
    host().associate(adapter);
  }

  /** Cistern logs through System.Logger. */
  @Override
  default void setLogWriter(@Nullable PrintWriter writer) {}

  @Override
  default @Nullable PrintWriter getLogWriter() {
    return null;
  }
}
