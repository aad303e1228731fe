package io.cistern.jdbc.internal.budget;

import io.cistern.SettingsException;
import io.cistern.internal.engine.Connector;
import io.cistern.internal.engine.KeyedPool;
import io.cistern.internal.runtime.Deadline;
import io.cistern.jdbc.internal.config.JdbcSettings;
import io.cistern.jdbc.internal.dialect.Dialect;
import io.cistern.jdbc.internal.dialect.Dialects;
import io.cistern.jdbc.internal.dialect.MemberRegistry;
import io.cistern.jdbc.internal.dialect.MemberRegistry.SessionId;
import io.cistern.jdbc.internal.driver.Physical;
import java.sql.SQLTransientConnectionException;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * A pool's part in {@code sharedMaxTotal}. The pool reports each open and each close here, on its
 * workers. Borrows and returns never come here. Any thread may call the methods.
 */
public final class SharedBudget implements AutoCloseable {
  private final int limit;
  private final long longestWait;
  private final SessionLedger ledger = new SessionLedger();
  private final ControlLoop loop;
  private final Map<Physical, Optional<SessionId>> sessions =
      Collections.synchronizedMap(new IdentityHashMap<>());

  private SharedBudget(JdbcSettings settings, int limit) {
    this.limit = limit;
    longestWait = TimeUnit.MILLISECONDS.toNanos(settings.connectTimeoutMillis());
    // The watcher of hosts has a connection of its own to the primary.
    int overhead = settings.hosts() == null ? 1 : 2;
    loop = new ControlLoop(settings.poolName(), new Member.Terms(limit, overhead), ledger);
  }

  /**
   * Returns a pool's budget, or null if the pool has no {@code sharedMaxTotal}.
   *
   * @param dialect the dialect that the URL names
   * @throws SettingsException if the database cannot keep the count
   */
  public static @Nullable SharedBudget of(JdbcSettings settings, Dialect dialect) {
    Integer limit = settings.sharedMaxTotal();
    if (limit == null) {
      return null;
    }
    if (!dialect.equals(Dialects.UNKNOWN)) {
      ControlConnection.factoryOf(dialect, settings.poolName());
    }
    return new SharedBudget(settings, limit);
  }

  /**
   * Begins to join in the background. Call it before the engine opens its first connection.
   *
   * @param opener opens a connection outside the pool, with the pool's own login
   */
  public void start(KeyedPool<?, ?> engine, Connector<?, ?> connector, Callable<Physical> opener) {
    loop.start(engine, connector, opener);
  }

  /** Opens a pooled connection, once the database has room for its session. */
  public Physical open(Callable<Physical> login) throws Exception {
    if (!ledger.beginLogin(Deadline.after(System.nanoTime(), longestWait), loop::wake)) {
      throw new SQLTransientConnectionException(
          "no room was granted under sharedMaxTotal " + limit + " within connectTimeoutMillis",
          "08001");
    }
    Physical physical = null;
    try {
      physical = login.call();
      MemberRegistry.Factory factory = physical.dialect().memberRegistry();
      boolean onReplica = physical.origin().key.replica() != null;
      SessionId id = factory == null || onReplica ? null : factory.identify(physical.connection());
      sessions.put(physical, Optional.ofNullable(ledger.loggedIn(id) ? id : null));
      return physical;
    } catch (Throwable failure) {
      try (Physical unwanted = physical) {
        throw failure;
      } finally {
        ledger.closing(null, System.nanoTime());
      }
    } finally {
      loop.wake();
    }
  }

  /** Notes that a connection is about to close. Its session counts until the database drops it. */
  public void closing(Physical physical) {
    Optional<SessionId> id = sessions.remove(physical);
    if (id != null) {
      ledger.closing(id.orElse(null), System.nanoTime());
      loop.wake();
    }
  }

  /** Returns the control connection if its server has just answered on it, and otherwise null. */
  public @Nullable Physical answeringControl() {
    return loop.answeringConnection();
  }

  /** Moves the control connection, because the pool now connects to another server. */
  public void followSwitch() {
    loop.rejoin();
  }

  @Override
  public void close() {
    loop.close();
  }
}
