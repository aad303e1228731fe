package io.cistern.adapter;

import io.cistern.jdbc.internal.AbstractKeyedDataSource;
import io.cistern.jdbc.internal.JdbcPool;
import io.cistern.jdbc.internal.config.JdbcKey;
import jakarta.resource.Referenceable;
import jakarta.resource.ResourceException;
import java.io.Serializable;
import java.sql.Connection;
import java.sql.SQLException;
import javax.naming.Reference;
import org.jspecify.annotations.Nullable;

/**
 * What an application finds in JNDI. Outside a transaction it borrows straight from the pool; the
 * server takes part only to enlist a transaction's connection, or to supply a login.
 */
public final class ServerDataSource extends AbstractKeyedDataSource
    implements Referenceable, Serializable {
  private static final long serialVersionUID = 1;

  private final ServerLink<HostedJdbc> link;
  private final boolean apart;
  private @Nullable Reference reference;

  ServerDataSource(ServerLink<HostedJdbc> link) {
    this.link = link;
    apart = link.isNonTransactionalView();
  }

  @Override
  protected JdbcPool pool() {
    return link.pool().pool;
  }

  @Override
  protected Connection connect(JdbcPool pool, JdbcKey key) throws SQLException {
    HostedJdbc direct = link.direct();
    if (direct != null && !joins(direct)) {
      return borrow(direct, key);
    }
    try {
      return direct != null ? Enlistments.of(direct).connect(key, link, null) : askServer(key);
    } catch (ResourceException | IllegalArgumentException | IllegalStateException e) {
      throw HostedJdbc.unavailable(pool, e);
    }
  }

  private Connection askServer(JdbcKey requested) throws SQLException, ResourceException {
    HostedJdbc before = link.pool();
    if (joins(before)) {
      // Asking enlists, and the server's own refusals would say less.
      Enlistments.of(before).requireRoomForPool();
    }
    ServerHandle handle = link.ask(0);
    HostedJdbc hosted = link.poolFor(handle);
    JdbcKey key = hosted.withLogin(requested, handle.login());
    return joins(hosted) ? Enlistments.of(hosted).connect(key, link, handle) : borrow(hosted, key);
  }

  private boolean joins(HostedJdbc hosted) {
    return !apart && hosted.inTransaction();
  }

  private Connection borrow(HostedJdbc hosted, JdbcKey key) throws SQLException {
    return hosted.pool.borrow(key, apart ? null : hosted.outsideGuard);
  }

  @Override
  public void setReference(Reference reference) {
    this.reference = reference;
  }

  @Override
  public @Nullable Reference getReference() {
    return reference;
  }

  @Override
  public String toString() {
    return "Cistern data source";
  }
}
