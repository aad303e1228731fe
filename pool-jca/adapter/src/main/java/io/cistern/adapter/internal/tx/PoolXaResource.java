package io.cistern.adapter.internal.tx;

import static java.util.Objects.requireNonNull;

import jakarta.resource.ResourceException;
import jakarta.resource.spi.LocalTransaction;
import jakarta.resource.spi.LocalTransactionException;
import javax.transaction.xa.XAException;
import javax.transaction.xa.XAResource;
import javax.transaction.xa.Xid;
import org.jspecify.annotations.Nullable;

/**
 * A managed connection as the transaction manager sees it. {@code start} makes an empty {@link
 * Branch}, which gets its physical connection afterwards. Ending, suspending and joining do
 * nothing, since servers make those calls whenever their handle closes. The driver's branch ends
 * only at prepare, commit or rollback. {@link Recovery} finishes any branch other than the current
 * branch.
 */
public final class PoolXaResource implements XAResource {
  private final Recovery recovery;
  private volatile @Nullable Branch current;

  public PoolXaResource(Recovery recovery) {
    this.recovery = recovery;
  }

  /** Returns the branch that has been started and has not yet ended. */
  @Nullable Branch branch() {
    Branch branch = current;
    return branch == null || branch.isOver() ? null : branch;
  }

  /** Whether the last transaction ended badly, for which a server may discard the connection. */
  public boolean hasFailed() {
    Branch branch = current;
    return branch != null && branch.hasFailed();
  }

  /** The server is done with the managed connection, whatever became of its transaction. */
  public void abandon() {
    Branch branch = current;
    if (branch != null) {
      branch.abandon();
    }
  }

  @Override
  public void start(Xid xid, int flags) throws XAException {
    if ((flags & (TMJOIN | TMRESUME)) == 0) {
      begin(xid);
    } else if (find(xid) == null) {
      throw Branch.failure(XAException.XAER_NOTA, "There is no such branch to join", null);
    }
  }

  private void begin(@Nullable Xid xid) throws XAException {
    if (branch() != null) {
      throw Branch.failure(
          XAException.XAER_PROTO, "The connection is in another transaction", null);
    }
    current = new Branch(xid);
  }

  @Override
  public void end(Xid xid, int flags) {}

  @Override
  public int prepare(Xid xid) throws XAException {
    return require(xid).prepare();
  }

  @Override
  public void commit(Xid xid, boolean onePhase) throws XAException {
    if (onePhase) {
      require(xid).commitInOnePhase();
      return;
    }
    Branch branch = find(xid);
    if (branch == null || !branch.commitPrepared()) {
      recovery.finish(xid, (resource, found) -> resource.commit(found, false));
    }
  }

  @Override
  public void rollback(Xid xid) throws XAException {
    Branch branch = find(xid);
    if (branch == null || !branch.rollback()) {
      recovery.finish(xid, XAResource::rollback);
    }
  }

  @Override
  public void forget(Xid xid) throws XAException {
    Branch branch = find(xid);
    // The database has no record of a mixed outcome that only the pool has seen.
    if (branch == null || !branch.isPartlyCommitted()) {
      recovery.finish(xid, XAResource::forget);
    }
  }

  @Override
  public Xid[] recover(int flags) throws XAException {
    return (flags & TMSTARTRSCAN) == 0 ? new Xid[0] : recovery.scan();
  }

  /** No two resources share a branch, since each has a connection of its own. */
  @Override
  public boolean isSameRM(XAResource other) {
    return other == this;
  }

  @Override
  public int getTransactionTimeout() {
    return 0;
  }

  @Override
  public boolean setTransactionTimeout(int seconds) {
    return false;
  }

  private @Nullable Branch find(Xid xid) {
    Branch branch = current;
    return branch != null && branch.is(xid) ? branch : null;
  }

  private Branch require(Xid xid) throws XAException {
    Branch branch = find(xid);
    if (branch == null) {
      throw Branch.failure(XAException.XAER_NOTA, "There is no such branch", null);
    }
    return branch;
  }

  public LocalTransaction asLocalTransaction() {
    return new Local();
  }

  private interface Step {
    void run() throws XAException;
  }

  /** Drives the same branch for a server that knows that the pool cannot prepare. */
  private final class Local implements LocalTransaction {
    @Override
    public void begin() throws ResourceException {
      perform(() -> PoolXaResource.this.begin(null));
    }

    @Override
    public void commit() throws ResourceException {
      perform(() -> requireNonNull(current).commitInOnePhase());
    }

    @Override
    public void rollback() throws ResourceException {
      perform(() -> requireNonNull(current).rollback());
    }

    private void perform(Step step) throws ResourceException {
      try {
        step.run();
      } catch (XAException e) {
        throw new LocalTransactionException(e.getMessage(), e);
      }
    }
  }
}
