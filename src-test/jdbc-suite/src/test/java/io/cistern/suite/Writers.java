package io.cistern.suite;

import static io.cistern.suite.PoolFixture.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.cistern.test.Database;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicIntegerArray;
import javax.sql.DataSource;

/** Four threads that insert each number once, two of them in transactions, and note the outcome. */
final class Writers {
  private static final int THREADS = 4;

  final Set<Integer> acknowledged = ConcurrentHashMap.newKeySet();
  final Map<Integer, SQLException> failed = new ConcurrentHashMap<>();
  final List<SQLException> failedBorrows = new CopyOnWriteArrayList<>();

  private final String table;
  private final AtomicInteger numbers = new AtomicInteger();
  private final AtomicIntegerArray lastWritten = new AtomicIntegerArray(THREADS);
  private final List<Future<?>> running = new ArrayList<>();
  private volatile boolean stopped;

  Writers(DataSource pool, String table, ExecutorService threads) {
    this.table = table;
    for (int i = 0; i < THREADS; i++) {
      int writer = i;
      running.add(
          threads.submit(
              () -> {
                while (!stopped) {
                  write(pool, writer);
                  Thread.sleep(5);
                }
                return null;
              }));
    }
    awaitEach();
  }

  private void write(DataSource pool, int writer) {
    try (Connection connection = pool.getConnection()) {
      int number = numbers.incrementAndGet();
      try {
        connection.setAutoCommit(writer % 2 == 0);
        PoolFixture.execute(connection, "insert into " + table + " values (" + number + ")");
        if (writer % 2 != 0) {
          connection.commit();
        }
        acknowledged.add(number);
        lastWritten.set(writer, number);
      } catch (SQLException e) {
        failed.put(number, e);
      }
    } catch (SQLException e) {
      failedBorrows.add(e);
    }
  }

  /**
   * Waits until each thread has stored a number drawn after this call, and returns the last before.
   */
  int awaitEach() {
    int drawn = numbers.get();
    for (int i = 0; i < THREADS; i++) {
      int writer = i;
      eventually(() -> assertThat(lastWritten.get(writer)).isGreaterThan(drawn));
    }
    return drawn;
  }

  void stop() throws Exception {
    stopped = true;
    for (Future<?> writer : running) {
      writer.get();
    }
  }

  List<Integer> storedOn(Database server) throws SQLException {
    List<Integer> stored = new ArrayList<>();
    try (Connection connection = server.connect();
        ResultSet rows = connection.createStatement().executeQuery("select a from " + table)) {
      while (rows.next()) {
        stored.add(rows.getInt(1));
      }
    }
    return stored;
  }
}
