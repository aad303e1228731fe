package io.cistern.internal.stats;

/** Why a connection was closed. */
public enum CloseReason {
  /** The connection was idle for too long. */
  IDLE,
  /** There were more connections than a limit allows. */
  SURPLUS,
  LIFETIME,
  /** The connection failed validation. */
  INVALID,
  /** The connection's borrower met a fatal error. */
  BROKEN,
  /** The connection's session could not be reset. */
  UNCLEAN,
  /** The connection's server has become read-only, or is no longer the primary. */
  DEMOTED,
  /** A call on the connection waited for a server that had gone silent. */
  SILENT,
  /** The pool has moved to another server. */
  MOVED,
  /** Another key needed the connection's place under the cap. */
  REBALANCED,
  CLEARED,
  /** The connection was taken from a borrower that had stopped using it. */
  ABANDONED,
  /**
   * The connection was taken from its borrower by an operator or by a rollback from another thread.
   */
  REVOKED,
  /** The connection was opened after its time limit, when there was no use or no room for it. */
  LATE,
  SHUTDOWN
}
