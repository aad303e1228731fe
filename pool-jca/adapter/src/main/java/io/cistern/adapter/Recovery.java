package io.cistern.adapter;

import static io.cistern.internal.text.Log.LOG;

import io.cistern.Credentials;
import io.cistern.jdbc.internal.config.JdbcKey;
import io.cistern.jdbc.internal.handle.TransactionLease;
import java.lang.System.Logger.Level;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import javax.transaction.xa.XAException;
import javax.transaction.xa.XAResource;
import javax.transaction.xa.Xid;
import org.jspecify.annotations.Nullable;

/**
 * Finds and finishes prepared branches, over all the keys that the pool knows. It borrows one
 * connection at a time, and holds none between calls.
 *
 * <p>A scan is whole or it fails: a server that does not see a branch takes it as committed, and
 * forgets its decision.
 */
final class Recovery {
  interface Verdict {
    void apply(XAResource resource, Xid xid) throws XAException;
  }

  private final PoolHost<HostedJdbc> host;
  private final @Nullable Credentials login;

  /** Where the last scan saw each branch. Keys that share a database all see it. */
  private volatile Map<BranchId, Set<JdbcKey>> seen = Map.of();

  /** Whether the server that made the last scan will not come back after a failure. */
  private volatile boolean lastChance;

  Recovery(PoolHost<HostedJdbc> host, @Nullable Credentials login) {
    this.host = host;
    this.login = login;
  }

  Xid[] scan() throws XAException {
    lastChance = GlassFishRecovery.wouldForgetDecisions();
    return lastChance ? RecoveryHold.untilReachable(this::scanOnce) : scanOnce();
  }

  void finish(Xid xid, Verdict verdict) throws XAException {
    if (!lastChance) {
      finishOnce(xid, verdict);
      return;
    }
    RecoveryHold.untilReachable(
        () -> {
          finishOnce(xid, verdict);
          return xid;
        });
  }

  private Xid[] scanOnce() throws XAException {
    Map<BranchId, Xid> found = new LinkedHashMap<>();
    Map<BranchId, Set<JdbcKey>> places = new HashMap<>();
    try {
      HostedJdbc hosted = host.pool();
      for (JdbcKey key : keys(hosted)) {
        List<Xid> xids = visit(hosted, key, null, XAResource::forget);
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

  private void finishOnce(Xid xid, Verdict verdict) throws XAException {
    BranchId id = BranchId.of(xid);
    Exception failure = null;
    try {
      HostedJdbc hosted = host.pool();
      for (JdbcKey key : seen.containsKey(id) ? seen.getOrDefault(id, Set.of()) : keys(hosted)) {
        try {
          if (visit(hosted, key, xid, verdict).stream().anyMatch(x -> BranchId.same(x, xid))) {
            return;
          }
        } catch (SQLException | XAException e) {
          // Another key's login may be the one that owns the branch.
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

  private Set<JdbcKey> keys(HostedJdbc hosted) throws Exception {
    Set<JdbcKey> keys = new LinkedHashSet<>();
    if (hosted.pool.isXa()) {
      keys.addAll(hosted.unfinished);
      keys.addAll(hosted.knownKeys(login));
    }
    return keys;
  }

  /** Lists a key's prepared branches, and applies the verdict to the wanted one if it is there. */
  private static List<Xid> visit(
      HostedJdbc hosted, JdbcKey key, @Nullable Xid wanted, Verdict verdict)
      throws SQLException, XAException {
    TransactionLease lease = hosted.pool.leaseForRecovery(key);
    // Taken out first, so that a branch that fails during the visit puts it back for good.
    boolean wasUnfinished = hosted.unfinished.remove(key);
    boolean empty = false;
    try {
      XAResource resource = lease.resourceForRecovery();
      Xid[] prepared = resource.recover(XAResource.TMSTARTRSCAN | XAResource.TMENDRSCAN);
      List<Xid> xids = prepared == null ? List.of() : List.of(prepared);
      empty = xids.isEmpty();
      if (!empty) {
        // H2's resource now believes that its own next branch is prepared.
        lease.retire();
      }
      for (Xid xid : xids) {
        if (wanted != null && BranchId.same(xid, wanted)) {
          applyToListed(verdict, resource, xid);
        }
      }
      return xids;
    } catch (XAException | RuntimeException e) {
      Branch.lose(lease, e);
      throw e;
    } finally {
      lease.release();
      if (wasUnfinished && !empty) {
        hosted.unfinished.add(key);
      }
    }
  }

  private static void applyToListed(Verdict verdict, XAResource resource, Xid xid)
      throws XAException {
    try {
      verdict.apply(resource, xid);
    } catch (XAException e) {
      if (e.errorCode == XAException.XAER_NOTA) {
        // MariaDB and MySQL list a branch, and yet deny knowing it, until its session has ended.
        throw Branch.failure(
            XAException.XAER_RMFAIL, "a prepared branch is still held by its lost session", e);
      }
      // MariaDB ends a branch that only read with this error, whichever the verdict.
      if (!(e.getCause() instanceof SQLException cause && cause.getErrorCode() == 1402)) {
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
