package io.cistern.jdbc.internal.session;

import io.cistern.jdbc.internal.sql.Effect;

/** What a borrower may have done to a session, as bits above those of {@link Effect}. */
public final class Change {
  /** Anything at all was called on the driver's connection. */
  public static final int USED = Effect.NEXT_BIT;

  /** A statement ran on a database whose stored code the pool watches. */
  static final int RAN = USED << 1;

  /** A call has failed. */
  static final int FAILED = USED << 2;

  /** The driver's own objects were handed out, so anything may have happened. */
  static final int EXPOSED = USED << 3;

  /** A {@link SessionProperty} was set. */
  static final int PROPERTY = USED << 4;

  /** A batch ran, which can fail after some of its writes. */
  public static final int BATCH = USED << 5;

  /** The pool has yet to see what the driver's {@code endRequest} does to this session. */
  static final int FIRST_REQUEST = USED << 6;

  /** A statement was cancelled, and the request may still be on its way. */
  public static final int CANCELLED = USED << 7;

  private Change() {}
}
