package io.cistern.servers.soak;

import io.cistern.KeyScope;
import io.cistern.redis.RedisConnectionFactory;
import io.cistern.servers.Note;
import io.cistern.servers.app.Sql;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.api.sync.RedisCommands;
import jakarta.enterprise.context.ApplicationScoped;
import jakarta.persistence.EntityManager;
import jakarta.persistence.PersistenceContext;
import jakarta.transaction.Status;
import jakarta.transaction.UserTransaction;
import java.sql.Connection;
import java.time.Instant;
import java.util.concurrent.Callable;
import java.util.concurrent.ThreadLocalRandom;

/**
 * The application under the soak. Each request answers {@link #DONE} once its write is
 * acknowledged, FAILED with a cause, or WRONG with what it should never have seen.
 */
@ApplicationScoped
public class Shop {
  static final String DONE = "DONE";
  static final String FAILED = "FAILED ";

  /** Begins the name of a write that is never committed. */
  static final String ABANDONED = "abandoned-";

  static final long MAX_WAIT_MILLIS = 2000;

  /** For the server's own work and its collector's pauses. An outage lasts far longer. */
  static final long SLACK_MILLIS = 1000;

  private static final String SESSION =
      "select concat_ws(' ', current_database(), nullif(current_setting('app.mark', true), ''),"
          + " to_regclass('pg_temp.scratch'), current_schema(), current_setting('transaction_isolation'))";

  @PersistenceContext private EntityManager entities;

  private long slowestMillis;
  private String slowestOutcome = "";

  private interface Work {
    void run() throws Exception;
  }

  /** A JPA transaction in the tenant's database. */
  public String order(String tenant, String id) {
    return inTransaction(tenant, () -> persist(tenant, id));
  }

  /** The same with a second database, and so a two-phase commit. */
  public String auditedOrder(String tenant, String id) {
    return inTransaction(
        tenant,
        () -> {
          persist(tenant, id);
          try (Connection connection = borrowClean("audit", "audit")) {
            Sql.run(connection, insertOf(id));
          }
        });
  }

  /** A write outside JTA by a borrower who leaves its session in a mess. */
  public String visit(String tenant, String id) {
    return answer(
        tenant,
        () -> {
          try (Connection connection =
              borrowClean(id.hashCode() % 2 == 0 ? "orders" : "plain", tenant)) {
            expect("true", "" + connection.getAutoCommit());
            Sql.run(connection, insertOf(id));
            switch (ThreadLocalRandom.current().nextInt(8)) {
              case 0 -> Sql.run(connection, "select set_config('app.mark', '" + id + "', false)");
              case 1 -> Sql.run(connection, "create temporary table scratch (n int)");
              case 2 -> connection.setSchema("pg_catalog");
              case 3 -> connection.setTransactionIsolation(Connection.TRANSACTION_SERIALIZABLE);
              case 4 -> {
                connection.setAutoCommit(false);
                Sql.run(connection, insertOf(ABANDONED + id));
              }
              default -> {}
            }
          }
        });
  }

  /** A write over the template's shared connection, whose replies must be this caller's. */
  public String push(String tenant, String id) {
    return answer(
        tenant,
        () -> {
          redis().template().opsForValue().set(Thread.currentThread().getName(), id);
          String read = redis().template().opsForValue().get(Thread.currentThread().getName());
          redis().template().opsForList().rightPush(tenant, id);
          expect(id, read);
        });
  }

  /** A write on a borrowed Redis connection, which is then left in a mess. */
  public String pushOnBorrowed(String tenant, String id) {
    return answer(
        tenant,
        () -> {
          try (StatefulRedisConnection<String, String> connection = timed(redis()::getConnection)) {
            RedisCommands<String, String> commands = connection.sync();
            expect(id, commands.echo(id));
            expect(
                "db=0 multi=-1",
                ("" + commands.clientInfo())
                    .replaceAll("(?s).*(db=\\d+).*(multi=\\S+).*", "$1 $2"));
            commands.rpush(tenant, id);
            switch (ThreadLocalRandom.current().nextInt(8)) {
              case 0 -> commands.select(3);
              case 1 -> commands.watch(tenant);
              case 2 -> {
                commands.multi();
                commands.rpush(tenant, ABANDONED + id);
              }
              default -> {}
            }
          }
        });
  }

  /** The milliseconds of the slowest borrow since the last call, and how it ended. */
  public synchronized String takeSlowestBorrow() {
    String slowest = slowestMillis + " ms: " + slowestOutcome;
    slowestMillis = 0;
    return slowest;
  }

  private void persist(String tenant, String id) throws Exception {
    borrowClean("orders", tenant).close();
    entities.persist(new Note(id));
  }

  private Connection borrowClean(String pool, String database) throws Exception {
    Connection connection = timed(Sql.pool(pool)::getConnection);
    try {
      expect(database + " public read committed", Sql.run(connection, SESSION));
      return connection;
    } catch (Exception | AssertionError e) {
      connection.close();
      throw e;
    }
  }

  private <T> T timed(Callable<T> borrow) throws Exception {
    long start = System.nanoTime();
    try {
      T connection = borrow.call();
      note(System.nanoTime() - start, connection);
      return connection;
    } catch (Exception e) {
      note(System.nanoTime() - start, e);
      throw e;
    }
  }

  private synchronized void note(long nanos, Object outcome) {
    if (nanos / 1_000_000 > slowestMillis) {
      slowestMillis = nanos / 1_000_000;
      slowestOutcome = Instant.now() + " " + outcome;
    }
  }

  private static String inTransaction(String tenant, Work work) {
    return answer(
        tenant,
        () -> {
          UserTransaction transaction = Sql.transaction();
          transaction.begin();
          try {
            work.run();
            transaction.commit();
          } finally {
            if (transaction.getStatus() != Status.STATUS_NO_TRANSACTION) {
              transaction.rollback();
            }
          }
        });
  }

  private static String answer(String tenant, Work work) {
    try (KeyScope scope = KeyScope.open(tenant)) {
      work.run();
      return DONE;
    } catch (AssertionError | NullPointerException | ClassCastException e) {
      return "WRONG " + e + " at " + e.getStackTrace()[0];
    } catch (Exception e) {
      return FAILED + e;
    }
  }

  private static void expect(String expected, String seen) {
    if (!expected.equals(seen)) {
      throw new AssertionError("expected \"" + expected + "\" and saw \"" + seen + "\"");
    }
  }

  private static String insertOf(String id) {
    return "insert into public.notes values ('" + id + "')";
  }

  private static RedisConnectionFactory redis() {
    return Sql.lookUp("redis/events");
  }
}
