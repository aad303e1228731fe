package io.cistern.jdbc.internal.logical;

import static io.cistern.internal.text.Log.LOG;
import static java.util.Objects.requireNonNull;

import java.lang.System.Logger.Level;
import java.sql.SQLException;
import java.sql.SQLNonTransientConnectionException;
import java.util.concurrent.atomic.AtomicReferenceFieldUpdater;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * Lets one thread at a time use a logical handle, and any thread close it.
 *
 * <ul>
 *   <li>The lock guards every field of the handle and of its statements, and is held for the whole
 *       of each call. Other threads, which end a transaction or take a connection for a waiter,
 *       only ever try the lock.
 *   <li>A close never waits for the lock. Whoever holds it finishes the close on the way out.
 *   <li>A handle gets its lock at its first call, so that a borrow and a close need none.
 * </ul>
 */
public abstract class HandleLock implements AutoCloseable {
  private static final AtomicReferenceFieldUpdater<HandleLock, @Nullable ReentrantLock> LOCK =
      AtomicReferenceFieldUpdater.newUpdater(HandleLock.class, ReentrantLock.class, "lock");

  /** Stands in for the lock of a handle that has been closed before any call. */
  private static final ReentrantLock NEVER_USED = new ReentrantLock();

  /** The binding of the last call, if the handle still has it. */
  @Nullable Binding binding;

  private volatile @Nullable ReentrantLock lock;
  private volatile boolean closed;

  HandleLock() {}

  /**
   * Closes the statements and leaves all bindings. The lock is held, and the call may come twice.
   */
  abstract void finishClose() throws SQLException;

  /** Is called with the lock held, as the outermost call ends. */
  abstract void afterCall();

  private ReentrantLock theLock() {
    ReentrantLock known = lock;
    if (known == null) {
      LOCK.compareAndSet(this, null, new ReentrantLock());
      known = requireNonNull(lock);
    }
    return known;
  }

  /** Begins a call. {@link #exit} must follow unless this throws. */
  final void enter() throws SQLException {
    requireOpen();
    ReentrantLock mine = theLock();
    mine.lock();
    if (isClosedByCaller()) {
      unlock(mine);
      requireOpen();
    }
  }

  /** The same, but returns false if the handle is closed or another thread is in a call. */
  final boolean tryEnter() {
    ReentrantLock mine = theLock();
    if (!mine.tryLock()) {
      return false;
    }
    if (isClosedByCaller()) {
      unlock(mine);
      return false;
    }
    return true;
  }

  final void exit() {
    ReentrantLock mine = theLock();
    try {
      if (mine.getHoldCount() == 1 && !closed) {
        afterCall();
      }
    } finally {
      unlock(mine);
    }
  }

  /** Ends a look by the pool, which is no call of the application's. */
  final void exitQuietly() {
    unlock(theLock());
  }

  private void unlock(ReentrantLock mine) {
    mine.unlock();
    if (closed && mine != NEVER_USED && !mine.isHeldByCurrentThread() && mine.tryLock()) {
      try {
        finishClose();
      } catch (SQLException e) {
        LOG.log(Level.DEBUG, "A handle that was closed during a call could not close a statement");
      } finally {
        mine.unlock();
      }
    }
  }

  @Override
  public final void close() throws SQLException {
    Binding first = binding;
    if (lock == null && LOCK.compareAndSet(this, null, NEVER_USED)) {
      requireNonNull(first).close();
      return;
    }
    ReentrantLock mine = theLock();
    if (mine == NEVER_USED) {
      return;
    }
    closed = true;
    if (mine.tryLock()) {
      try {
        finishClose();
      } finally {
        mine.unlock();
      }
    } else if (first != null && first.session.isRunning && first.isOnlyFor(this)) {
      first.close(); // That aborts the connection, and so ends the other thread's statement.
    }
  }

  final boolean isClosedByCaller() {
    return closed || lock == NEVER_USED;
  }

  final void requireOpen() throws SQLException {
    if (isClosedByCaller()) {
      throw new SQLNonTransientConnectionException("The connection has been closed", "08003");
    }
  }
}
