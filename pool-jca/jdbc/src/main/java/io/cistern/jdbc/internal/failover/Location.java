package io.cistern.jdbc.internal.failover;

import io.cistern.Endpoint;
import io.cistern.SettingsException;
import io.cistern.jdbc.internal.config.HostList;
import io.cistern.jdbc.internal.config.JdbcKey;
import io.cistern.jdbc.internal.dialect.Dialect;
import io.cistern.jdbc.internal.dialect.Dialects;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** Where a pool connects under one set of settings: one server, or hosts with their watcher. */
final class Location {
  final Logins logins;

  /** Null without {@code hosts}. */
  final @Nullable HostWatcher watcher;

  private final @Nullable PrimaryOpener primaryOpener;

  /**
   * Connects to nothing until it is used.
   *
   * @throws SettingsException if the database has no replication that the pool could follow
   */
  Location(Logins logins, Executor workers, HostWatcher.Listener listener) {
    this.logins = logins;
    if (logins.settings.hosts() == null) {
      watcher = null;
      primaryOpener = null;
      return;
    }
    Dialect dialect = logins.source.dialectOf(logins.settings.url());
    if (!dialect.equals(Dialects.UNKNOWN)) {
      logins.replicationOf(dialect);
    }
    watcher = new HostWatcher(logins, workers, listener);
    primaryOpener = new PrimaryOpener(logins, watcher, workers);
  }

  <T> T open(JdbcKey key, Topology.SetUp<T> setUp) throws Exception {
    Endpoint endpoint = logins.resolve(key);
    // A keyResolver may send some tenants to servers of their own.
    if (!HostList.hasPlaceholder(endpoint.url())) {
      return Topology.setUp(logins.source.open(endpoint, key, null), setUp);
    }
    if (primaryOpener == null) {
      throw new SettingsException(
          logins.settings.poolName(), "the keyResolver's URL has {host}, but hosts is not set");
    }
    return key.replica() != null
        ? Topology.setUp(logins.source.open(endpoint, key, key.replica()), setUp)
        : primaryOpener.open(key, endpoint, setUp);
  }

  void close() {
    if (watcher != null) {
      watcher.close();
    }
  }
}
