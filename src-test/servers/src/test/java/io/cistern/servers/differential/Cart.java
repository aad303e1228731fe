package io.cistern.servers.differential;

import jakarta.ejb.Remove;
import jakarta.ejb.Stateful;
import java.sql.Connection;
import java.sql.SQLException;
import javax.sql.DataSource;

/** A stateful bean that keeps one connection for its whole life. */
@Stateful(passivationCapable = false)
public class Cart {
  private Connection connection;

  public Connection open(DataSource source) throws SQLException {
    connection = source.getConnection();
    return connection;
  }

  public void add(String name) throws SQLException {
    Cases.insert(connection, name);
  }

  @Remove
  public void close() throws SQLException {
    connection.close();
  }
}
