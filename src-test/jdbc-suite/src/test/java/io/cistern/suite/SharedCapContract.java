package io.cistern.suite;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cistern.jdbc.CisternDataSource;
import io.cistern.mbeans.ObjectNames;
import io.cistern.mbeans.PoolMXBean;
import io.cistern.test.Database;
import io.cistern.test.MemberJvm;
import io.cistern.test.Relay;
import io.cistern.test.Relay.Direction;
import io.cistern.test.Relay.Fault;
import io.cistern.test.SessionCounter;
import java.io.IOException;
import java.io.StringReader;
import java.lang.management.ManagementFactory;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLNonTransientConnectionException;
import java.sql.SQLTransientConnectionException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Properties;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Stream;
import javax.management.JMX;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** {@code sharedMaxTotal}, judged by the database's count of the sessions of an ordinary user. */
abstract class SharedCapContract extends PoolFixture {
  final String user = "u" + Long.toHexString(ThreadLocalRandom.current().nextLong());
  final List<AutoCloseable> toClose = new ArrayList<>();
  SessionCounter sessions;

  /** The MBean of the member that starts second. */
  private final PoolMXBean second =
      JMX.newMXBeanProxy(
          ManagementFactory.getPlatformMBeanServer(),
          ObjectNames.pool("suite", 2),
          PoolMXBean.class);

  SharedCapContract(Database database) {
    super(database);
  }

  abstract void createUser();

  /** The FROM and WHERE clauses that select the user's sessions. */
  abstract String sessionsOfUser();

  abstract String sleep(double seconds);

  /** Ends the oldest of the user's sessions, which is the first member's control connection. */
  abstract void endOldestSession();

  @BeforeEach
  void countSessions() {
    createUser();
    sessions = new SessionCounter(database, "select count(*) " + sessionsOfUser());
  }

  @AfterEach
  void closeMembers() throws Exception {
    Collections.reverse(toClose);
    for (AutoCloseable each : toClose) {
      each.close();
    }
    sessions.close();
  }

  /** Of 30 places, two are headroom, and each member's control connection takes one. */
  @Test
  @Timeout(400)
  void eightJvmsStayWithinTheCapThroughShiftsJoinsKillsAndFreezes() throws IOException {
    List<MemberJvm> jvms = new ArrayList<>();
    for (int i = 0; i < 8; i++) {
      jvms.add(toClose(new MemberJvm(sleep(0.05), settings(30, "maxTotal=30"))));
    }
    MemberJvm first = jvms.get(0);
    first.setLoad(30);
    eventually(() -> assertThat(first.status().connections()).isEqualTo(27));

    for (MemberJvm joining : jvms.subList(1, 8)) {
      joining.setLoad(4);
      eventually(() -> assertThat(joining.status().served()).isPositive());
    }
    awaitEvenShares(jvms, 20);
    eventually(() -> assertThat(first.status().members()).isEqualTo(8));

    List<MemberJvm> busy = jvms.subList(5, 8);
    jvms.forEach(jvm -> jvm.setLoad(busy.contains(jvm) ? 24 : 0));
    // The idle members keep one connection each for a few seconds.
    awaitAtLeast(busy, 5);
    assertThat(jvms).allSatisfy(jvm -> assertThat(jvm.status().failed()).isZero());

    jvms.get(7).close();
    awaitAtLeast(jvms.subList(5, 7), 8);

    MemberJvm frozen = jvms.get(6);

    frozen.signal("STOP");
    // Logins in the middle of which the member froze stay counted, and may be a few.
    awaitAtLeast(jvms.subList(5, 6), 18);
    frozen.signal("CONT");
    awaitEvenShares(jvms.subList(5, 7), 21);

    assertThat(jvms.get(5).status().failed()).isZero();
    assertThat(sessions.most()).isBetween(28, 30);
  }

  @Test
  void idleConnectionsMakeWayAndBorrowedOnesAsTheyComeBack() throws Exception {
    startMember(12, "maxWaitMillis=30000");
    List<Connection> held = hold(pool, 9);
    Future<List<Connection>> others = threads.submit(() -> hold(member(12), 3));
    eventually(() -> assertThat(mbean.getNumMembers()).isEqualTo(2));
    eventually(() -> assertThat(mbean.getShare()).isLessThan(8));
    assertThat(others).isNotDone();
    for (Connection connection : held) {
      assertThat(query(connection, "select 1")).isEqualTo("1");
    }

    for (Connection connection : held.subList(3, 9)) {
      connection.close();
    }
    assertThat(others.get()).hasSize(3);
    eventually(() -> assertThat(mbean.getShare()).isEqualTo(5));
    assertThat(sessions.most()).isLessThanOrEqualTo(12);
  }

  @Test
  void replacedConnectionsAreNeverCountedTwice() throws Exception {
    startMember(5);
    for (int round = 0; round < 15; round++) {
      for (Connection connection : hold(pool, 3)) {
        connection.abort(Runnable::run);
      }
    }
    assertThat(mbean.getCreatedCount()).isGreaterThanOrEqualTo(45);
    assertThat(sessions.most()).isBetween(1, 4);
  }

  @Test
  void aBorrowKeepsItsDeadlineAndNamesTheShare() throws Exception {
    startMember(5);
    hold(pool, 3);
    mbean.setMaxWaitMillis(200);
    assertThatThrownBy(pool::getConnection)
        .isInstanceOf(SQLTransientConnectionException.class)
        .hasMessageContaining("timed out after 200 ms")
        .hasMessageContaining("share of sharedMaxTotal 5 is 3");
  }

  @Test
  void aMemberWithoutItsControlConnectionServesDoesNotGrowAndRejoins() throws Exception {
    startMember(12);
    List<Connection> held = hold(pool, 3);
    relay.next(Relay.ALL, Fault.CUT, Direction.BOTH);
    endOldestSession();
    eventually(() -> assertThat(mbean.getNumMembers()).isZero());

    held.get(0).close();
    assertThat(query("select 1")).isEqualTo("1");
    hold(pool, 1);
    Future<List<Connection>> more = threads.submit(() -> hold(pool, 1));
    eventually(() -> assertThat(mbean.getLastFailure()).isNotEmpty());
    assertThat(mbean.getCreatedCount()).isEqualTo(3);

    relay.heal();
    assertThat(more.get()).hasSize(1);
    assertThat(mbean.getNumMembers()).isEqualTo(1);
    assertThat(query(held.get(1), "select 1")).isEqualTo("1");
    assertThat(String.join("", log)).contains("lost the control connection", "has rejoined");
  }

  @Test
  void membersThatDisagreeUseTheLargerCap() throws Exception {
    startMember(6, "maxTotal=20");
    hold(member(20, "maxTotal=20"), 6);
    hold(pool, 10);
    eventually(() -> assertThat(sessions.latest()).isEqualTo(18));
    mbean.setMaxWaitMillis(300);
    assertThatThrownBy(pool::getConnection).hasMessageContaining("sharedMaxTotal 20 is 10");
  }

  @Test
  void poolsWithOtherNamesDoNotShare() throws Exception {
    startMember(3);
    hold(pool, 1);
    hold(member(3, "poolName=it's \\\\ another; --"), 1);
    eventually(() -> assertThat(sessions.latest()).isEqualTo(4));
  }

  @Test
  void aMemberTooManyIsToldSoAndJoinsWhenAnotherLeaves() throws Exception {
    startMember(4);
    query("select 1");
    CisternDataSource surplus = member(4);
    assertThatThrownBy(surplus::getConnection)
        .isInstanceOf(SQLNonTransientConnectionException.class)
        .hasMessageContaining("sharedMaxTotal 4 is too small for another member: it allows 1");

    pool.close();
    eventually(() -> assertThat(sessions.latest()).isZero());
    assertThat(query(surplus, "select 1")).isEqualTo("1");
  }

  @Test
  void aWrongPasswordIsReportedAsWithoutTheCap() {
    startMember(12, "password=wrong-Secret");
    assertThatThrownBy(pool::getConnection)
        .isInstanceOfSatisfying(
            SQLNonTransientConnectionException.class,
            e -> assertThat(e.getSQLState()).startsWith("28"));
  }

  @Test
  void aMemberWithNoShareIsUpAndRefusesABorrowerThatMustNotBlock() throws Exception {
    List<Connection> held = hold(member(6), 4);
    startMember(6, "whenExhaustedAction=FAIL", "maxWaitMillis=30000");
    assertThatThrownBy(pool::getConnection)
        .hasMessageContaining("no connection is free")
        .hasMessageContaining("0 opening or closing");
    assertThat(second.explain()).contains("is UP", "share of sharedMaxTotal 6 is 0 (members: 2)");
    assertThat(second.getLastFailure()).isEmpty();
    assertThat(second.testConnection()).contains("other members use all of sharedMaxTotal");

    for (Connection connection : held) {
      connection.close();
    }
    eventually(() -> assertThat(query("select 1")).isEqualTo("1"));
    assertThat(sessions.most()).isLessThanOrEqualTo(6);
  }

  @Test
  void aMemberRecoversWithNoBorrowerThoughAnotherKeepsAllTheRoom() throws Exception {
    hold(member(6, "minIdle=4"), 1);
    eventually(() -> assertThat(sessions.latest()).isEqualTo(5));
    relay.next(Relay.ALL, Fault.CUT, Direction.BOTH);
    startMember(6, "maxWaitMillis=300");
    assertThatThrownBy(pool::getConnection).isInstanceOf(SQLException.class);
    eventually(() -> assertThat(second.getHealth()).isEqualTo("DOWN"));

    // A suspended pool begins no open, which would ask for a share by itself.
    second.suspend();
    eventually(() -> assertThat(second.getNumTotal()).isZero());
    relay.heal();
    eventually(() -> assertThat(second.getNumMembers()).isEqualTo(2));
    second.resume();
    eventually(() -> assertThat(second.getHealth()).isEqualTo("UP"));
  }

  @Test
  void aPoolWithNoLoginOfItsOwnIsToldThatItNeedsOne() throws Exception {
    CisternDataSource anonymous = member(12, "username=", "password=");
    assertThatThrownBy(() -> anonymous.getConnection(user, database.password()))
        .isInstanceOf(SQLNonTransientConnectionException.class)
        .hasMessageContaining("sharedMaxTotal needs the pool's own username and password");
  }

  /** Starts the fixture's pool, which has the MBean and connects through the relay. */
  final void startMember(int limit, String... more) {
    start(
        Stream.concat(Stream.of("username=" + user, "sharedMaxTotal=" + limit), Stream.of(more))
            .toArray(String[]::new));
  }

  final CisternDataSource member(int limit, String... more) throws IOException {
    Properties properties = new Properties();
    properties.load(new StringReader(settings(limit, more)));
    return toClose(new CisternDataSource(properties));
  }

  static List<Connection> hold(CisternDataSource source, int count) throws SQLException {
    List<Connection> held = new ArrayList<>();
    while (held.size() < count) {
      held.add(source.getConnection());
    }
    return held;
  }

  final <T extends AutoCloseable> T toClose(T resource) {
    toClose.add(resource);
    return resource;
  }

  String directUrl() {
    return database.url();
  }

  private String settings(int limit, String... more) {
    return "poolName=suite\nshutdownWaitMillis=0\nurl=%s\nusername=%s\npassword=%s\nsharedMaxTotal=%d\n%s"
        .formatted(directUrl(), user, database.password(), limit, String.join("\n", more));
  }

  private static void awaitAtLeast(List<MemberJvm> jvms, int connections) {
    eventually(() -> assertThat(jvms).allMatch(jvm -> jvm.status().connections() >= connections));
  }

  private static void awaitEvenShares(List<MemberJvm> jvms, int total) {
    eventually(
        () -> {
          List<Integer> sizes = jvms.stream().map(jvm -> jvm.status().connections()).toList();
          assertThat(sizes.stream().mapToInt(size -> size).sum()).as("%s", sizes).isEqualTo(total);
          assertThat(Collections.max(sizes) - Collections.min(sizes)).as("%s", sizes).isLessThan(2);
        });
  }
}
