package io.cistern.jdbc.internal.session;

/** Why a handle cannot give its connection up. */
public enum Pin {
  /** A transaction has begun. */
  TRANSACTION,
  /** A result or a large object is open, or a statement has a value that cannot be set again. */
  OPEN_RESULT,
  /** SQL or a routine may have left state in the session. */
  SESSION_STATE,
  /** The application has one of the driver's own objects. */
  UNWRAPPED,
  /** The next statement may ask for an id, a count or a warning that the session holds. */
  LAST_STATEMENT
}
