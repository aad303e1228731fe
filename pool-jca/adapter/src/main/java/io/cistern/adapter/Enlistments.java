package io.cistern.adapter;

import static io.cistern.internal.text.Log.LOG;

import io.cistern.internal.text.Texts;
import io.cistern.jdbc.internal.config.JdbcKey;
import io.cistern.jdbc.internal.handle.TransactionLease;
import io.cistern.jdbc.internal.handle.WorkGuard;
import jakarta.resource.ResourceException;
import jakarta.transaction.RollbackException;
import jakarta.transaction.Status;
import jakarta.transaction.Synchronization;
import jakarta.transaction.SystemException;
import jakarta.transaction.TransactionManager;
import jakarta.transaction.TransactionSynchronizationRegistry;
import java.lang.System.Logger.Level;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import javax.naming.InitialContext;
import javax.naming.NamingException;
import org.jspecify.annotations.Nullable;

/**
 * One pool's part in one transaction: a connection for each key that it has borrowed from. It lives
 * in the transaction's registry, and is used by the thread that runs the transaction.
 *
 * <p>A connection is enlisted at its first work. Only {@link #afterCompletion} may come from
 * another thread, at a timeout; whichever of the two claims a connection first sees to its return.
 */
final class Enlistments implements Synchronization {
  /**
   * Leads to the name of the transaction's one-phase pool, in a reference that is emptied if it
   * cannot enlist. Of the JDK's types, so that all copies of Cistern agree on it.
   */
  private static final String ONE_PHASE = "io.cistern.onePhasePool";

  private final HostedJdbc hosted;
  private final TransactionSynchronizationRegistry transactions;
  private int branches;

  // Changed under the monitor.
  private final List<Member> members = new ArrayList<>(1);
  private boolean completed;

  private Enlistments(HostedJdbc hosted) {
    this.hosted = hosted;
    transactions = hosted.transactions;
  }

  /** Returns those of the current transaction. */
  static Enlistments of(HostedJdbc hosted) throws SQLException {
    requireActive(hosted);
    Enlistments current = (Enlistments) hosted.transactions.getResource(hosted);
    if (current == null) {
      current = new Enlistments(hosted);
      hosted.transactions.registerInterposedSynchronization(current);
      hosted.transactions.putResource(hosted, current);
    }
    return current;
  }

  private static void requireActive(HostedJdbc hosted) throws SQLException {
    if (hosted.transactions.getTransactionStatus() != Status.STATUS_ACTIVE) {
      throw hosted.refusal(TransactionStatus.NOT_ACTIVE);
    }
  }

  /**
   * Returns a new handle on the key's connection, borrowing one if need be.
   *
   * @param asked what the server has already allocated for this call, if anything
   */
  Connection connect(JdbcKey key, ServerLink<HostedJdbc> link, @Nullable ServerHandle asked)
      throws SQLException {
    for (Member member : members) {
      if (member.key.equals(key)) {
        return member.newHandle();
      }
    }
    requireRoomForBranch();
    // The connection first, so that a thread that waits for one occupies nothing of the server's.
    TransactionLease lease = hosted.pool.lease(key);
    Member member = new Member(key, lease, link);
    if (asked == null && hosted.mayEnlistLate()) {
      lease.deferBeginning();
    } else {
      member.enlist(asked);
      hosted.sawEnlistment();
    }
    if (!admit(member)) {
      member.returnIfUnused(Status.STATUS_ROLLEDBACK);
      throw hosted.refusal(TransactionStatus.NOT_ACTIVE);
    }
    lease.enlisted(transactions.getTransactionKey());
    if (!hosted.pool.isXa()) {
      member.onePhase = new AtomicReference<>(hosted.pool.name());
      transactions.putResource(ONE_PHASE, member.onePhase);
    }
    return member.newHandle();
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
      if (!member.canCommit()) {
        LOG.log(
            Level.WARNING,
            Texts.nameOf(hosted.pool.name())
                + " rolls a transaction back, because a statement in it had failed or its connection was lost");
        transactions.setRollbackOnly();
        return;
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

  void requireRoomForPool() throws SQLException {
    if (members.isEmpty()) {
      requireRoomForBranch();
    }
  }

  private void requireRoomForBranch() throws SQLException {
    Object mark = hosted.pool.isXa() ? null : transactions.getResource(ONE_PHASE);
    Object other = mark instanceof AtomicReference<?> reference ? reference.get() : null;
    if (other != null) {
      throw hosted.refusal(
          "this transaction already has a connection of pool \""
              + other
              + "\", and neither can prepare, so they could not commit as one. "
              + Branch.HOW_TO_XA);
    }
  }

  private Branch vacantBranch(ServerLink<HostedJdbc> link, @Nullable ServerHandle asked)
      throws SQLException, ResourceException {
    Branch branch = asked == null ? null : asked.participant().branch();
    if (branch == null || !branch.isVacantForThisThread()) {
      branch = link.ask(branches).participant().branch();
    }
    if (branch != null && branch.isVacantForThisThread()) {
      return branch;
    }
    requireActive(hosted);
    if (branch == null) {
      throw hosted.refusal(
          "the server did not enlist the connection in the transaction. Set the factory's transaction support to XATransaction"
              + " (transactionSupport in @ConnectionFactoryDefinition), or set jta=false to keep the pool out of transactions");
    }
    return enlistDirectly(link);
  }

  /** WildFly gives a transaction one managed connection for each factory, whatever is asked. */
  @SuppressWarnings("BanJNDI") // A constant name.
  private Branch enlistDirectly(ServerLink<HostedJdbc> link)
      throws SQLException, ResourceException {
    Participant participant = new Participant(new Recovery(link.host(), null));
    try {
      TransactionManager manager = InitialContext.doLookup("java:/TransactionManager");
      manager.getTransaction().enlistResource(participant);
    } catch (NamingException | RollbackException | SystemException e) {
      throw new ResourceException("the server would not enlist a further connection: " + e, e);
    }
    Branch branch = participant.branch();
    if (branch == null) {
      throw hosted.refusal("the server would not enlist a further connection");
    }
    return branch;
  }

  /** A key's connection. Its handles work only while their own transaction is the current one. */
  private final class Member implements WorkGuard {
    final JdbcKey key;
    @Nullable AtomicReference<@Nullable String> onePhase;
    private final TransactionLease lease;
    private final ServerLink<HostedJdbc> link;
    private final Thread borrower = Thread.currentThread();
    private final AtomicBoolean claimed = new AtomicBoolean();
    private @Nullable Branch branch;

    Member(JdbcKey key, TransactionLease lease, ServerLink<HostedJdbc> link) {
      this.key = key;
      this.lease = lease;
      this.link = link;
    }

    boolean canCommit() {
      try {
        return !lease.hasFailedTransaction();
      } catch (SQLException lost) {
        return false;
      }
    }

    Connection newHandle() throws SQLException {
      if (branch != null) {
        branch.usedByThisThread();
      }
      return lease.newHandle(this);
    }

    @Override
    public void check() throws SQLException {
      int status = transactions.getTransactionStatus();
      if (status != Status.STATUS_ACTIVE && status != Status.STATUS_NO_TRANSACTION) {
        requireActive(hosted);
      }
      if (status == Status.STATUS_NO_TRANSACTION
          || transactions.getResource(hosted) != Enlistments.this) {
        throw hosted.refusal(
            "this connection belongs to a transaction that is not the current one. Call getConnection() again here");
      }
      if (branch != null) {
        branch.usedByThisThread();
      } else {
        enlist(null);
      }
    }

    /** Gives the connection to a branch, or else back to the pool. */
    void enlist(@Nullable ServerHandle asked) throws SQLException {
      if (!claimed.compareAndSet(false, true)) {
        throw hosted.refusal(TransactionStatus.NOT_ACTIVE);
      }
      try {
        Branch vacant = vacantBranch(link, asked);
        vacant.attach(hosted, key, lease);
        branch = vacant;
        branches++;
      } catch (ResourceException | IllegalStateException e) {
        throw HostedJdbc.unavailable(hosted.pool, e);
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
