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

  private final boolean jta;
  private volatile boolean mayEnlistLate;

  public TransactionalPool(
      JdbcPool pool, JdbcSettings settings, TransactionSynchronizationRegistry transactions) {
    this.pool = pool;

    this.transactions = transactions;
    jta = settings.jta();
  }

  /** Whether the pool's connections join transactions. */
  public boolean isJta() {
    return jta;
  }

  /** Whether work on this thread would now have to be part of a transaction. */
  public boolean inTransaction() {
    return jta && TransactionStatus.bindsWork(transactions);
  }

  /**
   * Whether enlisting can wait for a connection's first work. Until one enlistment has succeeded,
   * the pool enlists in {@code getConnection()}, so a wrong set-up fails early.
   */
  boolean mayEnlistLate() {
    return mayEnlistLate;
  }

  void sawEnlistment() {
    if (!mayEnlistLate) {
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
