package io.cistern.servers.soak.app;

import static io.cistern.servers.soak.app.Requests.ABANDONED;
import static io.cistern.servers.soak.app.Requests.answer;
import static io.cistern.servers.soak.app.Requests.dice;
import static io.cistern.servers.soak.app.Requests.expect;
import static io.cistern.servers.soak.app.Requests.inTransaction;
import static io.cistern.servers.soak.app.Requests.oneOf;
import static io.cistern.servers.soak.app.Sessions.DEFAULT_MODES;
import static io.cistern.servers.soak.app.Sessions.borrowClean;
import static io.cistern.servers.soak.app.Sessions.expectSession;
import static io.cistern.servers.soak.app.Sessions.insert;
import static io.cistern.servers.soak.app.Sessions.leaveState;

import io.cistern.redis.RedisConnectionFactory;
import io.cistern.servers.Note;
import io.cistern.servers.app.Sql;
import io.cistern.servers.soak.app.Meters.Event;
import io.lettuce.core.api.StatefulRedisConnection;
import io.lettuce.core.api.sync.RedisCommands;
import jakarta.enterprise.context.ApplicationScoped;
import jakarta.persistence.EntityManager;
import jakarta.persistence.PersistenceContext;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;

/** Requests that borrow, write and close. */
@ApplicationScoped
public class Shop {
  @PersistenceContext private EntityManager entities;

  /** A JPA transaction in the tenant's database, whose stored code may leave state. */
  public String order(String tenant, String id) {
    return inTransaction(
        tenant,
        () -> {
          try (Connection connection = borrowClean("orders", tenant)) {
            if (dice(4) == 0) {
              leaveState(connection);
            }
          }
          entities.persist(new Note(id));
        });
  }

  /** A JPA transaction with a second database, and so a two-phase commit. */
  public String auditedOrder(String tenant, String id) {
    return inTransaction(
        tenant,
        () -> {
          borrowClean("orders", tenant).close();
          entities.persist(new Note(id));
          try (Connection connection = borrowClean("audit", "audit")) {
            insert(connection, id);
          }
        });
  }

  /** A write outside JTA by a borrower who leaves its session in a mess. */
  public String visit(String tenant, String id) {
    return answer(
        tenant,
        () -> {
          try (Connection connection = borrowClean(oneOf("orders", "plain"), tenant)) {
            expect(true, connection.getAutoCommit());
            insert(connection, id);
            switch (dice(12)) {
              case 0 -> Sql.run(connection, "select set_config('app.mark', '" + id + "', false)");
              case 1 -> Sql.run(connection, "create temporary table scratch (n int)");
              case 2 -> connection.setSchema("pg_catalog");
              case 3 -> connection.setTransactionIsolation(Connection.TRANSACTION_SERIALIZABLE);
              case 4 -> {
                connection.setAutoCommit(false);
                insert(connection, ABANDONED + id);
              }
              case 5, 6 ->
                  expectSession(connection, tenant, leaveState(connection) + DEFAULT_MODES);
              case 7 -> Sql.run(connection, "insert into public.tickets (name) values ('left')");
              case 8 -> expectNoGeneratedId(connection);
              default -> {}
            }
          }
        });
  }

  /**
   * Has the pools see a read of a generated id. The manual does not protect a pool's very first
   * one, if it follows an insert that generated none.
   */
  public String readFirstIds(String tenant) {
    return answer(
        tenant,
        () -> {
          for (String pool : List.of("orders", "plain")) {
            try (Connection connection = borrowClean(pool, tenant)) {
              expectNoGeneratedId(connection);
            }
          }
        });
  }

  /** Calls a routine that leaves state, and that another pool has made only just now. */
  public String callNewRoutine(String tenant, String id) {
    String routine = "public." + id.replace(':', '_') + "()";
    return answer(
        tenant,
        () -> {
          Sql.run(
              Sql.pool("plain"),
              "create function " + routine + " returns text language sql as 'select enter()'");
          try (Connection connection = borrowClean(oneOf("orders", "lent"), tenant)) {
            Sql.run(connection, "select " + routine);
            expectSession(connection, tenant, Sessions.MARKED + DEFAULT_MODES);
            Meters.count(Event.STATE_LEFT_BY_NEW_ROUTINE);
            insert(connection, id);
          } finally {
            Sql.run(Sql.pool("plain"), "drop function " + routine);
          }
        });
  }

  /** A slow write under the cap that this server shares with another JVM. */
  public String restock(String database, String id) {
    return answer(
        database,
        () -> {
          try (Connection connection = borrowClean("stock", database)) {
            insert(connection, id);
            Sql.run(connection, "select pg_sleep(0.2)");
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
          try (StatefulRedisConnection<String, String> connection =
              Meters.timed(redis()::getConnection)) {
            RedisCommands<String, String> commands = connection.sync();
            expect(id, commands.echo(id));
            expect(
                "db=0 multi=-1",
                ("" + commands.clientInfo())
                    .replaceAll("(?s).*(db=\\d+).*(multi=\\S+).*", "$1 $2"));
            commands.rpush(tenant, id);
            switch (dice(8)) {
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

  private static void expectNoGeneratedId(Connection connection) throws SQLException {
    try {
      expect("no generated id", Sql.run(connection, "select lastval()"));
    } catch (SQLException e) {
      if (!"55000".equals(e.getSQLState())) {
        throw e;
      }
    }
  }

  private static RedisConnectionFactory redis() {
    return Sql.lookUp("redis/events");
  }
}
