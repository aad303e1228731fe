package io.cistern.suite;

import static org.assertj.core.api.Assertions.assertThat;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;
import org.junit.jupiter.api.Test;

class MariaDbHandOverTest extends HandOverContract {
  private static final String ALL_SETTINGS =
      "select group_concat(variable_name, '=', coalesce(session_value, '') order by variable_name) from information_schema.system_variables"
          + " where variable_scope = 'SESSION'";

  MariaDbHandOverTest() {
    super(mariaDb());
  }

  @Override
  Map<String, String> sessionChanges() {
    return Map.of(
        "set @tenant = 42", "select @tenant",
        "select @counter := 1", "select @counter",
        "SET max_statement_time = 12", ALL_SETTINGS,
        "/*!40101 set sql_mode = 'ANSI' */", "select @@sql_mode",
        "set character_set_results = utf8mb3", ALL_SETTINGS,
        "use other", "select database()",
        "select get_lock('mine', 0)", "select is_free_lock('mine')");
  }

  @Override
  String namespaceQuery() {
    return "select database()";
  }

  @Override
  void moveToOther(Connection connection) throws SQLException {
    connection.setCatalog("other");
  }

  @Override
  boolean hasReset() {
    return true;
  }

  @Override
  String longQuery() {
    return "select count(*) from seq_1_to_600 where sleep(0.1) = 0";
  }

  @Override
  String longQueriesRunning() {
    return "select count(*) from information_schema.processlist where state = 'User sleep'";
  }

  @Test
  void aCompoundStatementSetsUpEachSession() throws Exception {
    start("connectionInitSql=begin not atomic set @a = 1; set @b = 2; end; set @c = @a + @b");
    try (Connection connection = pool.getConnection()) {
      execute(connection, "set @c = 0");
    }
    try (Connection connection = pool.getConnection()) {
      assertThat(query(connection, "select @c")).isEqualTo("3");
    }
  }

  @Test
  void aResetLeavesTheSessionExactlyAsANewOne() throws Exception {
    database.execute(
        "set global character_set_client = latin1, global character_set_results = latin1, global character_set_connection = latin1");
    start(
        "maxTotal=1",
        "url="
            + url()
            + "?sessionVariables=lock_wait_timeout=77,time_zone='+03:00'&useServerPrepStmts=true",
        "defaultTransactionIsolation=READ_COMMITTED",
        "connectionInitSqls=set @role = 'app'",
        "poolPreparedStatements=true");
    String fresh = query(ALL_SETTINGS);
    assertThat(fresh)
        .contains("LOCK_WAIT_TIMEOUT=77", "TIME_ZONE=+03:00", "TX_ISOLATION=READ-COMMITTED");
    borrow(
        connection ->
            execute(
                connection,
                "set @role = 'admin', time_zone = '+00:00', tx_isolation = 'SERIALIZABLE', autocommit = 0"));
    assertThat(query(ALL_SETTINGS)).isEqualTo(fresh);
    assertThat(query("select concat(@role, char_length('é😀'), 'é😀')")).isEqualTo("app2é😀");
    assertThat(mbean.getCreatedCount()).as("%s", log).isEqualTo(1);
  }

  @Test
  void aSessionThatHadNoDatabaseIsReplacedAfterOneIsChosen() throws Exception {
    start("maxTotal=1", "url=" + database.url(relay.port(), ""));
    borrow(connection -> execute(connection, "use other"));
    assertThat(query("select database()")).isNull();
    borrow(connection -> connection.setCatalog("other"));
    assertThat(query("select database()")).isNull();
  }

  @Test
  void mySqlsDriverGetsACleanSessionToo() throws Exception {
    start("maxTotal=1", "url=" + url().replace("jdbc:mariadb:", "jdbc:mysql:"));
    String fresh = query(ALL_SETTINGS + " and variable_name not like 'TIMESTAMP'");
    String original = query("select database()");
    borrow(
        connection ->
            execute(
                connection,
                "set @tenant = 42, sql_mode = 'ANSI'",
                "use other",
                "create temporary table scratch (a int)"));
    assertThat(query(ALL_SETTINGS + " and variable_name not like 'TIMESTAMP'")).isEqualTo(fresh);
    assertThat(query("select concat(coalesce(@tenant, ''), database())")).isEqualTo(original);
    assertThat(mbean.getCreatedCount()).as("%s", log).isEqualTo(1);
  }
}
