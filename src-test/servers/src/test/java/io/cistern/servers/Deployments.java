package io.cistern.servers;

import io.cistern.servers.harness.AppServer;
import io.cistern.servers.harness.Backends;
import java.util.Map;
import java.util.Set;
import org.jboss.shrinkwrap.api.asset.StringAsset;
import org.jboss.shrinkwrap.api.spec.WebArchive;

/** Prepares the databases, pools and applications of tests. It stays outside the server. */
final class Deployments {
  private static final String CREATE = Note.TABLE.replace("table", "table if not exists");
  private static final String CHECKED_LATE =
      "create table checked_late (n int unique deferrable initially deferred)";

  private Deployments() {}

  static WebArchive transactions() throws Exception {
    Backends.createDatabase("notes", Note.TABLE, CHECKED_LATE);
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
    return inServer("transactions", "jdbc/pg");
  }

  static WebArchive tenants() throws Exception {
    Backends.createDatabase("tenant_acme", Note.TABLE);
    Backends.createDatabase("tenant_zeta", Note.TABLE, CHECKED_LATE);
    AppServer.current()
        .bindJdbc("tenants", Backends.postgresXa("tenant_{key}", "knownKeys", "acme,zeta"));
    AppServer.current().bindJdbc("tenantsLocal", Backends.postgres("tenant_{key}"));
    if (!Set.of("glassfish", "payara").contains(AppServer.current().name())) {
      return inServer("tenants", "jdbc/tenants");
    }
    String listener = "<property name=\"eclipselink.session-event-listener\" value=\"%s\"/>";
    return inServer("tenants", "jdbc/tenants", listener.formatted(LoginScope.class.getName()))
        .addClass(LoginScope.class);
  }

  private static WebArchive inServer(String name, String dataSource, String... properties) {
    return Applications.withJpa(
            Applications.withAssertions(name), Map.of("notes", dataSource), properties)
        .addClasses(InServer.class, Beans.class);
  }

  /** Gives an application a web.xml with these elements. */
  static WebArchive describe(WebArchive war, String... elements) {
    return war.setWebXML(
        new StringAsset(
            """
            <web-app xmlns="https://jakarta.ee/xml/ns/jakartaee" version="6.0"
              xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
              xsi:schemaLocation="https://jakarta.ee/xml/ns/jakartaee https://jakarta.ee/xml/ns/jakartaee/web-app_6_0.xsd">
            %s</web-app>
            """
                .formatted(String.join("\n", elements))));
  }
}
