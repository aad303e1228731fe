package io.cistern.bench;

import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import io.agroal.api.AgroalDataSource;
import io.agroal.api.configuration.supplier.AgroalDataSourceConfigurationSupplier;
import io.agroal.api.security.NamePrincipal;
import io.agroal.api.security.SimplePassword;
import io.cistern.jdbc.CisternDataSource;
import io.cistern.test.Postgres;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import javax.sql.DataSource;
import org.apache.commons.dbcp2.BasicDataSource;

/** Makes each pool with its own defaults, but for the address and the size. */
final class Pools {
  static final List<String> NAMES = List.of("cistern", "hikari", "agroal", "dbcp");

  private Pools() {}

  static DataSource onStub(String pool, String url, int size) throws SQLException {
    return open(pool, StubDriver.class.getName(), url, "sa", "", size);
  }

  static DataSource onPostgres(String pool, Postgres database, int port, int size)
      throws SQLException {
    return open(
        pool,
        "org.postgresql.Driver",
        database.url(port),
        database.username(),
        database.password(),
        size);
  }

  static DataSource open(
      String pool, String driver, String url, String user, String password, int size)
      throws SQLException {
    switch (pool) {
      case "cistern" -> {
        CisternDataSource cistern = new CisternDataSource();
        cistern.setDriverClassName(driver);
        cistern.setUrl(url);
        cistern.setUsername(user);
        cistern.setPassword(password);
        cistern.setMaxTotal(size);
        return cistern;
      }
      case "hikari" -> {
        HikariConfig hikari = new HikariConfig();
        hikari.setDriverClassName(driver);
        hikari.setJdbcUrl(url);
        hikari.setUsername(user);
        hikari.setPassword(password);
        hikari.setMaximumPoolSize(size);
        return new HikariDataSource(hikari);
      }
      case "agroal" -> {
        return AgroalDataSource.from(
            new AgroalDataSourceConfigurationSupplier()
                .connectionPoolConfiguration(
                    agroal ->
                        agroal
                            .maxSize(size)
                            .connectionFactoryConfiguration(
                                factory ->
                                    factory
                                        .connectionProviderClassName(driver)
                                        .jdbcUrl(url)
                                        .principal(new NamePrincipal(user))
                                        .credential(new SimplePassword(password)))));
      }
      case "dbcp" -> {
        BasicDataSource dbcp = new BasicDataSource();
        dbcp.setDriverClassName(driver);
        dbcp.setUrl(url);
        dbcp.setUsername(user);
        dbcp.setPassword(password);
        dbcp.setMaxTotal(size);
        dbcp.setMaxIdle(size);
        return dbcp;
      }
      default -> throw new IllegalArgumentException(pool);
    }
  }

  /**
   * A Cistern pool on the stub driver, with room for one connection for each of so many tenants.
   */
  static CisternDataSource tenants(int keys) throws SQLException {
    CisternDataSource pool = (CisternDataSource) onStub("cistern", StubDriver.URL + "/{key}", keys);
    pool.setPoolName("tenants");
    return pool;
  }

  /** Has the compiler see the pool's calls go to three drivers, as in a server with several. */
  static void useThreeDrivers(String pool, Postgres database) throws Exception {
    List<DataSource> sources =
        List.of(
            onStub(pool, StubDriver.URL, 1),
            open(pool, "org.h2.Driver", "jdbc:h2:mem:bench", "sa", "", 1),
            onPostgres(pool, database, database.port(), 1));
    for (int round = 0; round < 10_000; round++) {
      for (DataSource source : sources) {
        query(source, "select cast(? as int)");
      }
    }
    for (DataSource source : sources) {
      close(source);
    }
  }

  static void close(DataSource pool) throws Exception {
    ((AutoCloseable) pool).close();
  }

  /** Borrows, runs a query with one parameter, reads its one number and closes everything. */
  static int query(DataSource pool, String sql) throws SQLException {
    try (Connection connection = pool.getConnection()) {
      return query(connection, sql);
    }
  }

  static int query(Connection connection, String sql) throws SQLException {
    try (PreparedStatement statement = connection.prepareStatement(sql)) {
      statement.setInt(1, 42);
      try (ResultSet rows = statement.executeQuery()) {
        return rows.next() ? rows.getInt(1) : 0;
      }
    }
  }

  /** Returns the closed handle, so that a benchmark cannot have its allocation optimized away. */
  static Connection borrowAndClose(DataSource pool) throws SQLException {
    Connection connection = pool.getConnection();
    connection.close();
    return connection;
  }
}
