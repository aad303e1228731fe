package io.cistern.servers.differential;

import io.cistern.servers.app.Sql;
import jakarta.enterprise.context.Dependent;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.lang.reflect.InvocationTargetException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import javax.sql.DataSource;

/** Runs one case on one data source. */
@Dependent
public class CaseRunner {
  /** As many threads as a multiplexing pool has connections compete with a case for them. */
  public static final int RIVALS = 4;

  /** Returns the case's result on one line. After "threw", further lines give the stack. */
  public String run(String type, String method, String dataSource) throws Exception {
    Cases cases = Class.forName(type).asSubclass(Cases.class).getConstructor().newInstance();
    cases.setUp(dataSource);
    ExecutorService threads = Executors.newCachedThreadPool();
    AtomicBoolean done = new AtomicBoolean();
    List<Future<?>> rivals = new ArrayList<>();
    while (dataSource.contains("multiplexed") && rivals.size() < RIVALS) {
      rivals.add(threads.submit(() -> compete(cases.source, done)));
    }
    try {
      return String.valueOf(cases.getClass().getMethod(method).invoke(cases));
    } catch (InvocationTargetException e) {
      StringWriter stack = new StringWriter();
      e.getCause().printStackTrace(new PrintWriter(stack));
      return "threw\n" + stack;
    } finally {
      cases.tearDown();
      done.set(true);
      threads.shutdown();
      for (Future<?> rival : rivals) {
        rival.get();
      }
    }
  }

  /** Keeps a connection busy, in other modes than the cases have. */
  private static Void compete(DataSource source, AtomicBoolean done) throws SQLException {
    while (!done.get()) {
      try (Connection connection = source.getConnection()) {
        connection.setReadOnly(true);
        connection.setAutoCommit(false);
        Sql.run(connection, "select pg_sleep(0.002)");
      }
    }
    return null;
  }
}
