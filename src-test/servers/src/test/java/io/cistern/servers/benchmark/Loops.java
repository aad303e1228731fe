package io.cistern.servers.benchmark;

import io.cistern.servers.app.Sql;
import io.cistern.test.JdbcWork;
import io.cistern.test.TimedLoop;
import jakarta.enterprise.context.ApplicationScoped;
import jakarta.transaction.UserTransaction;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import javax.sql.DataSource;

/** The measured work. It runs inside the server, on a request's thread. */
@ApplicationScoped
public class Loops {
  private static final int BATCH = 200;

  /** Keeps the compiler from removing the handle. */
  static Object sink;

  private interface Work {
    void run(DataSource pool, UserTransaction transaction) throws Exception;
  }

  /** Repeats the work for a time, and returns the nanoseconds that it took each time. */
  public double time(String name, String pool, String millis) throws Exception {
    Work work =
        switch (name) {
          case "borrow" -> (source, transaction) -> borrow(source);
          case "transaction" -> Loops::borrowInTransaction;
          case "query" -> Loops::queryInTransaction;
          default -> throw new IllegalArgumentException(name);
        };
    DataSource source = Sql.pool(pool);
    UserTransaction transaction = Sql.transaction();
    return TimedLoop.nanosPerRun(Long.parseLong(millis), () -> batch(work, source, transaction))
        / BATCH;
  }

  /** The same for one kind of {@link JdbcWork}, in microseconds. */
  public double timeWork(String name, String pool, String millis) throws Exception {
    DataSource source = Sql.pool(pool);
    JdbcWork work = JdbcWork.valueOf(name);
    work.run(source); // A pool that has rested may first validate its connection.
    return TimedLoop.nanosPerRun(Long.parseLong(millis), () -> work.run(source)) / 1000;
  }

  private static void batch(Work work, DataSource source, UserTransaction transaction)
      throws Exception {
    for (int i = 0; i < BATCH; i++) {
      work.run(source, transaction);
    }
  }

  private static void borrow(DataSource pool) throws SQLException {
    try (Connection connection = pool.getConnection()) {
      sink = connection;
    }
  }

  private static void borrowInTransaction(DataSource pool, UserTransaction transaction)
      throws Exception {
    transaction.begin();
    borrow(pool);
    transaction.commit();
  }

  private static void queryInTransaction(DataSource pool, UserTransaction transaction)
      throws Exception {
    transaction.begin();
    try (Connection connection = pool.getConnection();
        PreparedStatement query = connection.prepareStatement("select 1");
        ResultSet rows = query.executeQuery()) {
      rows.next();
    }
    transaction.commit();
  }
}
