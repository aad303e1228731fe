package io.cistern.adapter.internal.jdbc;

import static java.util.Objects.requireNonNull;

import io.cistern.Credentials;
import io.cistern.adapter.internal.host.HostedPool;
import io.cistern.adapter.internal.host.PoolHost;
import io.cistern.adapter.internal.tx.PoolXaResource;
import io.cistern.adapter.internal.tx.Recovery;
import io.cistern.adapter.internal.tx.TransactionalPool;
import io.cistern.internal.stats.CloseReason;
import io.cistern.jdbc.internal.JdbcPool;
import io.cistern.jdbc.internal.config.JdbcKey;
import io.cistern.jdbc.internal.config.JdbcSettings;
import jakarta.transaction.TransactionSynchronizationRegistry;
import java.util.LinkedHashSet;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A JDBC pool that runs in a server. */
public final class HostedJdbcPool implements HostedPool {
  /** The recovery user that WildFly's set-up gives, where the pool's own login is meant. */
  private static final String OWN_LOGIN = "pool";

  final JdbcPool pool;
  final TransactionalPool transactional;

  private final JdbcSettings settings;

  HostedJdbcPool(
      JdbcPool pool, JdbcSettings settings, TransactionSynchronizationRegistry transactions) {
    this.pool = pool;
    this.settings = settings;
    transactional = new TransactionalPool(pool, settings, transactions);
  }

  /**
   * Makes an XA resource for a host's pool. The resource finds the pool only when it recovers,
   * since a server keeps a resource while the pool closes and starts again.
   *
   * @param login the server's login for recovery, if any
   */
  public static PoolXaResource newResource(
      PoolHost<HostedJdbcPool> host, @Nullable Credentials login) {
    return new PoolXaResource(
        new Recovery(() -> host.pool().transactional, () -> host.pool().knownKeys(login)));
  }

  /**
   * Applies the server's login, unless the application gave a login or the server's is the pool's
   * own.
   */
  JdbcKey withLogin(JdbcKey key, @Nullable Credentials supplied) {
    return key.username() != null || !isAnotherLogin(supplied)
        ? key
        : pool.userKey(key, requireNonNull(supplied).username(), supplied.password());
  }

  @Override
  public JdbcSettings settings() {
    return settings;
  }

  /** Lists the keys that the server's own work reaches: its pings, and its recovery. */
  private Set<JdbcKey> knownKeys(@Nullable Credentials supplied) throws Exception {
    boolean ownLogin =
        supplied == null
            || OWN_LOGIN.equals(supplied.username())
            || Stream.of(
                    settings.username(),
                    settings.usernameFile(),
                    settings.credentialsProvider(),
                    settings.keyResolver())
                .anyMatch(Objects::nonNull);
    Set<JdbcKey> keys = new LinkedHashSet<>();
    for (JdbcKey key : pool.knownKeys()) {
      keys.add(ownLogin ? key : withLogin(key, supplied));
    }
    return keys;
  }

  @Override
  public void ping(@Nullable Credentials supplied) throws Exception {
    // One tenant stands for all. If the pool knows no tenant, its start is the whole test.
    for (JdbcKey key : knownKeys(supplied).stream().limit(1).toList()) {
      pool.test(key);
    }
  }

  @Override
  public void clear() {
    pool.managed().engine().clear(CloseReason.CLEARED);
  }

  @Override
  public void close() {
    pool.close();
  }
}
