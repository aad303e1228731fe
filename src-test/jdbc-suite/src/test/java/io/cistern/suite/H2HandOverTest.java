package io.cistern.suite;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;

class H2HandOverTest extends HandOverContract {
  H2HandOverTest() {
    super(h2());
  }

  @Override
  Map<String, String> sessionChanges() {
    return Map.of(
        "set @tenant = 42", "select @tenant",
        "select set(@counter, 1)", "select @counter",
        "set schema other", "select current_schema",
        "set lock_timeout 1234", "select lock_timeout()",
        "set time zone '+03:00'", "select extract(timezone_hour from current_timestamp)");
  }

  @Override
  String namespaceQuery() {
    return "select current_schema";
  }

  @Override
  void moveToOther(Connection connection) throws SQLException {
    connection.setSchema("OTHER");
  }

  @Override
  String changeThatCommitsNothing() {
    return "set @a = 1";
  }

  @Override
  boolean hasReset() {
    return false;
  }

  @Override
  String temporaryTable() {
    return "create local temporary table scratch (a int)";
  }

  @Override
  String longQuery() {
    return "select max(x * x) from system_range(1, 3000000000)";
  }

  @Override
  String longQueriesRunning() {
    return "select count(*) from information_schema.sessions where executing_statement like 'select max%'";
  }
}
