package io.cistern.servers;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.cistern.servers.app.ActionServlet;
import io.cistern.servers.app.Jdbc;
import io.cistern.servers.app.Sql;
import io.cistern.servers.differential.CaseRunner;
import io.cistern.servers.differential.Cases;
import io.cistern.servers.differential.hibernate.Attachment;
import io.cistern.servers.harness.AppServer;
import io.cistern.servers.harness.Archives;
import io.cistern.servers.harness.Backends;
import io.cistern.test.Database;
import io.cistern.test.MariaDb;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jboss.shrinkwrap.api.ShrinkWrap;
import org.jboss.shrinkwrap.api.asset.StringAsset;
import org.jboss.shrinkwrap.api.importer.ZipImporter;
import org.jboss.shrinkwrap.api.spec.JavaArchive;
import org.jboss.shrinkwrap.api.spec.WebArchive;

/**
 * The differential suite's databases, data sources and application. Each kind of data source exists
 * twice, as "own_KIND" and "cistern_KIND", with a database for each and both on their defaults.
 */
final class DifferentialSetup {
  static final String APPLICATION = "differential";
  static final List<String> KINDS = List.of("postgres", "postgres_xa", "mariadb", "mariadb_xa");

  /** A further pool on WildFly, so small that its rivals take every resting connection. */
  static final String MULTIPLEXED = "cistern_multiplexed_postgres";

  /** One class from each jar that the cases need. */
  private static final List<String> LIBRARIES =
      List.of(
          "org.apache.commons.logging.Log",
          "org.apache.ibatis.session.SqlSession",
          "org.flywaydb.core.Flyway",
          "org.flywaydb.database.mysql.MySQLDatabaseType",
          "org.flywaydb.database.postgresql.PostgreSQLDatabaseType",
          "org.quartz.Scheduler",
          "org.slf4j.Logger",
          "org.springframework.beans.BeansException",
          "org.springframework.core.Ordered",
          "org.springframework.jdbc.core.JdbcTemplate",
          "org.springframework.jndi.JndiTemplate",
          "org.springframework.transaction.TransactionStatus");

  private final AppServer server = AppServer.current();
  private final MariaDb mariaDb =
      MariaDb.start("innodb_lock_wait_timeout=20", "lock_wait_timeout=20");

  /** An unpooled connection to each data source's database. */
  private final Map<String, Connection> databases = new LinkedHashMap<>();

  void install() throws Exception {
    for (String kind : KINDS) {
      Map<String, String> own = createDatabase("own_" + kind);
      own.put("enableSharingForDirectLookups", "true");
      own.put("steadypoolsize", "1");
      boolean xa = kind.endsWith("_xa");
      server.bindServersOwn("own_" + kind, own, dataSourceClass(kind), xa);

      Map<String, String> cistern = createDatabase("cistern_" + kind);
      if (xa) {
        cistern.put("dataSourceClassName", dataSourceClass(kind));
      }
      server.bindJdbc("cistern_" + kind, cistern);
    }
    if (multiplexes()) {
      Map<String, String> settings = createDatabase(MULTIPLEXED);
      settings.putAll(
          Map.of("multiplexing", "true", "maxTotal", String.valueOf(CaseRunner.RIVALS)));
      server.bindJdbc(MULTIPLEXED, settings);
    }
    bindJobRepository();
    server.deploy(Archives.export(application()));
  }

  boolean multiplexes() {
    return server.profile().equals("wildfly");
  }

  /** Has the batch runtime keep its own records where the server's page says. */
  private void bindJobRepository() throws Exception {
    if (server.name().equals("wildfly")) {
      Backends.createDatabase("jobs");
      server.bindServersOwn(
          "jobs", Backends.postgres("jobs"), dataSourceClass("postgres_xa"), /* xa= */ true);
      server.bind("jobs", "/subsystem=batch-jberet/jdbc-job-repository=jobs:add(data-source=jobs)");
    } else if (server.name().equals("glassfish")) {
      server.bindJdbc(
          "jobs",
          Map.of(
              "dataSourceClassName", "org.apache.derby.jdbc.EmbeddedXADataSource",
              "connectionProperties", "databaseName=memory:jobs;createDatabase=create",
              "sessionReset", "NEVER"));
      server.bind(
          "jobs",
          "set configs.config.server-config.batch-runtime-configuration.data-source-lookup-name=jdbc/jobs");
    }
  }

  void remove() throws Exception {
    try (mariaDb) {
      server.undeploy(APPLICATION + ".war");
      for (String kind : KINDS) {
        server.unbindServersOwn("own_" + kind, kind.endsWith("_xa"));
        server.unbind("cistern_" + kind);
      }
      if (multiplexes()) {
        server.unbind(MULTIPLEXED);
      }
      for (Connection connection : databases.values()) {
        connection.close();
      }
    }
  }

  /** Keeps what one case has left in the server's own pool from reaching the next case. */
  void renewServersOwn(String kind) throws Exception {
    if (kind.startsWith("mariadb")) {
      // Liberty can lose track of a session that holds locks.
      Connection database = database("own_" + kind);
      Sql.run(
          database,
          """
          for other in (select id from information_schema.processlist where db = database() and id != connection_id())
          do begin declare continue handler for sqlexception begin end; kill other.id; end; end for
          """);
    }
    server.flushServersOwn("own_" + kind, kind.endsWith("_xa"));
  }

  Connection database(String dataSource) {
    return databases.get(dataSource);
  }

  private static String dataSourceClass(String kind) {
    return switch (kind) {
      case "postgres" -> "org.postgresql.ds.PGSimpleDataSource";
      case "postgres_xa" -> "org.postgresql.xa.PGXADataSource";
      default -> "org.mariadb.jdbc.MariaDbDataSource";
    };
  }

  /** Creates a database with the cases' tables, and returns a pool's settings for it. */
  private Map<String, String> createDatabase(String name) throws IOException, SQLException {
    boolean postgres = name.contains("postgres");
    Database host = postgres ? Backends.postgres() : mariaDb;
    host.execute("create database " + name);
    String url = host.url(host.port(), name);
    Connection connection = DriverManager.getConnection(url, host.username(), host.password());
    databases.put(name, connection);
    String script =
        postgres
            ? """
              alter database %s set lock_timeout = '20s';
              set lock_timeout = '20s';
              create table items (id serial primary key, name text unique, version int default 0);
              create table attachments (id int primary key, name text, bytes oid, notes oid);
              create function twice(n int) returns int return 2 * n;
              """
                    .formatted(name)
                + quartzTables("postgres")
            : """
              create table items (id int auto_increment primary key, name varchar(20) unique, version int default 0);
              create table attachments (id int primary key, name text, bytes blob, notes text);
              create function twice(n int) returns int return 2 * n;
              """
                + quartzTables("mysql_innodb");
    for (String sql : script.strip().split(";", 0)) {
      Sql.run(connection, sql);
    }
    Class<?> driver = postgres ? org.postgresql.Driver.class : org.mariadb.jdbc.Driver.class;
    return new HashMap<>(
        Map.of(
            "url", url,
            "username", host.username(),
            "password", host.password(),
            "driverPath", Archives.jarOf(driver).toString()));
  }

  private static String quartzTables(String database) throws IOException {
    try (InputStream script =
        ClassLoader.getSystemResourceAsStream(
            "org/quartz/impl/jdbcjobstore/tables_" + database + ".sql")) {
      return new String(script.readAllBytes(), UTF_8).replaceAll("(?m)^(#|--).*", "");
    }
  }

  private WebArchive application() throws ClassNotFoundException {
    WebArchive war =
        ShrinkWrap.create(WebArchive.class, APPLICATION + ".war")
            .addClasses(ActionServlet.class, Jdbc.class, Sql.class)
            .addPackage(Cases.class.getPackage())
            .addAsWebInfResource(new StringAsset(""), "beans.xml")
            .addAsResource("differential/portable.xml", "META-INF/batch-jobs/portable.xml")
            .addAsResource(
                Applications.persistenceXml(
                    forEachDataSource(
                        """
                        <persistence-unit name="%s">
                          <jta-data-source>jdbc/%1$s</jta-data-source>
                          <shared-cache-mode>NONE</shared-cache-mode>
                        </persistence-unit>
                        """)),
                "META-INF/persistence.xml");
    for (String type : LIBRARIES) {
      war.addAsLibrary(jarOf(type));
    }
    if (server.name().equals("wildfly")) {
      war.addPackage(Attachment.class.getPackage())
          .addAsResource("differential/jberet.xml", "META-INF/batch-jobs/jberet.xml")
          .addAsWebInfResource("differential/jboss-all.xml", "jboss-all.xml")
          .addAsLibrary(jberetsJdbcClasses());
    }
    return Deployments.describe(
        war,
        forEachDataSource(
            """
            <persistence-context-ref>
              <persistence-context-ref-name>%s</persistence-context-ref-name>
              <persistence-unit-name>%1$s</persistence-unit-name>
            </persistence-context-ref>
            """));
  }

  /** The jar's other readers and writers need dozens of libraries. */
  private static JavaArchive jberetsJdbcClasses() throws ClassNotFoundException {
    return ShrinkWrap.create(ZipImporter.class, "jberet-support.jar")
        .importFrom(
            jarOf("org.jberet.support.io.ItemReaderWriterBase"),
            path ->
                path.get()
                    .matches(
                        ".*(beans.xml|/_private/|/JdbcItem|/UnicodeBOM|/(Json)?ItemReaderWriterBase).*"))
        .as(JavaArchive.class);
  }

  private String forEachDataSource(String xml) {
    return databases.keySet().stream().map(xml::formatted).collect(Collectors.joining());
  }

  private static File jarOf(String type) throws ClassNotFoundException {
    return Archives.jarOf(Class.forName(type, false, Cases.class.getClassLoader())).toFile();
  }
}
