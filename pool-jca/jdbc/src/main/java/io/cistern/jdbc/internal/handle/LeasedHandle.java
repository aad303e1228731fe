package io.cistern.jdbc.internal.handle;

import static java.util.Objects.requireNonNull;

import io.cistern.codegen.Forwarding;
import io.cistern.internal.engine.Slot;
import io.cistern.internal.stats.CloseReason;
import io.cistern.jdbc.internal.session.Change;
import io.cistern.jdbc.internal.session.LostConnection;
import io.cistern.jdbc.internal.session.Session;
import io.cistern.jdbc.internal.session.SessionCleaner;
import io.cistern.jdbc.internal.session.SessionFailures;
import io.cistern.jdbc.internal.session.SqlAction;
import io.cistern.jdbc.internal.sql.Effect;
import java.lang.invoke.VarHandle;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLNonTransientConnectionException;
import java.sql.Wrapper;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A connection handle's part in its lease. Once the lease has ended, by a close or by the pool, the
 * handle and everything that came from it refuse work, and closing it again does nothing.
 *
 * <p>Any thread may close a handle while another is in a call. The connection is then aborted:
 *
 * <ul>
 *   <li>A call is counted first, and then looks whether the handle is open. A close ends the lease
 *       first, and then looks at the counts. With a fence on both sides, one of the two sees the
 *       other.
 *   <li>The borrowing thread's calls on a statement skip their fence as long as no other thread has
 *       made a call. In exchange, another thread that closes the handle then aborts the connection
 *       if a statement is open.
 *   <li>The borrowing thread's plain return has no fence, and may miss another thread's first call.
 *       That call has set {@code usedByOtherThread}, which the next borrower looks at after its
 *       CAS.
 * </ul>
 */
public abstract class LeasedHandle extends ResourceOwner implements AutoCloseable {
  /** What a dependent of the handle does on a stack overflow, when it can call nothing. */
  static final String MARK_LEASE = "connection.slot.failedLease = connection.lease";

  static final String MARK_CLOSED = "connection.closed = true";

  final Session session;
  final Slot<Session> slot;
  final long lease;

  boolean closed;

  private final Thread borrower = Thread.currentThread();

  /** The calls that the borrowing thread has under way. Only that thread writes it. */
  private short ownCalls;

  LeasedHandle(Slot<Session> slot, long lease) {
    this.slot = slot;
    this.lease = lease;

    session = slot.connection();
  }

  @Override
  public final void close() throws SQLException {
    if (closed) {
      return;
    }
    try {
      if (borrower == Thread.currentThread()) {
        closed = true;
        if (ownCalls != 0 || !isEmpty() || !SessionCleaner.giveBackIfClean(session, slot, lease)) {
          giveBack();
        }
      } else {
        giveBack();
      }
    } catch (VirtualMachineError e) {
      slot.failedLease = lease;
      throw e;
    }
  }

  private void giveBack() {
    if (slot.beginReset(lease)) {
      boolean borrowerIsClosing = closed && borrower != Thread.currentThread();
      closed = true;
      List<Resource> leftOpen = takeAll();
      SessionCleaner.giveBack(slot, lease, leftOpen, borrowerIsClosing || mayBeInUse(leftOpen));
    }
    closed = true;
  }

  /**
   * Whether a call of the borrowing thread's may be under way, after the handle has been closed.
   */
  private boolean mayBeInUse(List<Resource> leftOpen) {
    return ownCalls != 0
        || (!leftOpen.isEmpty()
            && borrower != Thread.currentThread()
            && !session.usedByOtherThread);
  }

  /**
   * Counts a call on the connection, which must then look whether the handle is open. {@link #exit}
   * must follow unless this throws.
   */
  final void enter() throws SQLException {
    enterStatement();
    VarHandle.fullFence();
  }

  /** The same for a call on a statement. */
  final void enterStatement() throws SQLException {
    if (!tryEnter()) {
      throw closedException();
    }
  }

  /** The same, but returns false where that would throw. */
  final boolean tryEnter() {
    if (borrower != Thread.currentThread()) {
      return tryEnterOnOtherThread();
    }
    ownCalls++;
    if (session.usedByOtherThread) {
      VarHandle.fullFence();
    }
    return true;
  }

  /**
   * The same for a call that only reads a result or makes a statement, and so changes no session.
   * The borrowing thread's calls of this kind are not counted. {@link #exitReading} must follow.
   */
  final void enterReading() throws SQLException {
    if (!tryEnterReading()) {
      throw closedException();
    }
  }

  final boolean tryEnterReading() {
    return borrower == Thread.currentThread() || tryEnterOnOtherThread();
  }

  final void exitReading() {
    if (borrower != Thread.currentThread()) {
      session.otherThreadsCalls.decrementAndGet();
    }
  }

  private boolean tryEnterOnOtherThread() {
    // A handle that was closed long ago must not make the present borrower's return look unsafe.
    if (!isOpen()) {
      return false;
    }
    session.otherThreadsCalls.incrementAndGet();
    noteThread();
    return true;
  }

  /** Notes that this thread is about to use the lease, if it is not the thread that borrowed. */
  final void noteThread() {
    if (borrower != Thread.currentThread() && !session.usedByOtherThread && isOpen()) {
      session.usedByOtherThread = true;
      VarHandle.fullFence();
    }
  }

  final void exit() {
    if (borrower == Thread.currentThread()) {
      ownCalls--;
    } else {
      session.otherThreadsCalls.decrementAndGet();
    }
  }

  /** Whether a call other than the caller's own is under way. */
  final boolean hasOtherCalls() {
    return ownCalls + session.otherThreadsCalls.get() > 1;
  }

  @Forwarding.To(enter = "enter")
  final Connection open() throws SQLException {
    requireOpen();
    session.note(Change.USED);
    session.control.awaitEnd();
    return session.raw;
  }

  @Forwarding.Failure
  final SQLException failed(SQLException failure) {
    if (failure.getCause() instanceof VirtualMachineError) {
      // Some drivers wrap whatever they catch.
      slot.failedLease = lease;
      closed = true;
    } else if (isOpen()) {
      SessionFailures.report(slot, failure);
    }
    return LostConnection.ofFailedCall(session, failure);
  }

  /**
   * A driver that stopped in the middle of an exchange may have left its answer on the wire. After
   * an error of the JVM's, even this borrower must not read that answer: the handle is closed, and
   * the housekeeper aborts the connection.
   */
  @Forwarding.Crash(onVirtualMachineError = {"slot.failedLease = lease", "closed = true"})
  final void crashed() {
    if (isOpen()) {
      slot.retire(CloseReason.UNCLEAN);
    }
  }

  /** Whether the connection is a part of a JTA transaction. */
  final boolean isInJta() {
    return session.control.isInJta();
  }

  final boolean isOpen() {
    return slot.isHeld(lease) && !closed;
  }

  final void requireOpen() throws SQLException {
    if (!isOpen()) {
      throw closedException();
    }
  }

  private SQLException closedException() {
    String lostBecause = session.physical.origin().lostBecause();
    if (lostBecause != null && !closed) {
      return LostConnection.ofRefusedCall(session, lostBecause);
    }
    String why =
        slot.failedLease == lease
            ? " by the pool, because a stack overflow or a lack of memory has interrupted the driver"
            : closed
                ? ""
                : " by the pool: it was aborted, reclaimed as abandoned, closed by an operator, or the pool has shut down";
    return new SQLNonTransientConnectionException("The connection has been closed" + why, "08003");
  }

  /** Is called before work that may begin a transaction. */
  final Connection working() throws SQLException {
    return using(true);
  }

  /** Is called before a call that begins no transaction, and yet depends on the session's modes. */
  final Connection preparing() throws SQLException {
    return using(false);
  }

  private Connection using(boolean isWork) throws SQLException {
    requireOpen();
    slot.touch();
    session.note(Change.USED);
    session.beforeCall(isWork);
    return session.raw;
  }

  /** Is called before a statement with the given effects is sent. */
  final void beforeStatement(int effects) throws SQLException {
    working();
    if (isInJta() && effects != 0) {
      if ((effects & Effect.END) != 0) {
        requireOwnTransaction();
      }
      if (session.transaction.wouldCommitWrites(effects)) {
        throw new SQLException(
            "The database commits on this statement, which would store the JTA transaction's earlier writes whatever its outcome."
                + " Run it before those writes, or outside the transaction",
            "25001");
      }
    }
    session.beforeStatement(effects);
  }

  /** Is called before a write that has no SQL text. The write is taken to succeed. */
  final void beforeUnseenWrite() throws SQLException {
    beforeStatement(session.effectsOfUnseenWrite());
    session.afterStatement(true);
    session.writes.beforeUnseenWrite();
  }

  /** Unwraps. The driver's own object can change the session out of the pool's sight. */
  final <T> T expose(Wrapper handle, Wrapper raw, Class<T> type) throws SQLException {
    if (type.isInstance(handle)) {
      return type.cast(handle);
    }
    T exposed = type.isInstance(raw) ? type.cast(raw) : raw.unwrap(type);
    perform(
        () -> {
          working();
          session.expose(isEmpty());
        });
    return exposed;
  }

  static boolean wraps(Wrapper handle, Wrapper raw, Class<?> type) throws SQLException {
    return type.isInstance(handle) || type.isInstance(raw) || raw.isWrapperFor(type);
  }

  /** A call of the driver's that has a result. */
  interface Call<T> {
    @Nullable T call() throws SQLException;
  }

  /** Makes a call with the same care as the generated methods take. */
  final <T> T call(Call<T> call) throws SQLException {
    return requireNonNull(callNullable(call));
  }

  final <T> @Nullable T callNullable(Call<T> call) throws SQLException {
    enter();
    try {
      requireOpen();
      try {
        return call.call();
      } catch (SQLException e) {
        throw failed(e);
      }
    } catch (VirtualMachineError e) {
      slot.failedLease = lease;
      closed = true;
      throw e;
    } catch (RuntimeException | Error e) {
      crashed();
      throw e;
    } finally {
      exit();
    }
  }

  final void perform(SqlAction step) throws SQLException {
    call(
        () -> {
          step.run();
          return true;
        });
  }

  final void requireOwnTransaction() throws SQLException {
    if (isInJta()) {
      throw Handles.notOwnTransaction();
    }
  }

  final void abort() {
    if (!closed) {
      slot.revoke(lease, CloseReason.REVOKED);
    }
  }
}
