package io.cistern.jdbc.internal.dialect;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The replication of MariaDB and MySQL. A position is a set of global transaction ids. */
final class MySqlReplication implements Replication {
  private @Nullable Boolean onMariaDb;

  @Override
  public ServerRole role(Connection connection) throws SQLException {
    List<String> row = Sql.row(connection, "SELECT @@global.read_only, @@global.innodb_read_only");
    return row.stream().allMatch(MySqlReplication::isOff)
        ? ServerRole.WRITABLE
        : ServerRole.REPLICA;
  }

  @Override
  public @Nullable ReplicationPosition written(Connection primary, boolean withEveryCommit)
      throws SQLException {
    if (!isMariaDb(primary)) {
      return executed(primary);
    }
    // A promoted server need not have logged what it replayed.
    List<String> row =
        Sql.row(
            primary, "SELECT @@global.log_bin, @@global.gtid_binlog_pos, @@global.gtid_slave_pos");
    return isOff(row.get(0)) ? null : ofMariaDb(row.get(1) + "," + row.get(2));
  }

  @Override
  public @Nullable ReplicationPosition replayed(Connection replica) throws SQLException {
    return isMariaDb(replica)
        ? ofMariaDb(Sql.value(replica, "SELECT @@global.gtid_current_pos"))
        : executed(replica);
  }

  private boolean isMariaDb(Connection connection) throws SQLException {
    if (onMariaDb == null) {
      onMariaDb = Sql.value(connection, "SELECT @@version").contains("MariaDB");
    }
    return onMariaDb;
  }

  private static @Nullable ReplicationPosition executed(Connection connection) throws SQLException {
    List<String> row = Sql.row(connection, "SELECT @@global.gtid_mode, @@global.gtid_executed");
    return row.get(0).equals("ON") ? ofMySql(row.get(1)) : null;
  }

  /** Reads ids of the form domain-server-number, and keeps the highest of each domain. */
  static ReplicationPosition ofMariaDb(String ids) {
    Map<String, String[]> highest = new HashMap<>();
    for (String id : ids.split(",", -1)) {
      if (!id.isBlank()) {
        String[] parts = id.strip().split("-", -1);
        highest.merge(
            parts[0], parts, (a, b) -> Long.parseLong(a[2]) >= Long.parseLong(b[2]) ? a : b);
      }
    }
    ReplicationPosition position = new ReplicationPosition();
    highest.values().forEach(id -> position.add(id[0] + "-" + id[1], 0, Long.parseLong(id[2])));
    return position;
  }

  /** Reads sets of the form uuid:1-5:7:tag:1-3, in which a tag holds for the ranges after it. */
  static ReplicationPosition ofMySql(String sets) {
    ReplicationPosition position = new ReplicationPosition();
    for (String set : sets.split(",", -1)) {
      String[] parts = set.strip().split(":", -1);
      String source = parts[0];
      for (int i = 1; i < parts.length; i++) {
        if (Character.isDigit(parts[i].charAt(0))) {
          String[] ends = parts[i].split("-", -1);
          position.add(source, Long.parseLong(ends[0]), Long.parseLong(ends[ends.length - 1]));
        } else {
          source = parts[0] + "-" + parts[i];
        }
      }
    }
    return position;
  }

  private static boolean isOff(String value) {
    return value.equals("0") || value.equals("OFF");
  }
}
