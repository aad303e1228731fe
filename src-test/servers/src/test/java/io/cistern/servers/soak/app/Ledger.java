package io.cistern.servers.soak.app;

import static io.cistern.servers.soak.app.Requests.answerWith;
import static io.cistern.servers.soak.app.Requests.dice;
import static io.cistern.servers.soak.app.Requests.expect;
import static io.cistern.servers.soak.app.Requests.rest;

import io.cistern.jdbc.ReadOnlyScope;
import io.cistern.servers.app.Sql;
import io.cistern.servers.soak.app.Meters.Event;
import jakarta.enterprise.context.ApplicationScoped;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;

/**
 * Requests on the pool that has a standby. Only the caller knows whether a failover may have lost a
 * write, so the answers say what was seen.
 */
@ApplicationScoped
public class Ledger {
  private record Read(boolean found, boolean onReplica) {}

  /** Writes and reads at once. Answers whether the write was found, and its server's port. */
  public String post(String tenant, String id) {
    return answerWith(
        tenant,
        () ->
            switch (dice(3)) {
              case 0 -> postInJta(tenant, id);
              case 1 -> postAndReadOnOneHandle(tenant, id);
              default -> postDuringARead(tenant, id);
            });
  }

  /** Answers whether read-only work finds a write. */
  public String find(String tenant, String id) {
    return answerWith(
        tenant,
        () -> {
          if (dice(2) == 0) {
            return " " + readInScope(tenant, id).found();
          }
          try (Connection connection = borrow()) {
            connection.setReadOnly(true);
            rest();
            return " " + read(connection, tenant, id).found();
          }
        });
  }

  private static String postInJta(String tenant, String id) throws Exception {
    Sql.transaction().begin();
    String port = write(id);
    Sql.transaction().commit();
    return " " + readInScope(tenant, id).found() + " " + port;
  }

  private static String postAndReadOnOneHandle(String tenant, String id) throws Exception {
    try (Connection connection = borrow()) {
      connection.setAutoCommit(false);
      connection.setReadOnly(true);
      read(connection, tenant, id);
      connection.commit();
      connection.setReadOnly(false);
      String port = write(connection, id);
      connection.commit();
      connection.setReadOnly(true);
      return " " + read(connection, tenant, id).found() + " " + port;
    }
  }

  /** A transaction cannot leave its replica, so its second read has to wait there. */
  private static String postDuringARead(String tenant, String id) throws Exception {
    try (Connection reader = borrow()) {
      reader.setAutoCommit(false);
      reader.setReadOnly(true);
      read(reader, tenant, id);
      String port = write(id);
      Read second = read(reader, tenant, id);
      if (second.onReplica()) {
        Meters.count(Event.WRITE_AWAITED_ON_REPLICA);
      }
      return " " + second.found() + " " + port;
    }
  }

  private static Read readInScope(String tenant, String id) throws Exception {
    try (ReadOnlyScope scope = ReadOnlyScope.open()) {
      Sql.transaction().begin();
      Read read;
      try (Connection connection = borrow()) {
        read = read(connection, tenant, id);
      }
      Sql.transaction().commit();
      return read;
    }
  }

  private static Read read(Connection connection, String tenant, String id) throws SQLException {
    try (PreparedStatement select =
        connection.prepareStatement(
            "select count(*) > 0, pg_is_in_recovery(), current_schema() from notes where name = ?")) {
      select.setString(1, id);
      ResultSet row = select.executeQuery();
      row.next();
      expect(tenant, row.getString(3));
      Meters.count(row.getBoolean(2) ? Event.READ_ON_REPLICA : Event.READ_ON_PRIMARY);
      return new Read(row.getBoolean(1), row.getBoolean(2));
    }
  }

  private static String write(String id) throws Exception {
    try (Connection connection = borrow()) {
      return write(connection, id);
    }
  }

  private static String write(Connection connection, String id) throws SQLException {
    return Sql.run(
        connection, "insert into notes values ('" + id + "') returning current_setting('port')");
  }

  private static Connection borrow() throws Exception {
    return Meters.timed(Sql.pool("ledger")::getConnection);
  }
}
