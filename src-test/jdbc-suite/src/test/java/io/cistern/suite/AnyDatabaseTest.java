package io.cistern.suite;

import static io.cistern.suite.PoolFixture.execute;
import static io.cistern.suite.PoolFixture.query;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.cistern.suite.VendorProbes.Probe;
import io.cistern.test.Database;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.SQLNonTransientConnectionException;
import java.sql.SQLTransactionRollbackException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Stream;
import javax.sql.DataSource;
import javax.transaction.xa.XAResource;
import javax.transaction.xa.Xid;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * The hand-over and the commit, on the database that the property {@code cistern.url} names, or
 * else on those that the build starts. It creates only objects whose names begin with {@code
 * cistern_}, and drops them again.
 */
@ParameterizedClass
@MethodSource("targets")
class AnyDatabaseTest extends VendorFixture {
  /** Without an XA data source class, transactions are checked in one phase. */
  record Target(String url, String username, String password, String xaClass) {
    /** A report shows no more than this, since the URL may hold a password too. */
    @Override
    public String toString() {
      return url.split(":", 3)[1];
    }
  }

  private final Target target;
  private final String table = "cistern_" + ThreadLocalRandom.current().nextInt(1 << 30);
  private final VendorProbes vendor;
  private Connection direct;

  AnyDatabaseTest(Target target) {
    this.target = target;
    vendor = VendorProbes.of(target.toString());
  }

  static List<Target> targets() {
    String url = System.getProperty("cistern.url");
    if (url != null) {
      return List.of(
          new Target(
              url,
              System.getProperty("cistern.username", ""),
              Objects.toString(System.getenv("CISTERN_PASSWORD"), ""),
              System.getProperty("cistern.xa", "")));
    }
    return List.of(
        targetOf(PoolFixture.postgres(), "org.postgresql.xa.PGXADataSource"),
        targetOf(PoolFixture.mariaDb(), "org.mariadb.jdbc.MariaDbDataSource"),
        targetOf(PoolFixture.h2(), ""));
  }

  private static Target targetOf(Database database, String xaClass) {
    return new Target(database.url(), database.username(), database.password(), xaClass);
  }

  @Override
  List<String> address() {
    return List.of(
        "url=" + target.url(), "username=" + target.username(), "password=" + target.password());
  }

  @BeforeEach
  void createTable() throws SQLException {
    direct = DriverManager.getConnection(target.url(), target.username(), target.password());
    execute(direct, "create table " + table + " (a int not null primary key)");
  }

  @AfterEach
  void dropTable() throws SQLException {
    closePools();
    try (Connection connection = direct) {
      if (connection != null) {
        execute(connection, "drop table " + table);
      }
    }
  }

  private void insert(Connection connection, int value) throws SQLException {
    execute(connection, "insert into " + table + " values (" + value + ")");
  }

  private String stored() throws SQLException {
    return query(direct, "select coalesce(sum(a), 0) from " + table);
  }

  @Test
  void ordinaryWorkCostsNoResetAndNoConnection() throws Exception {
    start();
    for (int value = 1; value <= 3; value++) {
      int row = value;
      borrow(connection -> insert(connection, row));
      assertThat(query(pool, "select count(*) from " + table)).isEqualTo(Integer.toString(row));
    }
    assertThat(mbean.getSessionResetCount()).as("resets; see the log for the cause").isZero();
    assertThat(mbean.getCreatedCount()).isEqualTo(1);
  }

  @Test
  void uncommittedWorkIsRolledBack() throws Exception {
    start();
    borrow(
        connection -> {
          connection.setAutoCommit(false);
          insert(connection, 1);
          connection.commit();
          insert(connection, 2);
        });
    borrow(connection -> insert(connection, 4));
    assertThat(stored()).isEqualTo("5");
  }

  @Test
  void whatTheSettersChangedIsRestored() throws Exception {
    start();
    List<Object> fresh = new ArrayList<>();
    borrow(
        connection -> {
          fresh.addAll(properties(connection));
          connection.setTransactionIsolation(Connection.TRANSACTION_SERIALIZABLE);
          connection.setReadOnly(true);
          connection.setAutoCommit(false);
          query(connection, "select a from " + table);
        });
    borrow(
        connection -> {
          insert(connection, 1);
          assertThat(properties(connection)).isEqualTo(fresh);
        });
    assertThat(stored()).isEqualTo("1");
    assertThat(mbean.getCreatedCount()).isEqualTo(1);
  }

  private static List<Object> properties(Connection connection) throws SQLException {
    return Arrays.asList(
        connection.getAutoCommit(),
        connection.getTransactionIsolation(),
        connection.isReadOnly(),
        connection.getCatalog(),
        connection.getSchema());
  }

  @Test
  void stateThatSqlOrStoredCodeLeftIsGone() throws Exception {
    for (Probe probe : vendor.probes(table)) {
      execute(direct, probe.setUp().toArray(String[]::new));
      try {
        start();
        check(probe);
      } finally {
        pool.close();
        execute(direct, probe.tearDown().toArray(String[]::new));
      }
    }
  }

  private void check(Probe probe) throws Exception {
    List<String> seen = new ArrayList<>();
    borrow(connection -> seen.add(outcome(connection, probe.query())));
    borrow(
        connection -> {
          execute(connection, probe.change());
          assertThat(outcome(connection, probe.query()))
              .as(probe.change())
              .isNotEqualTo(seen.get(0));
        });
    borrow(
        connection ->
            assertThat(outcome(connection, probe.query()))
                .as(probe.change())
                .isEqualTo(seen.get(0)));
    if (vendor.hasReset()) {
      assertThat(mbean.getCreatedCount()).as("connections after " + probe.change()).isEqualTo(1);
    }
  }

  private static String outcome(Connection connection, String sql) {
    try {
      return Objects.toString(query(connection, sql), "");
    } catch (SQLException e) {
      return "fails";
    }
  }

  @Test
  void aBorrowerThatUnwrapsLeavesNoTransactionBehind() throws Exception {
    start();
    borrow(
        connection -> {
          Connection driver = connection.unwrap(VendorProbes.driverType(direct));
          driver.setAutoCommit(false);
          insert(driver, 1);
        });
    borrow(connection -> insert(connection, 2));
    assertThat(stored()).isEqualTo("2");
    assertThat(mbean.getCreatedCount()).isEqualTo(vendor.hasReset() ? 1 : 2);
  }

  @Test
  void aCommitAfterACaughtErrorStoresAllOrThrows() throws Exception {
    start();
    for (String failing : List.of("1", "'no number'")) {
      execute(direct, "delete from " + table);
      try (Connection connection = pool.getConnection()) {
        connection.setAutoCommit(false);
        insert(connection, 1);
        assertThatThrownBy(
                () -> execute(connection, "insert into " + table + " values (" + failing + ")"))
            .isInstanceOf(SQLException.class);
        // PostgreSQL takes no further work.
        int expected = catchThrowable(() -> insert(connection, 2)) == null ? 3 : 1;
        Throwable failure = catchThrowable(connection::commit);
        assertThat(failure)
            .satisfiesAnyOf(
                none -> assertThat(none).isNull(),
                lost -> assertThat(lost).isInstanceOf(SQLTransactionRollbackException.class));
        assertThat(stored()).isEqualTo(Integer.toString(failure == null ? expected : 0));
      }
    }
  }

  /** A wrong password could lock the real account, so the user is one that does not exist. */
  @Test
  void anUnknownUserIsRefusedAtOnce() {
    start("username=cistern_nobody", "password=not-a-password");
    assertThatThrownBy(pool::getConnection).isInstanceOf(SQLNonTransientConnectionException.class);
  }

  /** Db2's data source has no property for a URL. */
  private String[] xaSettings() {
    String parts = "serverName=$1;portNumber=$2;databaseName=$3;driverType=4";
    String properties = target.url().replaceFirst("jdbc:db2://(.+):(\\d+)/(\\w+).*", parts);
    String xaClass = "dataSourceClassName=" + target.xaClass();
    return properties.equals(target.url())
        ? new String[] {xaClass}
        : new String[] {xaClass, "url=", "connectionProperties=" + properties};
  }

  @Test
  void aJtaTransactionCommitsAndItsSiblingBranchesCanBeRecovered() throws Exception {
    if (target.xaClass().isEmpty()) {
      insert(beginJta(), 1);
      assertThat(commitJta()).isZero();
      assertThat(stored()).isEqualTo("1");
      return;
    }
    List<Xid> branches = List.of(xid, xid.sibling());
    List<XAResource> resources = new ArrayList<>();
    for (Xid branch : branches) {
      // Recovery needs a connection beside the branch's.
      DataSource source =
          deploy(
              Stream.concat(Stream.of(xaSettings()), Stream.of("maxTotal=2"))
                  .toArray(String[]::new));
      server.begin(branch);
      try (Connection connection = source.getConnection()) {
        insert(connection, resources.size() + 1);
      }
      resources.add(server.enlisted.get(0).getXAResource());
    }
    int[] votes = {resources.get(0).prepare(xid), resources.get(1).prepare(branches.get(1))};
    try {
      assertThat(resources.get(0).recover(XAResource.TMSTARTRSCAN))
          .as("what recovery sees; the user may lack the rights")
          .anyMatch(
              found -> Arrays.equals(found.getGlobalTransactionId(), xid.getGlobalTransactionId()));
    } finally {
      for (int i = 0; i < votes.length; i++) {
        if (votes[i] == XAResource.XA_OK) {
          resources.get(i).commit(branches.get(i), false);
        }
      }
    }
    assertThat(stored()).isEqualTo("3");
  }
}
