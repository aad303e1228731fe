package io.cistern.servers;

import static io.cistern.servers.app.Sql.pool;
import static io.cistern.servers.app.Sql.run;
import static org.awaitility.Awaitility.await;

import io.cistern.mbeans.ObjectNames;
import io.cistern.servers.app.Sql;
import jakarta.transaction.Status;
import jakarta.transaction.UserTransaction;
import java.lang.management.ManagementFactory;
import java.sql.SQLException;
import java.time.Duration;
import java.util.UUID;
import javax.management.MBeanServer;
import javax.management.ObjectName;
import javax.sql.DataSource;
import org.junit.jupiter.api.AfterEach;

/** For tests that run inside the server. Each must leave no connection out. */
abstract class InServer {
  static final Duration PATIENCE = Duration.ofMinutes(1);

  @AfterEach
  void leavesNoConnectionOut() throws Exception {
    if (transaction().getStatus() != Status.STATUS_NO_TRANSACTION) {
      transaction().rollback();
    }
    transaction().setTransactionTimeout(0);
    MBeanServer beans = ManagementFactory.getPlatformMBeanServer();
    for (ObjectName pool : beans.queryNames(ObjectNames.ALL_POOLS, null)) {
      if (beans.getAttribute(pool, "Kind").equals("JDBC")) {
        await(pool + " to have no connection out")
            .pollDelay(Duration.ZERO)
            .pollInSameThread()
            .atMost(PATIENCE)
            .until(() -> beans.getAttribute(pool, "NumActive").equals(0));
      }
    }
  }

  static UserTransaction transaction() {
    return Sql.transaction();
  }

  static String newName() {
    return UUID.randomUUID().toString();
  }

  static String insertOf(String name) {
    return "insert into notes values ('" + name + "')";
  }

  static String countOf(String name) {
    return "select count(*) from notes where name = '" + name + "'";
  }

  /** Inserts a new note, and returns its name. */
  static String insert(String pool) throws SQLException {
    return insert(pool(pool));
  }

  static String insert(DataSource pool) throws SQLException {
    String name = newName();
    run(pool, insertOf(name));
    return name;
  }

  static boolean stored(String pool, String name) throws SQLException {
    return stored(pool(pool), name);
  }

  static boolean stored(DataSource pool, String name) throws SQLException {
    return run(pool, countOf(name)).equals("1");
  }
}
