package io.cistern.jdbc.internal.failover;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.cistern.SettingsException;
import io.cistern.internal.engine.Slot;
import io.cistern.jdbc.internal.config.JdbcKey;
import io.cistern.jdbc.internal.dialect.Replication;
import io.cistern.jdbc.internal.dialect.ServerRole;
import io.cistern.jdbc.internal.driver.Physical;
import io.cistern.jdbc.internal.session.Session;
import io.cistern.jdbc.internal.session.SessionRules;
import io.cistern.jdbc.internal.session.SessionValidator;
import java.sql.SQLException;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeoutException;

/**
 * Tests the place that a pool is to move to, with the logins and the set-up of real connections.
 */
public final class MoveTrial {
  private final SessionRules rules;
  private final Callable<Set<JdbcKey>> knownKeys;

  /**
   * Makes a trial.
   *
   * @param knownKeys returns keys to test with when the pool has no connection
   */
  public MoveTrial(SessionRules rules, Callable<Set<JdbcKey>> knownKeys) {
    this.rules = rules;
    this.knownKeys = knownKeys;
  }

  /**
   * Tests each key that has a connection now, and returns a sentence on the result.
   *
   * @throws SettingsException if a key could not work in the new place
   */
  String run(Location next, List<Slot<Session>> slots, Executor workers) {
    long limit = next.logins.settings.connectTimeoutMillis();
    Set<JdbcKey> keys = new LinkedHashSet<>();
    slots.forEach(slot -> keys.add(Topology.originOf(slot).key.onPrimary()));
    String problem;
    try {
      if (keys.isEmpty()) {
        knownKeys.call().stream().limit(1).forEach(keys::add);
      }
      if (next.watcher != null) {
        next.watcher.askNow();
      }
      for (JdbcKey key : keys) {
        FutureTask<Boolean> test = new FutureTask<>(() -> test(next, key));
        workers.execute(test);
        test.get(limit, MILLISECONDS);
      }
      return (keys.isEmpty()
              ? "No tenant is known yet, so the new place has not been tested"
              : "The new place has passed its test")
          + ", and borrowed connections close when they come back";
    } catch (ExecutionException e) {
      problem = next.logins.describe(Objects.requireNonNullElse(e.getCause(), e));
    } catch (TimeoutException e) {
      problem = "no answer within " + limit + " ms (connectTimeoutMillis)";
    } catch (Exception e) {
      if (e instanceof InterruptedException) {
        Thread.currentThread().interrupt();
      }
      problem = next.logins.describe(e);
    }
    throw new SettingsException(
        next.logins.settings.poolName(), "the new place has failed its test: " + problem);
  }

  private boolean test(Location next, JdbcKey key) throws Exception {
    next.open(key, this::test).close();
    return true;
  }

  private Physical test(Physical physical) throws Exception {
    Replication replication = physical.dialect().newReplication();
    if (replication != null
        && rules.hasSeenWritableServer()
        && replication.role(physical.connection()) == ServerRole.REPLICA) {
      throw new SQLException("it is a replica, and takes no writes");
    }
    SessionValidator.validate(new Session(physical, rules));
    return physical;
  }
}
