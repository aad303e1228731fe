package io.cistern.adapter;

import static java.util.Objects.requireNonNull;

import io.cistern.Credentials;
import io.cistern.internal.runtime.PoolRuntime;
import io.cistern.internal.settings.Configuration;
import io.cistern.internal.stats.CloseReason;
import io.cistern.internal.text.Texts;
import io.cistern.jdbc.internal.JdbcPool;
import io.cistern.jdbc.internal.config.JdbcKey;
import io.cistern.jdbc.internal.config.JdbcSettings;
import io.cistern.jdbc.internal.handle.WorkGuard;
import jakarta.transaction.TransactionSynchronizationRegistry;
import java.sql.SQLException;
import java.util.LinkedHashSet;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.glassfish.hk2.api.ServiceLocator;
import org.jspecify.annotations.Nullable;

/** A JDBC pool that runs in a server. */
final class HostedJdbc implements HostedPool {
  /** The recovery user that WildFly's set-up gives, where the pool's own login is meant. */
  private static final String OWN_LOGIN = "pool";

  final JdbcPool pool;
  final TransactionSynchronizationRegistry transactions;
  final boolean jta;

  /** Keeps a handle that was borrowed outside any transaction from working inside one. */
  final @Nullable WorkGuard outsideGuard;

  /** Keys on which a prepared branch was left for recovery to finish. */
  final Set<JdbcKey> unfinished = ConcurrentHashMap.newKeySet();

  private final JdbcSettings settings;
  private volatile boolean mayEnlistLate;

  HostedJdbc(Configuration<JdbcSettings> configuration, ServiceLocator services) {
    settings = configuration.values();
    jta = settings.jta();
    transactions = services.getService(TransactionSynchronizationRegistry.class);
    pool =
        new JdbcPool(
            configuration,
            services.getService(PoolRuntime.class),
            HostedJdbc.class.getClassLoader(),
            true);
    outsideGuard = jta ? this::requireNoTransaction : null;
  }

  /** Whether work now would have to be part of a transaction. */
  boolean inTransaction() {
    return jta && TransactionStatus.bindsWork(transactions);
  }

  private void requireNoTransaction() throws SQLException {
    if (inTransaction()) {
      throw refusal(
          "this connection was borrowed outside the current transaction, and is not part of it. Call getConnection() after the transaction has begun");
    }
  }

  /**
   * Whether enlisting can wait for a connection's first work. It cannot until the server has been
   * seen to enlist, so that a wrong set-up shows in {@code getConnection()}, nor without
   * autocommit, where reading metadata would begin a transaction of the driver's.
   */
  boolean mayEnlistLate() {
    return mayEnlistLate;
  }

  void sawEnlistment() {
    if (!mayEnlistLate && settings.defaultAutoCommit()) {
      mayEnlistLate = true;
    }
  }

  static SQLException unavailable(JdbcPool pool, Exception cause) {
    return new SQLException(Texts.nameOf(pool.name()) + ": " + cause.getMessage(), "08001", cause);
  }

  SQLException refusal(String why) {
    return new SQLException(Texts.nameOf(pool.name()) + ": " + why, "25000");
  }

  /** Applies the server's login, unless the application gave one or it is the pool's own. */
  JdbcKey withLogin(JdbcKey key, @Nullable Credentials supplied) {
    return key.username() != null || !isAnother(supplied)
        ? key
        : pool.userKey(key, requireNonNull(supplied).username(), supplied.password());
  }

  @Override
  public JdbcSettings settings() {
    return settings;
  }

  /** Lists the keys that the server's own work reaches: its pings, and its recovery. */
  Set<JdbcKey> knownKeys(@Nullable Credentials supplied) throws Exception {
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
    // One tenant stands for all. A pool that knows none has only its settings to show.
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
