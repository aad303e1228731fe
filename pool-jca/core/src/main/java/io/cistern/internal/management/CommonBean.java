package io.cistern.internal.management;

import io.cistern.internal.engine.KeyedPool;
import io.cistern.internal.engine.SubPool;
import io.cistern.mbeans.CommonMXBean;
import io.cistern.mbeans.ConnectionInfo;
import io.cistern.mbeans.Counts;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What the MBeans of a pool and of a key have in common. */
abstract class CommonBean implements CommonMXBean {
  final KeyedPool<?, ?> pool;

  /** The scope is null for the whole pool. */
  private final @Nullable SubPool<?, ?> scope;

  CommonBean(KeyedPool<?, ?> pool, @Nullable SubPool<?, ?> scope) {
    this.pool = pool;
    this.scope = scope;
  }

  /** Returns an empty text if no connection was closed, and for a key, which keeps no reasons. */
  String closedByReason() {
    return "";
  }

  private Counts counts() {
    return scope == null ? pool.view().status() : pool.view().status(scope);
  }

  @Override
  public int getNumActive() {
    return counts().numActive();
  }

  @Override
  public int getNumIdle() {
    return counts().numIdle();
  }

  @Override
  public int getNumWaiters() {
    return counts().numWaiters();
  }

  @Override
  public int getPeakActive() {
    return counts().peakActive();
  }

  @Override
  public long getLongestHeldMillis() {
    return listConnections().stream()
        .filter(connection -> !connection.holder().isEmpty())
        .mapToLong(ConnectionInfo::heldMillis)
        .max()
        .orElse(0);
  }

  @Override
  public long getBorrowedCount() {
    return counts().borrowedCount();
  }

  @Override
  public long getCreatedCount() {
    return counts().createdCount();
  }

  @Override
  public long getDestroyedCount() {
    return counts().destroyedCount();
  }

  @Override
  public long getTimeoutCount() {
    return counts().timeoutCount();
  }

  @Override
  public String getHealth() {
    pool.diagnostics().watch();
    return counts().health();
  }

  @Override
  public String getLastFailure() {
    pool.diagnostics().watch();
    return counts().lastFailure();
  }

  @Override
  public String explain() {
    pool.diagnostics().watch();
    return Explanation.of(
        Operations.subject(pool, scope),
        counts(),
        pool.view().serverLimit(),
        pool.view().restingHoldersAdvice(),
        closedByReason(),
        advice(),
        listConnections(),
        scope == null ? pool.statistics().statements.longestFirst() : List.of());
  }

  /** Only a whole pool has advice from its kind of connection. */
  String advice() {
    return "";
  }

  @Override
  public String evict() {
    return Operations.evict(pool, scope);
  }

  @Override
  public String clear() {
    return Operations.clear(pool, scope);
  }

  @Override
  public List<ConnectionInfo> listConnections() {
    return pool.view().connections(scope, false);
  }

  @Override
  public List<ConnectionInfo> listConnectionsWithStacks() {
    return pool.view().connections(scope, true);
  }
}
