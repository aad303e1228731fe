package io.cistern.example;

import jakarta.annotation.Resource;
import jakarta.enterprise.context.ApplicationScoped;
import jakarta.enterprise.event.Observes;
import jakarta.enterprise.event.Startup;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import javax.sql.DataSource;

/** Creates the table with plain JDBC. */
@ApplicationScoped
public class Schema {
  @Resource(name = "jdbc/main", lookup = "jdbc/main")
  @SuppressWarnings("NullAway.Init")
  private DataSource dataSource;

  void create(@Observes Startup event) throws SQLException {
    try (Connection connection = dataSource.getConnection();
        Statement statement = connection.createStatement()) {
      statement.execute(
          "create table if not exists guestbook ("
              + "id varchar(36) primary key, signed bigint, message varchar(200))");
    }
  }
}
