package io.cistern.jdbc.internal.sql;

/** What SQL may leave behind, as bits. Ordinary queries and updates have none. */
public final class Effect {
  /** State that the database's reset removes. */
  public static final int SESSION = 1;

  /** State that outlasts even a reset, so the connection has to be replaced. */
  public static final int LASTING = 1 << 1;

  /** A transaction that the driver does not know of. */
  public static final int TRANSACTION = 1 << 2;

  /** A change to the current transaction only, which may have made it read-only. */
  public static final int TRANSACTION_MODE = 1 << 3;

  /** A changed table, which may outdate the prepared statements of any connection. */
  public static final int SCHEMA = 1 << 4;

  /** It commits or rolls back, and so would store half of a JTA transaction. */
  public static final int END = 1 << 5;

  /** The lowest bit that is not an effect. */
  public static final int NEXT_BIT = 1 << 6;

  private Effect() {}
}
