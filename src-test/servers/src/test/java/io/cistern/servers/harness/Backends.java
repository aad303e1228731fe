package io.cistern.servers.harness;

import io.cistern.test.Postgres;
import io.cistern.test.Redis;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.HashMap;
import java.util.Map;

/** The suite's one PostgreSQL and one Redis, and the settings of pools on them and on H2. */
public final class Backends {
  private static Postgres postgres;
  private static Redis redis;

  private Backends() {}

  public static synchronized Postgres postgres() {
    if (postgres == null) {
      postgres = Postgres.start();
    }
    return postgres;
  }

  public static synchronized Redis redis() {
    if (redis == null) {
      redis = Redis.start();
    }
    return redis;
  }

  /** A pool on a database in the server's memory. Further settings come as names and values. */
  public static Map<String, String> h2(String database, String... more) {
    return with(
        Map.of(
            "url",
            "jdbc:h2:mem:" + database + ";DB_CLOSE_DELAY=-1",
            "driverPath",
            Archives.jarOf(org.h2.Driver.class).toString()),
        more);
  }

  /** A pool on one of PostgreSQL's databases. */
  public static Map<String, String> postgres(String database, String... more) {
    Postgres server = postgres();
    return with(
        Map.of(
            "url", server.url(server.port(), database),
            "username", server.username(),
            "password", server.password(),
            "driverPath", Archives.jarOf(org.postgresql.Driver.class).toString()),
        more);
  }

  /** The same through an XADataSource. */
  public static Map<String, String> postgresXa(String database, String... more) {
    return with(
        postgres(database, "dataSourceClassName", "org.postgresql.xa.PGXADataSource"), more);
  }

  /** Creates a database, and runs the statements in it. */
  public static void createDatabase(String database, String... statements) throws SQLException {
    postgres().execute("create database " + database);
    for (String sql : statements) {
      query(database, sql);
    }
  }

  /** Runs SQL on an unpooled connection, and returns the first value of any result. */
  public static String query(String database, String sql) throws SQLException {
    Postgres server = postgres();
    String url = server.url(server.port(), database);
    try (Connection connection =
            DriverManager.getConnection(url, server.username(), server.password());
        Statement statement = connection.createStatement()) {
      return statement.execute(sql) && statement.getResultSet().next()
          ? statement.getResultSet().getString(1)
          : null;
    }
  }

  /** How many sessions PostgreSQL has on a database. */
  public static int sessions(String database) {
    return Integer.parseInt(
        postgres()
            .query(
                "select count(*) from pg_stat_activity where backend_type = 'client backend' and datname = '"
                    + database
                    + "'"));
  }

  private static Map<String, String> with(Map<String, String> base, String... more) {
    Map<String, String> settings = new HashMap<>(base);
    for (int i = 0; i < more.length; i += 2) {
      settings.put(more[i], more[i + 1]);
    }
    return settings;
  }
}
