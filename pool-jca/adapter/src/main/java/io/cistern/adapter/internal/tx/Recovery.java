package io.cistern.adapter.internal.tx;

import static io.cistern.internal.text.Log.LOG;

import io.cistern.adapter.internal.vendor.GlassFishRecovery;
import io.cistern.jdbc.internal.config.JdbcKey;
import io.cistern.jdbc.internal.logical.TransactionLease;
import java.lang.System.Logger.Level;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import javax.transaction.xa.XAException;
import javax.transaction.xa.XAResource;
import javax.transaction.xa.Xid;
import org.jspecify.annotations.Nullable;

/**
 * Finds and finishes prepared branches, over all the keys that the pool knows. Recovery borrows one
 * connection at a time, and holds no connection between calls.
 *
 * <p>A scan either covers every key or fails. A server that does not see a branch takes the branch
 * as committed, and forgets its decision.
 */
public final class Recovery {
  interface BranchOperation {
    void apply(XAResource resource, Xid xid) throws XAException;
  }

  private final Callable<TransactionalPool> runningPool;
  private final Callable<Set<JdbcKey>> knownKeys;

  /** The keys on which the last scan saw each branch. Keys that share a database see the same. */
  private volatile Map<BranchId, Set<JdbcKey>> seen = Map.of();

  /** Whether the server that made the last scan will not come back after a failure. */
  private volatile boolean lastChance;

  /**
   * Asks for neither the pool nor its keys until the server recovers.
   *
   * @param runningPool returns the pool, and starts the pool if need be
   * @param knownKeys returns the keys that the pool's settings and resolver name
   */
  public Recovery(Callable<TransactionalPool> runningPool, Callable<Set<JdbcKey>> knownKeys) {
    this.runningPool = runningPool;
    this.knownKeys = knownKeys;
  }

  Xid[] scan() throws XAException {
    lastChance = GlassFishRecovery.wouldForgetDecisions();
    return lastChance ? RecoveryHold.untilReachable(this::scanOnce) : scanOnce();
  }

  void finish(Xid xid, BranchOperation operation) throws XAException {
    if (!lastChance) {
      finishOnce(xid, operation);
      return;
    }
    try {
      RecoveryHold.untilReachable(
          () -> {
            finishOnce(xid, operation);
            return xid;
          });
    } catch (XAException e) {
      // An operator who has ended one hold need not end another for each remaining branch.
      lastChance = e.errorCode != XAException.XAER_RMFAIL;
      throw e;
    }
  }

  private Xid[] scanOnce() throws XAException {
    Map<BranchId, Xid> found = new LinkedHashMap<>();
    Map<BranchId, Set<JdbcKey>> places = new HashMap<>();
    try {
      TransactionalPool transactional = runningPool.call();
      for (JdbcKey key : keys(transactional)) {
        List<Xid> xids = visit(transactional, key, null, XAResource::forget);
        for (Xid xid : xids) {
          found.putIfAbsent(BranchId.of(xid), xid);
          places.computeIfAbsent(BranchId.of(xid), id -> new LinkedHashSet<>()).add(key);
        }
      }
    } catch (Exception e) {
      throw unreachable(e);
    }
    seen = places;
    return found.values().toArray(Xid[]::new);
  }

  private void finishOnce(Xid xid, BranchOperation operation) throws XAException {
    BranchId id = BranchId.of(xid);
    Exception failure = null;
    try {
      TransactionalPool transactional = runningPool.call();
      for (JdbcKey key :
          seen.containsKey(id) ? seen.getOrDefault(id, Set.of()) : keys(transactional)) {
        try {
          if (visit(transactional, key, xid, operation).stream()
              .anyMatch(x -> BranchId.same(x, xid))) {
            return;
          }
        } catch (SQLException | XAException e) {
          // The branch may belong to another key's login.
          failure = e;
        }
      }
    } catch (Exception e) {
      failure = e;
    }
    if (failure == null) {
      throw Branch.failure(XAException.XAER_NOTA, "No known key has such a branch", null);
    }
    throw failure instanceof XAException xa && Branch.isVerdict(xa) ? xa : unreachable(failure);
  }

  private Set<JdbcKey> keys(TransactionalPool transactional) throws Exception {
    Set<JdbcKey> keys = new LinkedHashSet<>();
    if (transactional.pool.isXa()) {
      keys.addAll(transactional.unfinished);
      keys.addAll(knownKeys.call());
    }
    return keys;
  }

  /**
   * Lists a key's prepared branches, and applies the operation to the wanted branch if it is
   * listed.
   */
  private static List<Xid> visit(
      TransactionalPool transactional, JdbcKey key, @Nullable Xid wanted, BranchOperation operation)
      throws SQLException, XAException {
    TransactionLease lease = transactional.pool.leaseForRecovery(key);
    // The key is removed first, so that a branch that fails meanwhile adds the key back for good.
    boolean wasUnfinished = transactional.unfinished.remove(key);
    boolean empty = false;
    try {
      XAResource resource = lease.resourceForRecovery();
      Xid[] prepared = resource.recover(XAResource.TMSTARTRSCAN | XAResource.TMENDRSCAN);
      List<Xid> xids = prepared == null ? List.of() : List.of(prepared);
      empty = xids.isEmpty();
      if (!empty) {
        // A driver's resource may now believe that its own next branch is prepared.
        lease.retire();
      }
      for (Xid xid : xids) {
        if (wanted != null && BranchId.same(xid, wanted)) {
          applyToListed(operation, lease, resource, xid);
        }
      }
      return xids;
    } catch (XAException | RuntimeException e) {
      Branch.lose(lease, e);
      throw e;
    } finally {
      lease.release();
      if (wasUnfinished && !empty) {
        transactional.unfinished.add(key);
      }
    }
  }

  private static void applyToListed(
      BranchOperation operation, TransactionLease lease, XAResource resource, Xid xid)
      throws XAException {
    try {
      operation.apply(resource, xid);
    } catch (XAException e) {
      if (e.errorCode == XAException.XAER_NOTA) {
        // A database may list a branch and yet deny knowing it, until its session has ended.
        throw Branch.failure(
            XAException.XAER_RMFAIL, "a prepared branch is still held by its lost session", e);
      }
      if (!lease.meansBranchOnlyRead(e)) {
        throw e;
      }
    }
  }

  private static XAException unreachable(Exception cause) {
    String message = "Transaction recovery could not reach a database: " + cause.getMessage();
    LOG.log(Level.WARNING, message);
    return Branch.failure(XAException.XAER_RMFAIL, message, cause);
  }
}
