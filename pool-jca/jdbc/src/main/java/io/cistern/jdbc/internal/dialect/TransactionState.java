package io.cistern.jdbc.internal.dialect;

/** What has become of a transaction in which a statement has failed. */
public enum TransactionState {
  /** Only the statement was undone. */
  OPEN,
  /** The database refuses all work until a rollback, which may be to a savepoint. */
  ABORTED,
  /** The database has undone all the work, and the session goes on in a new transaction. */
  ROLLED_BACK
}
