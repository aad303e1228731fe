package io.cistern.jdbc.internal;

import io.cistern.jdbc.internal.sql.Effect;

/** What a borrower may have done to a session, as bits above those of {@link Effect}. */
final class Change {
  /** Anything at all was called on the driver's connection. */
  static final int USED = Effect.NEXT_BIT;

  /** A call failed since the transaction began. */
  static final int FAILED = USED << 1;

  /** The database rolled the transaction back by itself. */
  static final int ROLLED_BACK = USED << 2;

  /** The driver's own objects were handed out, so anything may have happened. */
  static final int EXPOSED = USED << 3;

  /** A statement was cancelled, and the request may still be on its way. */
  static final int CANCELLED = USED << 4;

  /** The bit of the first {@link SessionProperty}. */
  static final int FIRST_PROPERTY = USED << 5;

  private Change() {}
}
