package io.cistern.jdbc.internal.failover;

import io.cistern.Endpoint;
import io.cistern.SettingsException;
import io.cistern.internal.connect.Endpoints;
import io.cistern.jdbc.internal.config.JdbcKey;
import io.cistern.jdbc.internal.config.JdbcSettings;
import io.cistern.jdbc.internal.dialect.Dialect;
import io.cistern.jdbc.internal.dialect.Replication;
import io.cistern.jdbc.internal.driver.ConnectionSource;

/** Finds each key's URL and login under one set of settings. A live move replaces the instance. */
final class Logins {
  final JdbcSettings settings;
  final Endpoints endpoints;
  final ConnectionSource source;

  Logins(JdbcSettings settings, Endpoints endpoints, ConnectionSource source) {
    this.settings = settings;
    this.endpoints = endpoints;
    this.source = source;
  }

  /** Returns where a key connects now. The URL may still hold {@code {host}}. This may do I/O. */
  Endpoint resolve(JdbcKey key) throws Exception {
    Endpoint endpoint = endpoints.resolve(key.tenant());
    if (key.username() != null) {
      endpoint = new Endpoint(endpoint.url(), key.username(), key.password());
      endpoints.secrets().addAllOf(endpoint);
    }
    return endpoint;
  }

  /** Whether a failure to connect came from a server that is well enough to say no. */
  boolean isDenial(Throwable failure) {
    return source.isRefusal(failure) || source.isServerFull(failure);
  }

  Replication replicationOf(Dialect dialect) {
    Replication replication = dialect.newReplication();
    if (replication == null) {
      throw new SettingsException(
          settings.poolName(), "hosts works only with PostgreSQL, MariaDB and MySQL");
    }
    return replication;
  }

  /** Returns one line on a failure, without any secret. */
  String describe(Throwable failure) {
    String text = failure.getMessage() != null ? failure.getMessage() : failure.toString();
    return endpoints.secrets().mask(text).replaceAll("\\s*\\R\\s*", " ");
  }
}
