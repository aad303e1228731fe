package io.cistern.internal.stats;

/** Why a connection was closed. */
public enum CloseReason {
  /** It was idle for too long. */
  IDLE,
  /** There were more than a limit allows. */
  SURPLUS,
  LIFETIME,
  /** It failed validation. */
  INVALID,
  /** Its borrower met a fatal error. */
  BROKEN,
  /** Its session could not be reset. */
  UNCLEAN,
  /** Its server has become read-only. */
  DEMOTED,
  /** Another key needed its place under the cap. */
  REBALANCED,
  CLEARED,
  /** It was taken from a borrower that had stopped using it. */
  ABANDONED,
  /** It was taken from its borrower by an operator or by a rollback from another thread. */
  REVOKED,
  /** It was opened after its time limit, and there was no use or no room for it. */
  LATE,
  SHUTDOWN
}
