package io.cistern.adapter.internal.tx;

import io.cistern.internal.text.Texts;
import io.cistern.jdbc.internal.JdbcPool;
import io.cistern.jdbc.internal.config.JdbcKey;
import io.cistern.jdbc.internal.config.JdbcSettings;
import jakarta.transaction.TransactionSynchronizationRegistry;
import java.sql.SQLException;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** A JDBC pool, with the state that its transactions share. Any thread may use it. */
public final class TransactionalPool {
  final JdbcPool pool;
  final TransactionSynchronizationRegistry transactions;

  /** The keys on which a prepared branch was left for recovery to finish. */
  final Set<JdbcKey> unfinished = ConcurrentHashMap.newKeySet();

  private final JdbcSettings settings;
  private final boolean jta;
  private volatile boolean mayEnlistLate;

  public TransactionalPool(
      JdbcPool pool, JdbcSettings settings, TransactionSynchronizationRegistry transactions) {
    this.pool = pool;
    this.settings = settings;
    this.transactions = transactions;
    jta = settings.jta();
  }

  /** Whether work on this thread would now have to be part of a transaction. */
  public boolean inTransaction() {
    return jta && TransactionStatus.bindsWork(transactions);
  }

  /** Keeps a handle that was borrowed outside any transaction from working inside a transaction. */
  public void requireNoTransaction() throws SQLException {
    if (inTransaction()) {
      throw refusal(
          "this connection was borrowed outside the current transaction, and is not part of it. Call getConnection() after the transaction has begun");
    }
  }

  /**
   * Whether enlisting can wait for a connection's first work. Until one enlistment has succeeded,
   * the pool enlists in {@code getConnection()}, so a wrong set-up fails early. A pool without
   * autocommit always does so, because reading metadata would begin a transaction in the driver.
   */
  boolean mayEnlistLate() {
    return mayEnlistLate;
  }

  void sawEnlistment() {
    if (!mayEnlistLate && settings.defaultAutoCommit()) {
      mayEnlistLate = true;
    }
  }

  /** Reports that the server could not supply or enlist a connection of the pool. */
  public static SQLException unavailable(JdbcPool pool, Exception cause) {
    return new SQLException(Texts.nameOf(pool.name()) + ": " + cause.getMessage(), "08001", cause);
  }

  /** Tells an operator how to let this pool take part in two-phase commit. */
  String howToPrepare() {
    String example = pool.xaDataSourceClassName();
    return "For two-phase commit, set dataSourceClassName to the driver's XADataSource"
        + (example == null ? "" : ", such as " + example);
  }

  SQLException refusal(String why) {
    return new SQLException(Texts.nameOf(pool.name()) + ": " + why, "25000");
  }
}
