package io.cistern.jdbc.internal.dialect;

import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.WeakHashMap;
import javax.transaction.xa.XAException;
import javax.transaction.xa.XAResource;
import javax.transaction.xa.Xid;
import org.jspecify.annotations.Nullable;

/**
 * The driver's resource, for a database in which one transaction's branches share their work. The
 * pool ends each branch only when it is told to complete it, but such a database wants all of them
 * ended before any is prepared. This resource therefore ends its siblings first.
 *
 * <ul>
 *   <li>A resource is listed from its start to its end. The list is weak, since a connection may be
 *       aborted in between.
 *   <li>The driver is told of a branch's end once, under that resource's monitor. No thread holds
 *       two of these monitors.
 *   <li>If a sibling's end fails, the sibling's own call of {@code end} throws that failure.
 * </ul>
 */
final class CoupledBranches implements XAResource {
  /** Those of all pools, since two pools may reach one database. Guarded by itself. */
  private static final Set<CoupledBranches> STARTED =
      Collections.newSetFromMap(new WeakHashMap<>());

  private final XAResource driver;
  private volatile @Nullable Xid started;
  private @Nullable XAException failedEnd;

  CoupledBranches(XAResource driver) {
    this.driver = driver;
  }

  @Override
  public synchronized void start(Xid xid, int flags) throws XAException {
    driver.start(xid, flags);
    started = xid;
    failedEnd = null;
    synchronized (STARTED) {
      STARTED.add(this);
    }
  }

  @Override
  public synchronized void end(Xid xid, int flags) throws XAException {
    endIfOf(xid, flags);
    if (failedEnd != null) {
      throw failedEnd;
    }
  }

  private synchronized void endIfOf(Xid transaction, int flags) {
    Xid branch = started;
    if (branch == null || !isOf(transaction)) {
      return;
    }
    started = null;
    synchronized (STARTED) {
      STARTED.remove(this);
    }
    try {
      driver.end(branch, flags);
    } catch (XAException e) {
      failedEnd = e;
    }
  }

  private boolean isOf(Xid transaction) {
    Xid branch = started;
    return branch != null
        && branch.getFormatId() == transaction.getFormatId()
        && Arrays.equals(branch.getGlobalTransactionId(), transaction.getGlobalTransactionId());
  }

  private static void endSiblings(Xid xid) {
    List<CoupledBranches> siblings;
    synchronized (STARTED) {
      siblings = STARTED.stream().filter(resource -> resource.isOf(xid)).toList();
    }
    siblings.forEach(sibling -> sibling.endIfOf(xid, TMSUCCESS));
  }

  @Override
  public int prepare(Xid xid) throws XAException {
    endSiblings(xid);
    return driver.prepare(xid);
  }

  @Override
  public void commit(Xid xid, boolean onePhase) throws XAException {
    driver.commit(xid, onePhase);
  }

  /** A sibling is left alone, since after a timeout its thread may still be running statements. */
  @Override
  public void rollback(Xid xid) throws XAException {
    driver.rollback(xid);
  }

  @Override
  public void forget(Xid xid) throws XAException {
    driver.forget(xid);
  }

  @Override
  public Xid[] recover(int flags) throws XAException {
    return driver.recover(flags);
  }

  @Override
  public boolean isSameRM(XAResource other) {
    return other == this;
  }

  @Override
  public int getTransactionTimeout() throws XAException {
    return driver.getTransactionTimeout();
  }

  @Override
  public boolean setTransactionTimeout(int seconds) throws XAException {
    return driver.setTransactionTimeout(seconds);
  }
}
