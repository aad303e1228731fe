package io.cistern.jdbc.internal.logical;

import io.cistern.jdbc.internal.config.JdbcKey;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** The calling thread's JTA transaction, as one data source sees it. */
public interface JtaTransactions {
  /** What a transaction lets a handle do. */
  enum State {
    NONE,
    ACTIVE,
    /** The application has marked the transaction for rollback, so it takes only reads. */
    ROLLBACK_ONLY,
    /** The transaction has timed out or has ended, and the thread has not left it. */
    OVER
  }

  State state();

  /** Returns the key's connection in the transaction, or null if the transaction has none. */
  @Nullable TransactionLease find(JdbcKey key);

  /**
   * Gives an active transaction its connection for a key, from a supplier that is asked once at
   * most.
   */
  TransactionLease join(JdbcKey key, LeaseSupplier supplier) throws SQLException;

  /** The error for work that a transaction which is not active cannot take. */
  SQLException refusal();

  /** Makes the lease for a transaction. */
  interface LeaseSupplier {
    TransactionLease get() throws SQLException;
  }
}
