package io.cistern.servers;

import io.cistern.servers.harness.AppServer;
import io.cistern.servers.harness.Backends;
import java.util.Map;
import org.jboss.shrinkwrap.api.spec.WebArchive;

/** Prepares what {@link TransactionTest} uses. It stays outside the server. */
final class TransactionPools {
  private static final String CREATE = Note.TABLE.replace("table", "table if not exists");

  private TransactionPools() {}

  static WebArchive application(String name) throws Exception {
    Backends.createDatabase(
        "notes",
        Note.TABLE,
        "create table checked_late (n int unique deferrable initially deferred)");
    AppServer server = AppServer.current();
    server.bindJdbc("h2", Backends.h2("h2", "connectionInitSqls", CREATE));
    server.bindJdbc(
        "h2xa",
        Backends.h2(
            "h2xa",
            "connectionInitSqls",
            CREATE,
            "dataSourceClassName",
            "org.h2.jdbcx.JdbcDataSource"));
    server.bindJdbc("pg", Backends.postgres("notes"));
    server.bindJdbc("pgxa", Backends.postgresXa("notes"));
    server.bindJdbc("apart", Backends.postgres("notes", "jta", "false"));
    server.bindJdbc("single", Backends.postgres("notes", "maxTotal", "1", "maxWaitMillis", "1000"));
    return Applications.withJpa(Applications.withAssertions(name), Map.of("notes", "jdbc/pg"))
        .addClasses(InServer.class, Beans.class);
  }
}
