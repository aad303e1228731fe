package io.cistern.servers.differential;

import io.cistern.servers.app.Sql;
import jakarta.transaction.Status;
import jakarta.transaction.Synchronization;
import jakarta.transaction.TransactionSynchronizationRegistry;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** A transaction's modes, savepoints, failures and callbacks. */
public class TransactionCases extends Cases {
  @Case(
      returns = "serializable",
      stores = "a",
      changesTheSession = true,
      ownDiffers = "(wildfly|glassfish|payara).*postgres_xa")
  public Object setTheIsolationBeforeTheFirstStatement() throws Exception {
    transaction.begin();
    Connection handle = borrow();
    handle.setTransactionIsolation(Connection.TRANSACTION_SERIALIZABLE);
    insert(handle, "a");
    String level = isolationOf(handle);
    transaction.commit();
    return level;
  }

  @Case(returns = "serializable", changesTheSession = true)
  public Object setTheIsolationBeforeBegin() throws Exception {
    Connection handle = borrow();
    handle.setTransactionIsolation(Connection.TRANSACTION_SERIALIZABLE);
    transaction.begin();
    return isolationOf(handle);
  }

  private String isolationOf(Connection handle) throws SQLException {
    return Sql.run(
        handle,
        isPostgres() ? "show transaction_isolation" : "select lower(@@session.tx_isolation)");
  }

  @Case(
      returns = "refused",
      changesTheSession = true,
      ownDiffers = "wildfly|(glassfish|payara).*_xa|liberty.*postgres_xa")
  public Object writeInAReadOnlyTransaction() throws Exception {
    transaction.begin();
    Connection handle = borrow();
    handle.setReadOnly(true);
    String outcome = attempt(() -> insert(handle, "a"));
    attempt(transaction::commit);
    return outcome;
  }

  @Case(
      returns = "[a]",
      stores = "a b",
      changesTheSession = true,
      ownDiffers = "wildfly|glassfish|payara")
  public Object writeAfterAReadOnlyTransaction() throws Exception {
    insert("a");
    transaction.begin();
    Connection handle = borrow();
    handle.setReadOnly(true);
    List<String> seen = names(handle);
    handle.close();
    transaction.commit();
    commit(() -> insert("b"));
    return seen;
  }

  @Case(stores = "a", ownDiffers = "(wildfly|glassfish|payara).*postgres_xa|liberty")
  public void setASavepoint() throws Exception {
    transaction.begin();
    Connection handle = borrow();
    insert(handle, "a");
    handle.setSavepoint();
    transaction.commit();
  }

  @Case(stores = "a c", ownDiffers = "wildfly|liberty|(glassfish|payara).*postgres_xa")
  public void rollBackToASavepoint() throws Exception {
    transaction.begin();
    Connection handle = borrow();
    insert(handle, "a");
    Savepoint savepoint = handle.setSavepoint();
    insert(handle, "b");
    handle.rollback(savepoint);
    handle.releaseSavepoint(handle.setSavepoint("second"));
    insert(handle, "c");
    transaction.commit();
  }

  @Case(returns = "refused", stores = "a b")
  public Object surviveADuplicateWithASavepointInSql() throws Exception {
    transaction.begin();
    insert("a");
    Sql.run(source, "savepoint s");
    String outcome = attempt(() -> insert("a"));
    Sql.run(source, "rollback to savepoint s");
    insert("b");
    transaction.commit();
    return outcome;
  }

  @Case(stores = "a", ownDiffers = "wildfly|(glassfish|payara).*postgres_xa")
  public void switchAutoCommitOffThoughItIsOff() throws Exception {
    transaction.begin();
    Connection handle = borrow();
    handle.setAutoCommit(false);
    insert(handle, "a");
    transaction.commit();
  }

  @Case(
      returns = "[refused, refused, refused]",
      ownDiffers = "glassfish.*(postgres$|mariadb)|payara")
  public Object aHandleTriesToEndTheTransaction() throws Exception {
    transaction.begin();
    Connection handle = borrow();
    insert(handle, "a");
    return List.of(
        attempt(handle::commit),
        attempt(handle::rollback),
        attempt(() -> handle.setAutoCommit(true)));
  }

  @Case(returns = "refused", ownDiffers = "postgres|mariadb$")
  public Object commitInSqlAndRollBack() throws Exception {
    transaction.begin();
    insert("a");
    return attempt(() -> Sql.run(source, "commit"));
  }

  @Case(returns = "refused", on = "mariadb", ownDiffers = "mariadb$")
  public Object runDdlAfterAWriteAndRollBack() throws Exception {
    transaction.begin();
    insert("a");
    return attempt(() -> Sql.run(source, "drop table if exists no_such"));
  }

  @Case(returns = "rolled back", on = "postgres", ownDiffers = ".")
  public Object commitAfterAnErrorThatCostAWrite() throws Exception {
    transaction.begin();
    insert("a");
    attempt(() -> insert("a"));
    return attempt(transaction::commit);
  }

  @Case(returns = "done", stores = "a b", on = "mariadb")
  public Object commitAfterAnErrorThatCostNothing() throws Exception {
    transaction.begin();
    insert("a");
    attempt(() -> insert("a"));
    insert("b");
    return attempt(transaction::commit);
  }

  @Case(returns = "[a]", ownDiffers = "wildfly")
  public Object readOnAnOpenHandleAfterSetRollbackOnly() throws Exception {
    transaction.begin();
    Connection handle = borrow();
    insert(handle, "a");
    transaction.setRollbackOnly();
    return names(handle);
  }

  @Case(returns = "[a]", ownDiffers = "wildfly")
  public Object readOnANewHandleAfterSetRollbackOnly() throws Exception {
    transaction.begin();
    insert("a");
    transaction.setRollbackOnly();
    return names();
  }

  @Case(returns = "rolled back")
  public Object writeAfterSetRollbackOnly() throws Exception {
    transaction.begin();
    transaction.setRollbackOnly();
    attempt(() -> insert("a"));
    return attempt(transaction::commit);
  }

  @Case(returns = "rolled back", on = "postgres$")
  public Object writeAfterATimeout() throws Exception {
    transaction.setTransactionTimeout(2);
    transaction.begin();
    Connection handle = borrow();
    attempt(() -> insert(handle, "a"));
    for (int i = 0; i < 600 && transaction.getStatus() == Status.STATUS_ACTIVE; i++) {
      LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(100));
    }
    attempt(() -> insert("b"));
    return attempt(transaction::commit);
  }

  @Case(returns = "[done]", stores = "a b")
  public Object writeBeforeCompletion() throws Exception {
    List<String> outcomes = new ArrayList<>();
    transaction.begin();
    insert("a");
    onCompletion(() -> outcomes.add(attempt(() -> insert("b"))), () -> {});
    transaction.commit();
    return outcomes;
  }

  @Case(returns = "[done]", stores = "a")
  public Object writeOnlyBeforeCompletion() throws Exception {
    List<String> outcomes = new ArrayList<>();
    commit(() -> onCompletion(() -> outcomes.add(attempt(() -> insert("a"))), () -> {}));
    return outcomes;
  }

  /** This is what a CDI observer of AFTER_SUCCESS does. GlassFish cannot after XA. */
  @Case(returns = "[a]", stores = "a", on = "^(?!(glassfish|payara).*_xa)")
  public Object readInANewTransactionAfterCompletion() throws Exception {
    List<String> seen = new ArrayList<>();
    transaction.begin();
    insert("a");
    onCompletion(() -> {}, () -> seen.addAll(calls.requiresNew(this::names)));
    transaction.commit();
    return seen;
  }

  @Case(returns = "[a]", stores = "a", ownDiffers = "wildfly")
  public Object readAfterCompletion() throws Exception {
    List<String> seen = new ArrayList<>();
    transaction.begin();
    insert("a");
    onCompletion(() -> {}, () -> seen.addAll(names()));
    transaction.commit();
    return seen;
  }

  private static void onCompletion(Work before, Work after) {
    Sql.<TransactionSynchronizationRegistry>lookUp("java:comp/TransactionSynchronizationRegistry")
        .registerInterposedSynchronization(
            new Synchronization() {
              @Override
              public void beforeCompletion() {
                unchecked(before);
              }

              @Override
              public void afterCompletion(int status) {
                unchecked(after);
              }
            });
  }

  private static void unchecked(Work work) {
    try {
      work.run();
    } catch (Exception e) {
      throw new IllegalStateException(e);
    }
  }
}
