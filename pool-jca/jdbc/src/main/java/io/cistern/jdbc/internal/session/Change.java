package io.cistern.jdbc.internal.session;

import io.cistern.jdbc.internal.sql.Effect;

/** What a borrower may have done to a session, as bits above those of {@link Effect}. */
public final class Change {
  /** Anything at all was called on the driver's connection. */
  public static final int USED = Effect.NEXT_BIT;

  /** A call failed since the transaction began. */
  public static final int FAILED = USED << 1;

  /** The database rolled the transaction back by itself. */
  public static final int ROLLED_BACK = USED << 2;

  /** The driver's own objects were handed out, so anything may have happened. */
  public static final int EXPOSED = USED << 3;

  /** A statement was cancelled, and the request may still be on its way. */
  public static final int CANCELLED = USED << 4;

  /** The bit of the first {@link SessionProperty}. */
  public static final int FIRST_PROPERTY = USED << 5;

  private Change() {}
}
