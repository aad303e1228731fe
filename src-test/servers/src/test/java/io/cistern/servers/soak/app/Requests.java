package io.cistern.servers.soak.app;

import io.cistern.KeyScope;
import io.cistern.servers.app.Sql;
import jakarta.transaction.Status;
import jakarta.transaction.UserTransaction;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ThreadLocalRandom;

/**
 * What the soak's requests have in common. Each answers {@link #DONE} once its write is
 * acknowledged, FAILED with a cause, or WRONG with what it should never have seen.
 */
public final class Requests {
  public static final String DONE = "DONE";
  public static final String FAILED = "FAILED ";

  /** Begins the name of a write that is never committed. */
  public static final String ABANDONED = "abandoned-";

  interface Work {
    void run() throws Exception;
  }

  private Requests() {}

  static String answer(String tenant, Work work) {
    return answerWith(
        tenant,
        () -> {
          work.run();
          return "";
        });
  }

  /** The work's result follows {@link #DONE}. A transaction that it leaves open is rolled back. */
  static String answerWith(String tenant, Callable<String> work) {
    try (KeyScope scope = KeyScope.open(tenant);
        AutoCloseable end = Requests::rollBackIfOpen) {
      return DONE + work.call();
    } catch (AssertionError
        | NullPointerException
        | ClassCastException
        | IndexOutOfBoundsException e) {
      return "WRONG " + e + " at " + List.of(e.getStackTrace()).stream().limit(6).toList();
    } catch (SQLException e) {
      return FAILED + e.getClass().getSimpleName() + "/" + e.getSQLState() + " " + e.getMessage();
    } catch (Exception e) {
      return FAILED + e.getClass().getSimpleName() + " " + e.getMessage();
    }
  }

  static String inTransaction(String tenant, Work work) {
    return answer(
        tenant,
        () -> {
          Sql.transaction().begin();
          work.run();
          Sql.transaction().commit();
        });
  }

  private static void rollBackIfOpen() throws Exception {
    UserTransaction transaction = Sql.transaction();
    if (transaction.getStatus() != Status.STATUS_NO_TRANSACTION) {
      transaction.rollback();
    }
  }

  static void expect(Object expected, Object seen) {
    if (!expected.equals(seen)) {
      throw new AssertionError("expected \"" + expected + "\" and saw \"" + seen + "\"");
    }
  }

  static int dice(int sides) {
    return ThreadLocalRandom.current().nextInt(sides);
  }

  static String oneOf(String... choices) {
    return choices[dice(choices.length)];
  }

  /** Stands for a call of another service, during which the database has nothing to do. */
  static void rest() throws InterruptedException {
    Thread.sleep(dice(40));
  }
}
