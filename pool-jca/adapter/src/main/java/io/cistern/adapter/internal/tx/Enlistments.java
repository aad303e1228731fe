package io.cistern.adapter.internal.tx;

import static io.cistern.internal.text.Log.LOG;

import io.cistern.adapter.internal.vendor.WildFly;
import io.cistern.internal.text.Texts;
import io.cistern.jdbc.internal.config.JdbcKey;
import io.cistern.jdbc.internal.logical.JtaTransactions;
import io.cistern.jdbc.internal.logical.TransactionLease;
import jakarta.resource.ResourceException;
import jakarta.transaction.Status;
import jakarta.transaction.Synchronization;
import jakarta.transaction.TransactionSynchronizationRegistry;
import java.lang.System.Logger.Level;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * One pool's part in one transaction: a connection for each key that the transaction has borrowed
 * from. The transaction's registry holds this object, and the transaction's thread uses it.
 *
 * <p>A connection is enlisted at its first work. Only {@link #afterCompletion} may come from
 * another thread, at a timeout. The thread that claims a connection first must return that
 * connection to the pool.
 */
public final class Enlistments implements Synchronization {
  /**
   * The registry's key for a reference to the name of the transaction's one-phase pool. The
   * reference is emptied if that pool cannot enlist. The key and the value have the JDK's types, so
   * that all copies of Cistern share them.
   */
  private static final String ONE_PHASE = "io.cistern.onePhasePool";

  private final TransactionalPool transactional;
  private final TransactionSynchronizationRegistry transactions;
  private int branches;

  // These two fields change under the monitor.
  private final List<Member> members = new ArrayList<>(1);
  private boolean completed;

  private Enlistments(TransactionalPool transactional) {
    this.transactional = transactional;
    transactions = transactional.transactions;
  }

  /** Returns the pool's enlistments in the current transaction. */
  public static Enlistments of(TransactionalPool transactional) throws SQLException {
    requireActive(transactional);
    Enlistments current = (Enlistments) transactional.transactions.getResource(transactional);
    if (current == null) {
      current = new Enlistments(transactional);
      transactional.transactions.registerInterposedSynchronization(current);
      transactional.transactions.putResource(transactional, current);
    }
    return current;
  }

  private static void requireActive(TransactionalPool transactional) throws SQLException {
    if (transactional.transactions.getTransactionStatus() != Status.STATUS_ACTIVE) {
      throw transactional.refusal(TransactionStatus.NOT_ACTIVE);
    }
  }

  /** Returns a key's connection in the current transaction, or null. */
  static @Nullable TransactionLease find(TransactionalPool transactional, JdbcKey key) {
    Enlistments current = (Enlistments) transactional.transactions.getResource(transactional);
    for (Member member : current == null ? List.<Member>of() : current.members) {
      if (member.key.equals(key)) {
        return member.lease;
      }
    }
    return null;
  }

  /**
   * Gives the transaction its connection for a key.
   *
   * @param allocated the resource that the server has already allocated for this call, if any
   */
  TransactionLease join(
      JdbcKey key,
      JtaTransactions.LeaseSupplier supplier,
      Enlister enlister,
      @Nullable PoolXaResource allocated)
      throws SQLException {
    requireRoomForBranch();
    // The borrow comes first, so that a waiting thread occupies no managed connection.
    TransactionLease lease = supplier.get();
    Member member = new Member(key, lease, enlister);
    try {
      lease.join(member);
    } catch (SQLException | RuntimeException e) {
      lease.revoke();
      throw e;
    }
    if (allocated != null || !transactional.mayEnlistLate()) {
      member.enlist(allocated, false);
      transactional.sawEnlistment();
    }
    if (!admit(member)) {
      member.returnIfUnused(Status.STATUS_ROLLEDBACK);
      throw transactional.refusal(TransactionStatus.NOT_ACTIVE);
    }
    lease.enlisted(transactions.getTransactionKey());
    if (!transactional.pool.isXa()) {
      member.onePhase = new AtomicReference<>(transactional.pool.name());
      transactions.putResource(ONE_PHASE, member.onePhase);
    }
    return lease;
  }

  private synchronized boolean admit(Member member) {
    return !completed && members.add(member);
  }

  /** A connection that could not enlist has done no work, so the transaction may try another. */
  private synchronized void dismiss(Member member) {
    if (!completed && members.remove(member) && member.onePhase != null) {
      member.onePhase.set(null);
    }
  }

  /** The branch would refuse to commit too, but some servers report that as an unknown outcome. */
  @Override
  public void beforeCompletion() {
    for (Member member : members) {
      SQLException lost = member.lostWork();
      if (lost != null) {
        String message =
            Texts.nameOf(transactional.pool.name())
                + " rolls a transaction back, because a statement in it had failed or its connection was lost";
        LOG.log(Level.WARNING, message);
        transactions.setRollbackOnly();
        // Servers make what a synchronization throws the cause of their RollbackException.
        throw new IllegalStateException(message, lost);
      }
    }
  }

  @Override
  public void afterCompletion(int status) {
    synchronized (this) {
      completed = true;
    }
    for (Member member : members) {
      member.returnIfUnused(status);
    }
  }

  public void requireRoomForPool() throws SQLException {
    if (members.isEmpty()) {
      requireRoomForBranch();
    }
  }

  private void requireRoomForBranch() throws SQLException {
    Object mark = transactional.pool.isXa() ? null : transactions.getResource(ONE_PHASE);
    Object other = mark instanceof AtomicReference<?> reference ? reference.get() : null;
    if (other != null) {
      throw transactional.refusal(
          "this transaction already has a connection of pool \""
              + other
              + "\", and neither can prepare, so they could not commit as one. "
              + transactional.howToPrepare());
    }
  }

  private Branch vacantBranch(Enlister enlister, @Nullable PoolXaResource allocated)
      throws SQLException, ResourceException {
    Branch branch = allocated == null ? null : allocated.branch();
    if (branch == null || !branch.isVacantForThisThread()) {
      branch = enlister.allocate(branches).branch();
    }
    if (branch != null && branch.isVacantForThisThread()) {
      return branch;
    }
    requireActive(transactional);
    if (branch == null) {
      throw transactional.refusal(
          "the server did not enlist the connection in the transaction. Set the factory's transaction support to XATransaction"
              + " (transactionSupport in @ConnectionFactoryDefinition), or set jta=false to keep the pool out of transactions");
    }
    return enlistDirectly(enlister);
  }

  /** WildFly gives a transaction one managed connection for each factory, whatever is allocated. */
  private Branch enlistDirectly(Enlister enlister) throws SQLException, ResourceException {
    PoolXaResource resource = enlister.newResource();
    WildFly.enlistDirectly(resource);
    Branch branch = resource.branch();
    if (branch == null) {
      throw transactional.refusal("the server would not enlist a further connection");
    }
    return branch;
  }

  /** A key's connection. */
  private final class Member implements TransactionLease.Enlistment {
    final JdbcKey key;
    @Nullable AtomicReference<@Nullable String> onePhase;
    private final TransactionLease lease;
    private final Enlister enlister;
    private final Thread borrower = Thread.currentThread();
    private final AtomicBoolean claimed = new AtomicBoolean();
    private @Nullable Branch branch;

    Member(JdbcKey key, TransactionLease lease, Enlister enlister) {
      this.key = key;
      this.lease = lease;
      this.enlister = enlister;
    }

    @Nullable SQLException lostWork() {
      try {
        return lease.lostWork();
      } catch (SQLException connectionLost) {
        return connectionLost;
      }
    }

    @Override
    public void beforeWork(boolean mayEnlist) throws SQLException {
      if (branch != null) {
        branch.usedByThisThread();
      } else if (mayEnlist) {
        enlist(null, true);
      }
    }

    /** Gives the connection to a branch, or else back to the pool. */
    void enlist(@Nullable PoolXaResource allocated, boolean forWork) throws SQLException {
      if (!claimed.compareAndSet(false, true)) {
        throw transactional.refusal(TransactionStatus.NOT_ACTIVE);
      }
      try {
        Branch vacant = vacantBranch(enlister, allocated);
        vacant.attach(transactional, key, lease, forWork);
        branch = vacant;
        branches++;
      } catch (ResourceException | IllegalStateException e) {
        throw TransactionalPool.unavailable(transactional.pool, e);
      } finally {
        if (branch == null) {
          dismiss(this);
          lease.release();
        }
      }
    }

    void returnIfUnused(int outcome) {
      if (claimed.get() || !claimed.compareAndSet(false, true)) {
        return;
      }
      if (outcome == Status.STATUS_COMMITTED || borrower == Thread.currentThread()) {
        lease.release();
      } else {
        // A timeout, and the application may be reading the connection's metadata.
        lease.revoke();
      }
    }
  }
}
