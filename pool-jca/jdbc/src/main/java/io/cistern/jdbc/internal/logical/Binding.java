package io.cistern.jdbc.internal.logical;

import io.cistern.internal.engine.Slot;
import io.cistern.internal.stats.CloseReason;
import io.cistern.jdbc.internal.config.JdbcKey;
import io.cistern.jdbc.internal.handle.ConnectionHandle;
import io.cistern.jdbc.internal.handle.Handles;
import io.cistern.jdbc.internal.session.Session;
import java.sql.SQLException;
import java.util.List;
import java.util.OptionalLong;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One lease of a physical connection, with the logical handles and the JTA transaction that use it.
 *
 * <ul>
 *   <li>The lease ends when it has neither a handle nor a transaction, and then gets none again.
 *   <li>The monitor guards that decision. It is never held during I/O, and no handle's lock is
 *       taken under it.
 *   <li>Several handles share a binding only in a transaction, or after one that has left them
 *       results. Outside a transaction only its owner works on it, and the others only read.
 * </ul>
 */
final class Binding {
  final Slot<Session> slot;
  final long lease;
  final Session session;
  final ConnectionHandle handle;
  final LogicalPool pool;

  /**
   * The handle whose modes the session has been given. Only a handle that uses the session asks.
   */
  @Nullable BindingOwner configuredFor;

  /** The same for the properties that outlast a transaction, such as the client info. */
  @Nullable BindingOwner propertiesOf;

  /** Null until a handle wants another catalog or schema than the default. */
  @Nullable Namespace namespace;

  /** The version of the settings that the session was given last. */
  int settingsVersion;

  /** Whether a handle has made a statement or has done work here. */
  boolean used;

  /** Whether the connection was aborted to end a transaction, which need not close its handles. */
  volatile boolean abortedWithTransaction;

  /** When the transaction ended that had borrowed the connection, or zero. */
  long outlivedAt;

  /** The slot's count of uses at that time. */
  int usesAtEnd;

  /** The holder's count of calls at the {@link Multiplexer}'s last look. */
  int seenCalls = -1;

  /** The time of the last commit that the binding's replica is known to show. */
  OptionalLong shownCommit = OptionalLong.empty();

  // The list is replaced, never changed. These three fields change under the monitor.
  private List<BindingOwner> holders = List.of();
  private @Nullable BindingOwner owner;
  private boolean inTransaction;

  Binding(LogicalPool pool, Slot<Session> slot) throws SQLException {
    this.pool = pool;
    this.slot = slot;
    lease = slot.lease();
    handle = ConnectionHandle.of(slot, lease);
    session = slot.connection();
  }

  /** Gives a new binding, which no other thread has seen, to its first handle. */
  void giveTo(BindingOwner first) {
    holders = List.of(first);
    owner = first;
    pool.opened(this);
  }

  Namespace namespace() {
    if (namespace == null) {
      namespace = new Namespace(this);
    }
    return namespace;
  }

  /** Notes a rollback, which may have undone what the session was given. */
  void rolledBack() {
    propertiesOf = null;
    if (namespace != null) {
      namespace.rolledBack();
    }
  }

  JdbcKey key() {
    return session.physical.origin().key;
  }

  boolean isOnReplica() {
    return pool.routing != null && key().replica() != null;
  }

  boolean isOpen() {
    return Handles.isOpen(handle);
  }

  /** A handle that belongs to the transaction, or has held this binding, reads the right value. */
  boolean isInTransaction() {
    return inTransaction;
  }

  synchronized List<BindingOwner> holders() {
    return holders;
  }

  /** Adds a handle, unless the transaction has ended. */
  synchronized boolean share(BindingOwner holder) {
    if (inTransaction) {
      holders =
          holders.isEmpty()
              ? List.of(holder)
              : Stream.concat(holders.stream(), Stream.of(holder)).toList();
    }
    return inTransaction;
  }

  /** Makes a handle the one that works here outside transactions, unless another is. */
  synchronized boolean claim(BindingOwner holder) {
    owner = owner == null ? holder : owner;
    return owner == holder;
  }

  /** Takes a handle off, and ends the lease if that was its last user. */
  void leave(BindingOwner holder) throws SQLException {
    if (leavesReadersBehind(holder)) {
      clearOwnersWork();
    }
    boolean last;
    synchronized (this) {
      owner = owner == holder ? null : owner;
      holders =
          holders.size() == 1 && holders.get(0) == holder
              ? List.of()
              : holders.stream().filter(other -> other != holder).toList();
      last = holders.isEmpty() && !inTransaction;
    }
    if (last) {
      close();
    } else {
      watchIfForgotten();
    }
  }

  /** Lets waiters have the connection if only handles that may be forgotten are left on it. */
  void watchIfForgotten() {
    List<BindingOwner> left = holders();
    if (!inTransaction && !left.isEmpty() && left.stream().allMatch(BindingOwner::mayBeForgotten)) {
      pool.multiplexer().outlivesTransaction(this);
    }
  }

  private synchronized boolean leavesReadersBehind(BindingOwner holder) {
    return owner == holder && !inTransaction && holders.size() > 1 && isOpen();
  }

  /** The next owner must not inherit an open transaction, or this one's modes. */
  private void clearOwnersWork() {
    try {
      session.control.handOver();
      configuredFor = null;
      rolledBack();
    } catch (SQLException e) {
      slot.revoke(lease, CloseReason.UNCLEAN);
    }
  }

  /** Whether the lease would end if this handle left. */
  synchronized boolean isOnlyFor(HandleLock holder) {
    return !inTransaction && holders.size() == 1 && holders.get(0) == holder;
  }

  /** Tells whether the binding was free for a transaction, and now belongs to the caller's. */
  synchronized boolean enterTransaction() {
    boolean free = !inTransaction;
    inTransaction = true;
    return free;
  }

  /** Ends the lease if no handle is left, and otherwise tells that it goes on. */
  boolean leaveTransaction() throws SQLException {
    boolean last;
    synchronized (this) {
      inTransaction = false;
      last = holders.isEmpty();
    }
    if (last) {
      close();
    }
    return !last;
  }

  void close() throws SQLException {
    pool.closed(this);
    handle.close();
  }
}
