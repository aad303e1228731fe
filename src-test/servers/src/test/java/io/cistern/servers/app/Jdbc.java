package io.cistern.servers.app;

import jakarta.enterprise.context.ApplicationScoped;
import jakarta.transaction.Transactional;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import javax.sql.DataSource;

/** What tests outside the server ask of its JDBC pools. */
@ApplicationScoped
public class Jdbc {
  private final Queue<Connection> held = new ConcurrentLinkedQueue<>();
  private final Map<String, DataSource> kept = new ConcurrentHashMap<>();

  public String run(String pool, String sql) throws SQLException {
    return Sql.run(Sql.pool(pool), sql);
  }

  @Transactional
  public String runInTransaction(String pool, String sql) throws SQLException {
    return run(pool, sql);
  }

  public void runAndRollBack(String pool, String sql) throws Exception {
    Sql.transaction().begin();
    try {
      run(pool, sql);
    } finally {
      Sql.transaction().rollback();
    }
  }

  /** Looks the pool up only once, as an injected field does. */
  public String runOnKept(String pool, String sql) throws SQLException {
    return Sql.run(kept.computeIfAbsent(pool, Sql::pool), sql);
  }

  public void hold(String pool) throws SQLException {
    held.add(Sql.pool(pool).getConnection());
  }

  public void release() throws SQLException {
    held.remove().close();
  }
}
