package io.cistern.servers.differential;

import io.cistern.servers.app.Sql;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.Statement;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;

/** Handles, statements and result sets that are used under more than one transaction, or none. */
public class HandleCases extends Cases {
  @Case(stores = "a")
  public void borrowBeforeBeginAndCommit() throws Exception {
    Connection early = borrow();
    commit(() -> insert(early, "a"));
  }

  @Case
  public void borrowBeforeBeginAndRollBack() throws Exception {
    Connection early = borrow();
    rollBack(() -> insert(early, "a"));
  }

  @Case(stores = "a c d")
  public void keepAHandleThroughSeveralTransactions() throws Exception {
    transaction.begin();
    Connection kept = borrow();
    insert(kept, "a");
    transaction.commit();
    rollBack(() -> insert(kept, "b"));
    commit(() -> insert(kept, "c"));
    insert(kept, "d");
  }

  @Case(stores = "a c d", ownDiffers = "liberty")
  public void keepAStatementThroughSeveralTransactions() throws Exception {
    PreparedStatement kept = borrow().prepareStatement(INSERT);
    commit(() -> insert(kept, "a"));
    rollBack(() -> insert(kept, "b"));
    commit(() -> insert(kept, "c"));
    insert(kept, "d");
  }

  @Case(stores = "a b c", ownDiffers = "liberty")
  public void bindParametersAndABatchBeforeBegin() throws Exception {
    Connection early = borrow();
    PreparedStatement single = early.prepareStatement(INSERT);
    single.setString(1, "a");
    PreparedStatement batch = early.prepareStatement(INSERT);
    for (String each : List.of("b", "c")) {
      batch.setString(1, each);
      batch.addBatch();
    }
    transaction.begin();
    single.executeUpdate();
    batch.executeBatch();
    transaction.commit();
  }

  @Case(returns = "[[a, b], [a, b]]")
  public Object anEarlyAndALateHandleSeeEachOthersWrites() throws Exception {
    Connection early = borrow();
    transaction.begin();
    Connection late = borrow();
    insert(late, "a");
    insert(early, "b");
    return List.of(names(early), names(late));
  }

  @Case(returns = "[a, b]", stores = "a b", ownDiffers = "wildfly|(glassfish|payara).*_xa")
  public Object twoEarlyHandlesShareATransaction() throws Exception {
    Connection first = borrow();
    Connection second = borrow();
    transaction.begin();
    insert(first, "a");
    insert(second, "b");
    List<String> seen = names(first);
    transaction.commit();
    return seen;
  }

  @Case(returns = "[a, b]", stores = "a b")
  public Object closeOneOfTwoHandles() throws Exception {
    transaction.begin();
    Connection first = borrow();
    insert("a");
    insert(first, "b");
    first.close();
    List<String> seen = names();
    transaction.commit();
    return seen;
  }

  @Case(stores = "a c", ownDiffers = "wildfly")
  public void aStatefulBeanKeepsOneConnection() throws Exception {
    Cart cart = Sql.lookUp("java:module/Cart");
    cart.open(source);
    cart.add("a");
    rollBack(() -> cart.add("b"));
    cart.add("c");
    cart.close();
  }

  @Case(stores = "a")
  public void passAHandleToARequiredMethod() throws Exception {
    Connection handle = borrow();
    calls.required(() -> insert(handle, "a"));
    rollBack(() -> calls.required(() -> insert(handle, "b")));
  }

  @Case(stores = "b", ownDiffers = ".")
  public void passAHandleToARequiresNewMethod() throws Exception {
    transaction.begin();
    Connection handle = borrow();
    insert(handle, "a");
    calls.requiresNew(() -> insert(handle, "b"));
    insert(handle, "c");
    transaction.rollback();
  }

  @Case(stores = "b", ownDiffers = ".")
  public void passAHandleToANotSupportedMethod() throws Exception {
    transaction.begin();
    Connection handle = borrow();
    insert(handle, "a");
    calls.notSupported(() -> insert(handle, "b"));
    transaction.rollback();
  }

  @Case(stores = "a")
  public void takeAHandleFromARequiredMethod() throws Exception {
    Cart cart = Sql.lookUp("java:module/Cart");
    insert(cart.open(source), "a");
    cart.close();
  }

  @Case(returns = "[]", stores = "b")
  public Object aRequiresNewMethodBorrowsItsOwn() throws Exception {
    transaction.begin();
    insert("a");
    Object seen = calls.requiresNew(this::names);
    calls.requiresNew(() -> Sql.run(source, INSERT.replace("?", "'b'")));
    transaction.rollback();
    return seen;
  }

  @Case(returns = "[a]", stores = "a")
  public Object anAsynchronousMethodHasItsOwnTransaction() throws Exception {
    transaction.begin();
    calls
        .onAnotherThread(
            () -> {
              insert("a");
              return "";
            })
        .get(1, TimeUnit.MINUTES);
    List<String> seen = names();
    transaction.rollback();
    return seen;
  }

  @Case(on = "wildfly|glassfish")
  public void passAnEarlyHandleToAPlainThreadAfterUsingIt() throws Exception {
    Connection early = borrow();
    transaction.begin();
    insert(early, "a");
    insertOnAPlainThread(early, "b");
    transaction.rollback();
  }

  @Case(stores = "a", ownDiffers = ".", on = "wildfly|glassfish")
  public void passAnEarlyHandleToAPlainThreadWithoutUsingIt() throws Exception {
    Connection early = borrow();
    transaction.begin();
    insertOnAPlainThread(early, "a");
    transaction.rollback();
  }

  private void insertOnAPlainThread(Connection handle, String name) throws Exception {
    FutureTask<Object> task = new FutureTask<>(() -> insert(handle, name));
    new Thread(task).start();
    task.get(1, TimeUnit.MINUTES);
  }

  @Case(stores = "a a2 b b2", ownDiffers = "liberty")
  public void readOutsideAndWriteInATransactionForEachRow() throws Exception {
    insert("a", "b");
    Connection handle = borrow();
    ResultSet rows = handle.createStatement().executeQuery(SELECT);
    while (rows.next()) {
      commit(() -> insert(handle, rows.getString(1) + "2"));
    }
  }

  @Case(stores = "a a2 b b2", ownDiffers = "liberty")
  public void readOnOneHandleAndWriteOnOthers() throws Exception {
    insert("a", "b");
    ResultSet rows = borrow().createStatement().executeQuery(SELECT);
    while (rows.next()) {
      commit(() -> insert(rows.getString(1) + "2"));
    }
  }

  @Case(returns = "[a, b, c]", stores = "a b c", ownDiffers = "liberty")
  public Object readAHeldResultAfterTheCommit() throws Exception {
    insert("a", "b", "c");
    transaction.begin();
    Statement statement =
        borrow()
            .createStatement(
                ResultSet.TYPE_FORWARD_ONLY,
                ResultSet.CONCUR_READ_ONLY,
                ResultSet.HOLD_CURSORS_OVER_COMMIT);
    statement.setFetchSize(1);
    ResultSet rows = statement.executeQuery(SELECT);
    transaction.commit();
    return names(rows);
  }

  @Case(returns = "[true, false, true]", ownDiffers = "(glassfish|payara).*_xa|liberty")
  public Object autoCommitIsOffOnlyInTheTransaction() throws Exception {
    Connection handle = borrow();
    boolean before = handle.getAutoCommit();
    transaction.begin();
    names(handle);
    boolean during = handle.getAutoCommit();
    transaction.commit();
    return List.of(before, during, handle.getAutoCommit());
  }

  @Case(stores = "a c e")
  public void mixLocalAndJtaTransactionsOnAHandle() throws Exception {
    Connection handle = borrow();
    handle.setAutoCommit(false);
    insert(handle, "a");
    handle.commit();
    insert(handle, "b");
    handle.rollback();
    handle.setAutoCommit(true);
    commit(() -> insert(handle, "c"));
    handle.setAutoCommit(false);
    insert(handle, "d");
    handle.rollback();
    handle.setAutoCommit(true);
    insert(handle, "e");
  }

  @Case(returns = "[true, refused]", stores = "a", ownDiffers = "glassfish|payara")
  public Object aClosedHandleRefusesWorkInItsTransaction() throws Exception {
    transaction.begin();
    Connection handle = borrow();
    PreparedStatement statement = handle.prepareStatement(INSERT);
    insert(statement, "a");
    handle.close();
    Object seen = List.of(handle.isClosed(), attempt(() -> insert(statement, "b")));
    transaction.commit();
    return seen;
  }
}
