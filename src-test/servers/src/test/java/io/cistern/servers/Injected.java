package io.cistern.servers;

import io.cistern.servers.app.Sql;
import jakarta.annotation.Resource;
import jakarta.enterprise.context.Dependent;
import java.sql.SQLException;
import javax.sql.DataSource;

/** Uses a pool through {@code @Resource}, which also shows GlassFish's applications the RAR. */
@Dependent
public class Injected {
  @Resource(name = "jdbc/main", lookup = "jdbc/main")
  private DataSource dataSource;

  public String query(String sql) throws SQLException {
    return Sql.run(dataSource, sql);
  }
}
