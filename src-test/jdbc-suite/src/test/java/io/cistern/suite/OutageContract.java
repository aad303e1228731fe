package io.cistern.suite;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cistern.mbeans.ObjectNames;
import io.cistern.test.Database;
import io.cistern.test.Ports;
import io.cistern.test.Relay;
import io.cistern.test.Relay.Direction;
import io.cistern.test.Relay.Fault;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLNonTransientConnectionException;
import java.sql.SQLTransientConnectionException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.assertj.core.util.Throwables;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Outages, from which a pool on any database must recover by itself. */
abstract class OutageContract extends PoolFixture {
  OutageContract(Database database) {
    super(database);
  }

  /** Makes a user who can log in to the test database. */
  abstract void createUser(String name, String password);

  abstract void changePassword(String name, String password);

  @Test
  void noRequestFailsAfterARestartUnderIdleConnections() throws Exception {
    start();
    warm(4);
    database.restart();
    awaitSuspicion();
    warm(4);
    assertThat(mbean.getDestroyedByReason()).containsEntry("INVALID", 4L);
  }

  @Test
  void connectionsThatDieTogetherCostOneRequest() throws Exception {
    start("validateAfterIdleMillis=60000");
    warm(5);
    relay.cut();
    assertThatThrownBy(() -> query("select 1")).isInstanceOf(SQLException.class);
    warm(5);
  }

  @Test
  void aBorrowKeepsItsDeadlineWhenTheNetworkGoesSilentAndThePoolRecovers() throws Exception {
    start("maxTotal=3", "validationQueryTimeout=2", "connectTimeoutMillis=5000");
    warm(3);
    pool.setMaxWaitMillis(1000);
    relay.existing(Fault.SWALLOW, Direction.BOTH);
    relay.next(Relay.ALL, Fault.STALL, Direction.BOTH);
    awaitSuspicion();
    long start = System.nanoTime();
    assertThatThrownBy(pool::getConnection)
        .isInstanceOf(SQLTransientConnectionException.class)
        .hasMessageContaining("timed out after 1000 ms");
    assertThat(Duration.ofNanos(System.nanoTime() - start))
        .isBetween(Duration.ofMillis(1000), Duration.ofMillis(1900));
    relay.heal();
    pool.setMaxWaitMillis(30_000);
    warm(3);
  }

  @Test
  void aLoginThatNeverAnswersDoesNotStopBorrowers() throws Exception {
    relay.next(1, Fault.SWALLOW, Direction.BOTH);
    start("maxWaitMillis=8000");
    assertThat(query("select 1")).isEqualTo("1");
    assertThat(relay.accepted()).isGreaterThan(1);
  }

  @Test
  void anOutageIsLoggedOnceWhenItStartsAndOnceWhenItEnds() throws Exception {
    relay.next(Relay.ALL, Fault.CUT, Direction.BOTH);
    relay.retarget(Ports.free());
    start("minIdle=2", "maxWaitMillis=200");
    eventually(() -> assertThat(mbean.getHealth()).isEqualTo("DOWN"));
    for (int attempt = 0; attempt < 3; attempt++) {
      assertThatThrownBy(pool::getConnection)
          .hasMessageContaining("Last failure to connect")
          .hasCauseInstanceOf(SQLException.class);
    }
    relay.heal();
    relay.retarget(database.port());
    eventually(() -> assertThat(mbean.getNumIdle()).isEqualTo(2));
    eventually(
        () -> assertThat(log).filteredOn(line -> line.contains("can connect again")).hasSize(1));
    assertThat(log).filteredOn(line -> line.contains("cannot connect")).hasSize(1);
  }

  @Test
  void aRotatedPasswordIsUsedWithoutARestartOrAFailedRequest(@TempDir Path folder)
      throws Exception {
    createUser("rotor", "first-secret");
    Path file = Files.writeString(folder.resolve("password"), "first-secret\r\n");
    start("username=rotor", "password=", "passwordFile=" + file);
    warm(1);
    changePassword("rotor", "second-secret");
    mbean.clear();
    Future<String> request = threads.submit(() -> query("select 1"));
    eventually(() -> assertThat(mbean.getLastFailure()).isNotEmpty());
    Files.writeString(file, "second-secret\n");
    assertThat(request.get()).isEqualTo("1");
    assertThat(log.toString() + mbean.getSettings() + mbean.getLastFailure())
        .doesNotContain("-secret");
  }

  @Test
  void aWrongPasswordIsRefusedAtOnceAndShowsNowhere() throws Exception {
    start(
        "password=wrong-secret",
        "url=" + url() + (url().contains(";") ? ";PASSWORD=" : "?password=") + "wrong-secret");
    assertThatThrownBy(pool::getConnection)
        .isInstanceOfSatisfying(
            SQLNonTransientConnectionException.class,
            e -> assertThat(e.getSQLState()).startsWith("28"))
        .satisfies(e -> assertThat(Throwables.getStackTrace(e)).doesNotContain("wrong-secret"));
    eventually(() -> assertThat(log).anyMatch(line -> line.contains("cannot connect")));
    assertThat(
            List.of(
                    log,
                    pool,
                    mbean.getSettings(),
                    mbean.getUrl(),
                    mbean.getStatus(),
                    mbean.listKeys(),
                    mbean.testConnection())
                .toString())
        .doesNotContain("wrong-secret");
  }

  @Test
  void eachUserHasAPoolThatAWrongPasswordCannotReachAndAChangedOneRetires() throws Exception {
    createUser("ann", "old-secret");
    start();
    pool.getConnection("ann", "old-secret").close();
    assertThatThrownBy(() -> pool.getConnection("ann", "guess"))
        .isInstanceOf(SQLNonTransientConnectionException.class);
    try (Connection connection = pool.getConnection("ann", "old-secret")) {
      assertThat(query(connection, "select current_user")).containsIgnoringCase("ann");
    }
    assertThat(mbean.getCreatedCount()).isEqualTo(1);
    assertThat(mbean.listKeys()).extracting("key").containsExactly("default", "user:ann");

    changePassword("ann", "new-secret");
    pool.getConnection("ann", "new-secret").close();
    assertThatThrownBy(() -> pool.getConnection("ann", "old-secret"))
        .isInstanceOf(SQLNonTransientConnectionException.class);
    eventually(() -> assertThat(mbean.getNumTotal()).isEqualTo(1));
    assertThat(
            ManagementFactory.getPlatformMBeanServer()
                .getAttribute(ObjectNames.subPool("suite", 1, "user:ann"), "NumIdle"))
        .isEqualTo(1);
  }

  /** For databases that can turn read-only. */
  final void assertAServerThatWasAlwaysReadOnlyCostsNoConnection(
      String demote, String promote, String... settings) throws Exception {
    String insert = "insert into " + newTable() + " values (1)";
    database.execute(demote.split(";", -1));
    try {
      eventually(() -> assertThat(database.query(readOnlyQuery())).isIn("on", "1"));
      start(settings);
      for (int write = 0; write < 20; write++) {
        assertThatThrownBy(() -> borrow(connection -> execute(connection, insert)))
            .hasMessageContaining("read-only");
      }
      assertThat(mbean.getDestroyedCount()).isZero();
    } finally {
      database.execute(promote.split(";", -1));
    }
    eventually(() -> assertThat(database.query(readOnlyQuery())).isIn("off", "0"));
  }

  String readOnlyQuery() {
    return "select @@read_only";
  }

  @Test
  void aValidationQueryThatCannotWorkIsNamedInTheError() {
    start("validationQuery=select 1 from nowhere", "testOnBorrow=true");
    assertThatThrownBy(pool::getConnection)
        .hasMessageContaining("validationQuery \"select 1 from nowhere\"");
  }

  final void assertDemotionReplacesTheConnections(String demote, String promote, String... settings)
      throws Exception {
    String table = newTable();
    start(settings);
    warm(3);
    database.execute(demote.split(";", -1));
    try {
      eventually(
          () ->
              assertThatThrownBy(
                      () ->
                          borrow(
                              connection ->
                                  execute(connection, "insert into " + table + " values (1)")))
                  .hasMessageContaining("read-only"));
    } finally {
      database.execute(promote.split(";", -1));
    }
    eventually(() -> assertThat(mbean.getDestroyedByReason()).containsEntry("DEMOTED", 3L));
    eventually(
        () ->
            assertThatCode(
                    () ->
                        borrow(
                            connection ->
                                execute(connection, "insert into " + table + " values (1)")))
                .doesNotThrowAnyException());
  }

  /** For databases that can limit a user to two connections. */
  final void assertAFullServerOnlyMakesBorrowersWait() throws Exception {
    start("username=limited", "password=pw");
    List<Future<String>> requests = new ArrayList<>();
    try (Connection one = pool.getConnection();
        Connection two = pool.getConnection()) {
      IntStream.range(0, 6).forEach(i -> requests.add(threads.submit(() -> query("select 1"))));
      eventually(() -> assertThat(mbean.getHealth()).isEqualTo("DEGRADED"));
      assertThat(query(one, "select 1")).isEqualTo(query(two, "select 1"));
    }
    for (Future<String> request : requests) {
      assertThat(request.get()).isEqualTo("1");
    }
  }
}
