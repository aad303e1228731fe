package io.cistern.suite;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.Nested;
import org.postgresql.jdbc.PgConnection;

class DifferentialTest {
  @Nested
  class OnPostgres extends DifferentialContract {
    OnPostgres() {
      super(postgres());
    }

    @Override
    List<String> namespaces() {
      return List.of("public", "elsewhere");
    }

    @Override
    void moveTo(Connection connection, String namespace) throws SQLException {
      connection.setSchema(namespace);
    }

    @Override
    List<String> modeQueries() {
      return List.of(
          "show transaction_isolation", "show transaction_read_only", "show search_path");
    }

    @Override
    List<String> modeStatements() {
      return List.of(
          "set session characteristics as transaction isolation level repeatable read",
          "set transaction read only",
          "set search_path = elsewhere");
    }

    @Override
    Class<? extends Connection> driversClass() {
      return PgConnection.class;
    }

    @Override
    boolean isDoomed(Connection bare) throws SQLException {
      return bare.unwrap(PgConnection.class).getTransactionState()
          == org.postgresql.core.TransactionState.FAILED;
    }
  }

  @Nested
  class OnMariaDb extends OnMySqlProtocol {
    @Override
    Class<? extends Connection> driversClass() {
      return org.mariadb.jdbc.Connection.class;
    }
  }

  @Nested
  class WithMySqlsDriver extends OnMySqlProtocol {
    @Override
    String urlAt(int port) {
      return database.url(port).replace("mariadb", "mysql");
    }

    @Override
    Class<? extends Connection> driversClass() {
      return com.mysql.cj.jdbc.JdbcConnection.class;
    }
  }

  abstract static class OnMySqlProtocol extends DifferentialContract {
    OnMySqlProtocol() {
      super(mariaDb());
    }

    @Override
    List<String> namespaces() {
      return List.of(database.query("select database()"), "elsewhere");
    }

    @Override
    void moveTo(Connection connection, String namespace) throws SQLException {
      connection.setCatalog(namespace);
    }

    @Override
    List<String> modeQueries() {
      return List.of(
          "select concat(@@autocommit, @@tx_read_only, @@tx_isolation, database())",
          "select @@in_transaction");
    }

    @Override
    List<String> modeStatements() {
      return List.of(
          "set session transaction isolation level read committed",
          "set session transaction read only",
          "use elsewhere");
    }
  }

  @Nested
  class OnH2 extends DifferentialContract {
    OnH2() {
      super(h2());
    }

    @Override
    List<String> namespaces() {
      return List.of("PUBLIC", "ELSEWHERE");
    }

    @Override
    void moveTo(Connection connection, String namespace) throws SQLException {
      connection.setSchema(namespace);
    }

    @Override
    List<String> modeQueries() {
      return List.of("select autocommit()", "select current_schema");
    }

    @Override
    List<String> modeStatements() {
      return List.of(
          "set schema elsewhere",
          "set session characteristics as transaction isolation level repeatable read");
    }

    @Override
    Class<? extends Connection> driversClass() {
      return org.h2.jdbc.JdbcConnection.class;
    }
  }
}
