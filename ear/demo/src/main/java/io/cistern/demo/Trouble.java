package io.cistern.demo;

import java.lang.System.Logger.Level;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import javax.sql.DataSource;

/** The three incidents that a pool's operator meets most often, each on threads of its own. */
final class Trouble {
  private static final int BURST_THREADS = 40;
  private static final long BURST_NANOS = TimeUnit.SECONDS.toNanos(20);

  private interface Work {
    void run() throws SQLException;
  }

  private final DataSource pool;

  /** Bounds what a held-down button can start. */
  private final Semaphore threads = new Semaphore(5 * BURST_THREADS);

  Trouble(DataSource pool) throws SQLException {
    this.pool = pool;
    execute("create alias if not exists sleep for 'java.lang.Thread.sleep(long)'");
  }

  void slowQuery() {
    start("slow-report", () -> execute("select 'yearly report', sleep(30000)"));
  }

  void leak() {
    start("forgetful-job", this::borrowAndForgetToClose);
  }

  void burst() {
    long begin = System.nanoTime();
    for (int i = 1; i <= BURST_THREADS; i++) {
      start(
          "burst-" + i,
          () -> {
            while (System.nanoTime() - begin < BURST_NANOS) {
              execute("select count(*), sleep(200) from guestbook");
            }
          });
    }
  }

  private void borrowAndForgetToClose() throws SQLException {
    Connection connection = pool.getConnection();
    connection.setAutoCommit(false);
    connection.createStatement().executeUpdate("delete from guestbook where message = 'spam'");
  }

  private void execute(String sql) throws SQLException {
    try (Connection connection = pool.getConnection();
        Statement statement = connection.createStatement()) {
      statement.execute(sql);
    }
  }

  private void start(String name, Work work) {
    if (threads.tryAcquire()) {
      Thread thread = new Thread(() -> run(name, work), name);
      thread.setDaemon(true);
      thread.start();
    }
  }

  private void run(String name, Work work) {
    try {
      work.run();
    } catch (SQLException e) {
      System.getLogger("io.cistern").log(Level.WARNING, name + " failed: " + e.getMessage());
    } finally {
      threads.release();
    }
  }
}
