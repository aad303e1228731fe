package io.cistern.servers;

import io.cistern.jdbc.KeyedDataSource;
import io.cistern.servers.app.Sql;
import jakarta.enterprise.context.Dependent;
import jakarta.transaction.Transactional;
import java.sql.SQLException;
import java.util.List;
import javax.sql.DataSource;

@Dependent
public class Crash {
  @Transactional
  public void insertEverywhereAndHalt() throws SQLException {
    KeyedDataSource tenants = Sql.pool("crashTenants").unwrap(KeyedDataSource.class);
    for (DataSource pool :
        List.of(Sql.pool("crash"), tenants.forKey("one"), tenants.forKey("two"))) {
      Sql.run(pool, "insert into notes values ('before the crash')");
    }
    System.setProperty(HaltingDataSource.ARMED, "true");
  }
}
