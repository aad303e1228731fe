package io.cistern.jdbc.internal.session;

/**
 * What a borrower may have done to a session, as bits above those of {@link Effect}. The two that
 * describe one statement are ints, since they travel with its effects.
 */
public final class Change {
  /** A batch ran, which can fail after some of its writes. */
  public static final int BATCH = 1 << 29;

  /** A statement ran on a database whose stored code the pool watches. */
  static final int RAN = 1 << 30;

  /** Anything at all was called on the driver's connection. */
  public static final long USED = 1L << 32;

  /** A call has failed. */
  static final long FAILED = USED << 1;

  /** The driver's own objects were handed out, so anything may have happened. */
  static final long EXPOSED = USED << 2;

  /** A {@link SessionProperty} was set, and the return has to restore it. */
  static final long PROPERTY = USED << 3;

  /** The borrower has asked for one of the {@link SessionModes}. */
  static final long MODE = USED << 4;

  /** The pool has yet to see what the driver's {@code endRequest} does to this session. */
  static final long FIRST_REQUEST = USED << 5;

  /** A statement was cancelled, and the request may still be on its way. */
  public static final long CANCELLED = USED << 6;

  /** A large object or a like value was handed out, which may go on using the connection. */
  public static final long LOCATOR = USED << 7;

  /** Read-only mode or the isolation level was set while a transaction may have been open. */
  static final long MODE_IN_TRANSACTION = USED << 8;

  private Change() {}
}
