package io.cistern.suite;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cistern.jdbc.CisternDataSource;
import io.cistern.jdbc.ReadOnlyScope;
import io.cistern.test.Relay;
import io.cistern.test.ReplicatedPair;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import javax.sql.DataSource;
import javax.transaction.xa.XAResource;
import javax.transaction.xa.Xid;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;

/** With {@code readFromReplicas}, reads go to a replica and never miss the pool's writes. */
abstract class ReplicaReadsContract extends HostsFixture {
  /** A busy machine must not send the reads to the primary by making the replica seem late. */
  private static final String PATIENT = "maxReplicaLagMillis=60000";

  /** What a read has seen, and where. */
  record Read(int rows, int port) {}

  String table;

  ReplicaReadsContract(ReplicatedPair pair) {
    super(pair);
  }

  @BeforeEach
  void createTable() {
    table = newReplicatedTable();
  }

  private String select() {
    return "select count(*), "
        + (isPostgres() ? "current_setting('port')" : "@@port")
        + " from "
        + table;
  }

  private String insert() {
    return "insert into " + table + " values (1)";
  }

  void startReading(String... settings) throws Exception {
    List<String> all = new ArrayList<>(List.of("readFromReplicas=true", PATIENT));
    all.addAll(List.of(settings));
    startOnHosts(all.toArray(String[]::new));
    awaitReadOnReplica(pool);
  }

  void awaitReadOnReplica(DataSource source) {
    eventually(() -> assertThat(read(source).port()).isEqualTo(second.port()));
  }

  /** Reads as Spring's {@code @Transactional(readOnly = true)} does. */
  Read read(DataSource source) {
    TransactionTemplate transaction = new TransactionTemplate(new JdbcTransactionManager(source));
    transaction.setReadOnly(true);
    return transaction.execute(
        status ->
            new JdbcTemplate(source)
                .queryForObject(select(), (row, n) -> new Read(row.getInt(1), row.getInt(2))));
  }

  private Read read(Connection connection) throws SQLException {
    try (PreparedStatement statement = connection.prepareStatement(select())) {
      return read(statement);
    }
  }

  private static Read read(PreparedStatement statement) throws SQLException {
    try (ResultSet row = statement.executeQuery()) {
      row.next();
      return new Read(row.getInt(1), row.getInt(2));
    }
  }

  void stopReplication() {
    pair.stream().existing(Relay.Fault.STALL, Relay.Direction.TO_CLIENT);
  }

  @Test
  void behindALagOf300MillisNoReadIsStaleAndAQuietPoolReadsThere() throws Exception {
    startReading("maxTotal=4");
    pair.stream().delayAnswers(Duration.ofMillis(300));
    AtomicInteger committed = new AtomicInteger();
    AtomicInteger onReplica = new AtomicInteger();
    AtomicBoolean done = new AtomicBoolean();
    List<Future<?>> readers = new ArrayList<>();
    for (int i = 0; i < 8; i++) {
      readers.add(
          threads.submit(
              () -> {
                while (!done.get()) {
                  int least = committed.get();
                  Read read = read(pool);
                  assertThat(read.rows()).isGreaterThanOrEqualTo(least);
                  onReplica.addAndGet(read.port() == second.port() ? 1 : 0);
                  Thread.sleep(2);
                }
                return null;
              }));
    }
    List<Work> writes =
        List.of(
            connection -> execute(connection, insert()),
            connection -> execute(connection, "begin", insert(), "commit"),
            connection -> {
              connection.setAutoCommit(false);
              execute(connection, insert());
              connection.commit();
            },
            connection -> {
              connection.setAutoCommit(false);
              execute(connection, insert());
              connection.setAutoCommit(true);
            });
    for (Work write : writes) {
      borrow(
          connection -> {
            write.run(connection);
            int rows = committed.incrementAndGet();
            assertThat(read(pool).rows()).as("before the close").isEqualTo(rows);
          });
      awaitReadOnReplica(pool);
    }
    done.set(true);
    for (Future<?> reader : readers) {
      reader.get();
    }
    assertThat(onReplica).hasPositiveValue();

    int quiet = 0;
    for (int i = 0; i < 200; i++) {
      quiet += read(pool).equals(new Read(writes.size(), second.port())) ? 1 : 0;
      awaitRole(secondHost, "REPLICA"); // A starved machine can make a host seem silent.
    }
    assertThat(quiet).isGreaterThanOrEqualTo(190);
    assertThat(portOfNextConnection()).as("other work").isEqualTo(database.port());
  }

  @Test
  void aWriteThroughTheDriversOwnObjectIsNotMissed() throws Exception {
    startReading();
    try (Connection connection = pool.getConnection()) {
      Connection own = unwrap(connection);
      stopReplication();
      execute(own, insert());
      assertThat(read(pool)).as("before the close").isEqualTo(new Read(1, database.port()));
      connection.setReadOnly(true);
    }
    assertThat(read(pool)).isEqualTo(new Read(1, database.port()));
    pair.stream().heal();
    awaitReadOnReplica(pool);

    try (Connection connection = pool.getConnection()) {
      unwrap(connection);
      connection.abort(Runnable::run);
    }
    awaitReadOnReplica(pool);
  }

  private Connection unwrap(Connection connection) throws Exception {
    String type = isPostgres() ? "org.postgresql.jdbc.PgConnection" : "org.mariadb.jdbc.Connection";
    return (Connection) connection.unwrap(Class.forName(type));
  }

  @Test
  void oneTenantsWriteLeavesTheOthersOnTheReplica() throws Exception {
    for (String tenant : List.of("a", "b")) {
      database.execute("create database " + table + tenant);
    }
    startOnHosts(
        "readFromReplicas=true",
        PATIENT,
        "username=" + database.username(),
        "url=" + pair.urlWithPlaceholder(table + "{key}"));
    for (String tenant : List.of("a", "b")) {
      try (Connection connection = pool.forKey(tenant).getConnection()) {
        execute(connection, "create table " + table + " (a int)");
      }
      awaitReadOnReplica(pool.forKey(tenant));
    }
    stopReplication();
    try (Connection connection = pool.forKey("a").getConnection()) {
      execute(connection, insert());
    }
    assertThat(read(pool.forKey("a"))).isEqualTo(new Read(1, database.port()));
    awaitReadOnReplica(pool.forKey("b"));
  }

  @Test
  void aHandleThatIsKeptFollowsItsModeAndThePoolsWrites() throws Exception {
    startReading();
    try (Connection connection = pool.getConnection();
        PreparedStatement kept = connection.prepareStatement(select())) {
      connection.setReadOnly(true);
      eventually(() -> assertThat(read(kept)).isEqualTo(new Read(0, second.port())));
      stopReplication();
      borrow(other -> execute(other, insert()));
      assertThat(read(kept)).isEqualTo(new Read(1, database.port()));
      pair.stream().heal();
      eventually(() -> assertThat(read(kept)).isEqualTo(new Read(1, second.port())));

      try (ResultSet open = connection.createStatement().executeQuery(select())) {
        connection.setReadOnly(false);
        execute(connection, insert());
        assertThat(open.next()).isTrue();
      }
      assertThat(read(kept)).isEqualTo(new Read(2, database.port()));
      assertThat(mbean.getNumActive()).isEqualTo(1);
    }
  }

  @Test
  void aTransactionStaysOnItsReplicaAndWaitsThereForAWrite() throws Exception {
    startReading("defaultTransactionIsolation=READ_COMMITTED");
    try (Connection connection = pool.getConnection()) {
      connection.setReadOnly(true);
      connection.setAutoCommit(false);
      eventually(
          () -> {
            connection.rollback();
            assertThat(read(connection)).isEqualTo(new Read(0, second.port()));
          });
      stopReplication();
      borrow(other -> execute(other, insert()));
      mbean.setMaxWaitMillis(100);
      assertThatThrownBy(() -> read(connection)).hasMessageContaining("has not received a write");
      mbean.setMaxWaitMillis(30_000);
      Future<Read> waiting = threads.submit(() -> read(connection));
      pair.stream().heal();
      assertThat(waiting.get()).isEqualTo(new Read(1, second.port()));
    }
  }

  @Test
  void readsLeaveAReplicaThatIsFarBehindOrSilent() throws Exception {
    startReading("maxReplicaLagMillis=500");
    stopReplication();
    database.execute(insert());
    eventually(() -> assertThat(status(secondHost).lagMillis()).isGreaterThan(500));
    assertThat(read(pool)).isEqualTo(new Read(1, database.port()));
    pair.stream().heal();
    awaitReadOnReplica(pool);

    silence(secondRelay);
    awaitRole(secondHost, "SILENT");
    assertThat(read(pool).port()).isEqualTo(database.port());
  }

  @Test
  void theWaitsForAReplicaAndForThePrimaryShareOneDeadline() throws Exception {
    startReading();
    // The replica has had a quarter of the time, which leaves less than 150 ms.
    String rest = "(?s).*timed out after (1[0-4]\\d|\\d{1,2}) ms.*";
    // On a busy machine the replica can seem silent for a moment, and is then not waited for.
    eventually(
        () -> {
          mbean.setMaxWaitMillis(30_000);
          mbean.resume();
          try (Connection kept = pool.getConnection()) {
            kept.setReadOnly(true);
            mbean.setMaxWaitMillis(200);
            mbean.suspend();
            assertThatThrownBy(() -> read(kept)).hasMessageMatching(rest);
            try (ReadOnlyScope unused = ReadOnlyScope.open()) {
              assertThatThrownBy(pool::getConnection).hasMessageMatching(rest);
            }
          }
        });
  }

  @Test
  void aReadThatThePrimaryServesForABusyReplicaIsNoTimeout() throws Exception {
    startReading("maxTotalPerKey=1", "maxWaitMillis=2000");
    try (Connection busy = pool.getConnection()) {
      busy.setReadOnly(true);
      eventually(() -> assertThat(read(busy).port()).isEqualTo(second.port()));
      assertThat(read(pool).port()).isEqualTo(database.port());
      assertThat(mbean.getTimeoutCount()).isZero();
    }
  }

  @Test
  void handlesAtRestMakeRoomForAReadOnTheReplica() throws Exception {
    startReading("multiplexing=true", "maxTotal=2");
    try (Connection one = pool.getConnection();
        Connection other = pool.getConnection()) {
      eventually(
          () -> {
            // Transactions keep the two handles from taking turns on one connection.
            for (Connection handle : List.of(one, other)) {
              handle.setAutoCommit(false);
              assertThat(portOf(handle)).isEqualTo(database.port());
            }
            one.rollback();
            other.rollback();
            assertThat(status(firstHost).numActive()).isEqualTo(2);
            try (ReadOnlyScope unused = ReadOnlyScope.open();
                Connection reader = pool.getConnection()) {
              assertThat(status(secondHost).numActive()).isEqualTo(1);
              assertThat(portOf(reader)).isEqualTo(second.port());
            }
          });
    }
  }

  @Test
  void aPositionCarriesAWriteToAnotherPool() throws Exception {
    startReading();
    try (CisternDataSource writer = new CisternDataSource()) {
      writer.setUrl(url());
      writer.setHosts(hosts());
      writer.setReadFromReplicas(true);
      writer.setUsername(ReplicatedPair.USER);
      writer.setPassword(database.password());
      writer.setConnectionInitSqls(isPostgres() ? "set synchronous_commit = off" : null);
      stopReplication();
      try (Connection connection = writer.getConnection()) {
        execute(connection, insert());
      }
      String position = writer.writePosition();
      eventually(() -> assertThat(read(pool)).isEqualTo(new Read(0, second.port())));
      pool.readAfter(position);
      assertThat(read(pool)).isEqualTo(new Read(1, database.port()));
    }
    pair.stream().heal();
    eventually(() -> assertThat(read(pool)).isEqualTo(new Read(1, second.port())));
  }

  @Test
  void aScopeSendsAJtaTransactionToTheReplica() throws Exception {
    DataSource source = deployOnHosts(true);
    eventually(() -> assertThat(readInScope(source)).isEqualTo(new Read(0, second.port())));
    stopReplication();
    Xid xid = new RandomXid();
    server.begin(xid);
    try (Connection connection = source.getConnection()) {
      execute(connection, insert());
    }
    server.leave();
    XAResource branch = server.enlisted.get(0).getXAResource();
    assertThat(branch.prepare(xid)).isEqualTo(XAResource.XA_OK);
    branch.commit(xid, false);
    assertThat(readInScope(source)).isEqualTo(new Read(1, database.port()));

    try (ReadOnlyScope unused = ReadOnlyScope.open();
        Connection connection = source.getConnection()) {
      assertThat(connection.isReadOnly()).isTrue();
    }
  }

  private Read readInScope(DataSource source) throws Exception {
    Xid xid = new RandomXid();
    Read read;
    server.begin(xid);
    try (ReadOnlyScope unused = ReadOnlyScope.open();
        Connection connection = source.getConnection()) {
      read = read(connection);
    }
    server.leave();
    assertThat(server.enlisted.get(0).getXAResource().prepare(xid)).isEqualTo(XAResource.XA_RDONLY);
    return read;
  }

  @Test
  void afterAFailoverReadsGoToTheNewReplica() throws Exception {
    startReading();
    database.kill();
    pair.promote();
    eventually(() -> assertThat(mbean.getSwitchCount()).isEqualTo(1));
    borrow(connection -> execute(connection, insert()));
    assertThat(read(pool)).isEqualTo(new Read(1, second.port()));
    bringFirstBackAsReplica();
    eventually(() -> assertThat(read(pool)).isEqualTo(new Read(1, database.port())));
  }
}
