package io.cistern.jdbc.internal;

import static io.cistern.jdbc.internal.logical.Lender.NO_OWN_LIMIT;

import io.cistern.SettingsException;
import io.cistern.internal.connect.Endpoints;
import io.cistern.internal.connect.Secrets;
import io.cistern.internal.engine.BorrowException;
import io.cistern.internal.engine.KeyedPool;
import io.cistern.internal.engine.PoolListener;
import io.cistern.internal.engine.Slot;
import io.cistern.internal.engine.SubPool;
import io.cistern.internal.management.ManagedPool;
import io.cistern.internal.runtime.Deadline;
import io.cistern.internal.runtime.PoolRuntime;
import io.cistern.internal.settings.Configuration;
import io.cistern.internal.settings.PoolSettings;
import io.cistern.internal.stats.CloseReason;
import io.cistern.internal.stats.Health;
import io.cistern.internal.text.Texts;
import io.cistern.jdbc.ReadOnlyScope;
import io.cistern.jdbc.internal.budget.SharedBudget;
import io.cistern.jdbc.internal.config.JdbcKey;
import io.cistern.jdbc.internal.config.JdbcSettings;
import io.cistern.jdbc.internal.driver.ConnectionSource;
import io.cistern.jdbc.internal.failover.MoveTrial;
import io.cistern.jdbc.internal.failover.ReplicaRouter;
import io.cistern.jdbc.internal.failover.Topology;
import io.cistern.jdbc.internal.handle.ConnectionHandle;
import io.cistern.jdbc.internal.logical.JtaTransactions;
import io.cistern.jdbc.internal.logical.LogicalPool;
import io.cistern.jdbc.internal.logical.TransactionLease;
import io.cistern.jdbc.internal.session.Session;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLNonTransientConnectionException;
import java.sql.SQLTransientConnectionException;
import java.time.Duration;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A running JDBC pool: the engine with its MBeans, and the handles that it lends. */
public final class JdbcPool implements AutoCloseable {
  private final JdbcSettings settings;
  private final int maxKeyLength;
  private final Endpoints endpoints;
  private final List<JdbcKey> declaredKeys;
  private final ConnectionSource source;
  private final Topology topology;
  private final ManagedPool<JdbcKey, Session> managed;
  private final KeyedPool<JdbcKey, Session> engine;

  private final LogicalPool logical;
  private final boolean multiplexing;

  /** Null unless the pool reads from replicas. */
  private final @Nullable ReplicaRouter router;

  /** A pool of one connection beyond the cap, for recovery. It is null without XA. */
  private final @Nullable KeyedPool<JdbcKey, Session> spare;

  /** Null if every borrow needs a tenant. */
  private final @Nullable SubPool<JdbcKey, Session> main;

  /**
   * Starts a pool. It connects in the background, so a database that is down does not stop it.
   *
   * @param loader finds the driver and the classes that the settings name
   * @param preferXa whether a class that is both kinds of data source is used as an XADataSource
   * @throws SettingsException if the settings cannot be used
   */
  public JdbcPool(
      Configuration<JdbcSettings> configuration,
      PoolRuntime runtime,
      ClassLoader loader,
      boolean preferXa) {
    settings = configuration.values();
    maxKeyLength = settings.maxKeyLength();
    endpoints = new Endpoints(settings, loader);
    try {
      declaredKeys = readKnownKeys(settings, endpoints);
      source = new ConnectionSource(settings, loader, preferXa, endpoints.secrets());
    } catch (RuntimeException e) {
      endpoints.close();
      throw e;
    }
    JdbcConnector connector;
    SharedBudget budget;
    try {
      topology = new Topology(settings, endpoints, source, runtime);
      budget = SharedBudget.of(settings, source.dialectOf(settings.url()));
      connector =
          new JdbcConnector(
              settings, endpoints, source, topology, budget, runtime::execute, this::closed);
      managed =
          ManagedPool.start(
              "JDBC",
              configuration,
              endpoints.secrets(),
              connector,
              connector.rules.counts,
              runtime);
    } catch (RuntimeException e) {
      closeSources();
      throw e;
    }
    engine = managed.engine();
    connector.rules.counts.replacements.countBorrowsWith(
        () -> managed.engine().view().status().borrowedCount());
    topology.start(managed, new MoveTrial(connector.rules, this::knownKeys));
    multiplexing = settings.multiplexing();
    router = topology.router();
    if (router != null) {
      connector.rules.setWriteListener(router);
    }
    logical =
        new LogicalPool(
            multiplexing,
            router,
            (key, longestWait) -> take(key, true, longestWait),
            engine,
            runtime);
    connector.rules.counts.handles = logical.openHandles();
    if (budget != null) {
      topology.onSwitch(budget::followSwitch);
      topology.setAnsweringControl(budget::answeringControl);
      budget.start(engine, connector, () -> topology.open(JdbcKey.DEFAULT));
    }
    spare = source.isXa() ? startSpare(runtime) : null;
    main = endpoints.needsKey() ? null : engine.pin(JdbcKey.DEFAULT);
  }

  private void closed() {
    topology.close();
    closeSources();
  }

  private void closeSources() {
    source.close();
    endpoints.close();
  }

  private KeyedPool<JdbcKey, Session> startSpare(PoolRuntime runtime) {
    String timeout = Long.toString(settings.connectTimeoutMillis());
    Map<String, String> one =
        Map.ofEntries(
            Map.entry("url", "unused"),
            Map.entry("poolName", settings.poolName()),
            Map.entry("maxTotal", "1"),
            Map.entry("maxWaitMillis", timeout),
            Map.entry("connectTimeoutMillis", timeout));
    return KeyedPool.start(
        Configuration.read(PoolSettings.class, one).values(),
        new JdbcConnector(settings, endpoints, source, topology, null, runtime::execute, () -> {}),
        new PoolListener() {},
        runtime);
  }

  public ManagedPool<JdbcKey, ?> managed() {
    return managed;
  }

  public String name() {
    return engine.name();
  }

  /** Whether its connections can take part in two-phase commit. */
  public boolean isXa() {
    return source.isXa();
  }

  /**
   * Whether a pool that has not started could take part in two-phase commit. The method loads the
   * driver, and opens no connection.
   *
   * @throws SettingsException if the settings cannot be used
   */
  public static boolean isXa(JdbcSettings settings, ClassLoader loader) {
    try (ConnectionSource trial =
        new ConnectionSource(settings, loader, true, new Secrets(settings))) {
      return trial.isXa();
    }
  }

  /**
   * Names the class that would let this pool's database prepare, or returns null if none is known.
   */
  public @Nullable String xaDataSourceClassName() {
    return source.dialectOf(settings.url()).xaDataSourceClassName();
  }

  /** Has the server answer on one of a key's connections. */
  public void test(JdbcKey key) throws SQLException {
    try (Connection connection = borrow(key, null)) {
      if (!connection.isValid(Math.max(1, settings.validationQueryTimeout()))) {
        throw new SQLTransientConnectionException(
            Texts.nameOf(name()) + ": the database does not answer", "08006");
      }
    }
  }

  /**
   * Borrows a connection outside any transaction.
   *
   * @param jta the transactions that the handle is to follow, if any
   */
  public Connection borrow(JdbcKey key, @Nullable JtaTransactions jta) throws SQLException {
    if (router != null) {
      return borrowRouted(key, jta);
    }
    Slot<Session> slot = take(key, false, NO_OWN_LIMIT);
    // A handle that can change its connection costs more, so only a pool that gains has such
    // handles.
    return jta != null || multiplexing || slot.connection().rules.hasMixedModes()
        ? logical.connect(key, slot, jta)
        : ConnectionHandle.of(slot, slot.lease());
  }

  private Connection borrowRouted(JdbcKey key, @Nullable JtaTransactions jta) throws SQLException {
    boolean inScope = ReadOnlyScope.isOpen();
    Connection connection =
        logical.connect(key, inScope ? takeForRead(key) : take(key, false, NO_OWN_LIMIT), jta);
    try {
      if (inScope) {
        connection.setReadOnly(true);
      }
      return connection;
    } catch (SQLException | RuntimeException e) {
      try (connection) {
        throw e;
      }
    }
  }

  private Slot<Session> takeForRead(JdbcKey key) throws SQLException {
    Deadline deadline = engine.borrowDeadline(System.nanoTime());
    Slot<Session> onReplica = logical.borrowFromReplica(key, deadline);
    return onReplica != null ? onReplica : take(key, false, deadline.nanosLeft());
  }

  /** Returns null unless the pool reads from replicas. */
  @Nullable ReplicaRouter router() {
    return router;
  }

  public LogicalPool logical() {
    return logical;
  }

  /** Whether a call that names no key always means {@link JdbcKey#DEFAULT}. */
  public boolean hasOneTenant() {
    return main != null;
  }

  /** Borrows a connection for a whole transaction. */
  public TransactionLease lease(JdbcKey key) throws SQLException {
    return logical.lease(
        router != null && ReadOnlyScope.isOpen()
            ? takeForRead(key)
            : take(key, false, NO_OWN_LIMIT));
  }

  /**
   * Borrows a connection for recovery. Every borrower may be waiting for the locks of a branch that
   * is in doubt, so when the pool stays full this opens one connection more, and closes it after
   * its use.
   */
  public TransactionLease leaseForRecovery(JdbcKey key) throws SQLException {
    try {
      return logical.lease(take(key, false, NO_OWN_LIMIT));
    } catch (SQLTransientConnectionException none) {
      boolean cannotConnect = none.getCause() != null;
      if (spare == null || cannotConnect || engine.view().health() == Health.SUSPENDED) {
        throw none;
      }
      try {
        TransactionLease lease = logical.lease(spare.borrow(key));
        lease.retire();
        return lease;
      } catch (BorrowException e) {
        throw translate(e);
      }
    }
  }

  /**
   * Returns the key of a call that names none.
   *
   * @throws IllegalStateException if the pool needs a tenant and no scope is open
   */
  public JdbcKey currentKey() {
    String tenant = endpoints.currentKey();
    return tenant == null ? JdbcKey.DEFAULT : tenantKey(tenant);
  }

  /**
   * Returns a tenant's key.
   *
   * @throws IllegalArgumentException if the text cannot be a tenant of this pool
   */
  public JdbcKey tenantKey(String tenant) {
    JdbcKey key = new JdbcKey(tenant, null, null);
    if (!engine.isLive(key)) {
      endpoints.checkKey(tenant);
    }
    return key;
  }

  /**
   * Returns the key of a user, of the same tenant as another key.
   *
   * @throws IllegalArgumentException if the text cannot be a user name
   */
  public JdbcKey userKey(JdbcKey tenant, @Nullable String username, @Nullable String password) {
    JdbcKey key =
        new JdbcKey(
            tenant.tenant(), Objects.toString(username, ""), Objects.toString(password, ""));
    if (username == null
        || username.isEmpty()
        || username.length() > maxKeyLength
        || (!engine.isLive(key) && !Texts.isPrintable(username))) {
      throw new IllegalArgumentException(
          Texts.nameOf(name())
              + " refuses the user name: it must have 1 to "
              + maxKeyLength
              + " characters (maxKeyLength), and no control characters");
    }
    return key;
  }

  /** Lists the keys that recovery can search: the pool's own, and those that were declared. */
  public Set<JdbcKey> knownKeys() throws Exception {
    Set<JdbcKey> keys = new LinkedHashSet<>(main == null ? declaredKeys : List.of(JdbcKey.DEFAULT));
    endpoints.knownKeys().forEach(tenant -> keys.add(tenantKey(tenant)));
    return keys;
  }

  /** Applies {@code initializationFailTimeout}: closes the pool and throws unless it connects. */
  public void requireConnectionIfAsked() {
    if (main != null && settings.initializationFailTimeout() > 0) {
      long millis = Math.max(settings.initializationFailTimeout(), settings.connectTimeoutMillis());
      try {
        Slot<Session> slot = engine.borrow(JdbcKey.DEFAULT, Duration.ofMillis(millis));
        slot.release(slot.lease());
      } catch (BorrowException e) {
        close();
        throw new IllegalStateException(
            e.getMessage() + " (initializationFailTimeout)", e.getCause());
      }
    }
  }

  @Override
  public void close() {
    if (spare != null) {
      spare.close();
    }
    logical.close();
    managed.close();
  }

  @SuppressWarnings("ReferenceEquality") // An equal key only takes the longer way.
  private Slot<Session> take(JdbcKey key, boolean resumes, long longestWait) throws SQLException {
    Slot<Session> idle =
        key == JdbcKey.DEFAULT && main != null ? main.tryBorrow() : engine.tryBorrow(key);
    Slot<Session> slot = idle != null ? idle : await(key, resumes, longestWait);
    return slot.connection().usedByOtherThread ? replace(slot, key, resumes, longestWait) : slot;
  }

  private Slot<Session> await(JdbcKey key, boolean resumes, long longestWait) throws SQLException {
    logical.multiplexer().waitBegins();
    try {
      return engine.await(key, resumes, longestWait);
    } catch (BorrowException e) {
      throw translate(e);
    } finally {
      logical.multiplexer().waitEnded();
    }
  }

  /** The last borrower's return has missed another thread's call, which may still be under way. */
  private Slot<Session> replace(Slot<Session> slot, JdbcKey key, boolean resumes, long longestWait)
      throws SQLException {
    slot.revoke(slot.lease(), CloseReason.REVOKED);
    return take(key, resumes, longestWait);
  }

  private static List<JdbcKey> readKnownKeys(JdbcSettings settings, Endpoints endpoints) {
    List<String> tenants =
        Arrays.stream(Objects.toString(settings.knownKeys(), "").split(",", -1))
            .map(String::strip)
            .filter(key -> !key.isEmpty())
            .toList();
    try {
      tenants.forEach(endpoints::checkKey);
    } catch (IllegalArgumentException e) {
      throw new SettingsException(
          settings.poolName(), "knownKeys cannot be used. " + e.getMessage());
    }
    return tenants.stream().map(tenant -> new JdbcKey(tenant, null, null)).toList();
  }

  private static SQLException translate(BorrowException failure) {
    Throwable cause = failure.getCause();
    String message = failure.getMessage();
    return switch (failure.kind()) {
      case TIMEOUT, EXHAUSTED, INTERRUPTED, TOO_MANY_KEYS ->
          new SQLTransientConnectionException(message, "08001", cause);
      case CLOSED -> new SQLNonTransientConnectionException(message, "08003");
      case REFUSED ->
          cause instanceof SQLException refusal
              ? new SQLNonTransientConnectionException(
                  message, refusal.getSQLState(), refusal.getErrorCode(), cause)
              : new SQLNonTransientConnectionException(message, "08001", cause);
    };
  }
}
