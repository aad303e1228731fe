package io.cistern.suite;

import static org.assertj.core.api.Assertions.assertThat;

import io.cistern.adapter.CisternResourceAdapter;
import io.cistern.adapter.FakeServer;
import io.cistern.adapter.JdbcManagedConnectionFactory;
import io.cistern.mbeans.HostStatus;
import io.cistern.mbeans.ObjectNames;
import io.cistern.test.Database;
import io.cistern.test.Relay;
import io.cistern.test.ReplicatedPair;
import jakarta.resource.ResourceException;
import java.lang.management.ManagementFactory;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import javax.management.JMException;
import javax.management.Notification;
import javax.sql.DataSource;
import org.junit.jupiter.api.AfterEach;

/** A pool on a primary and its standby, each reached through a relay. */
abstract class HostsFixture extends PoolFixture {
  private static final Map<String, ReplicatedPair> PAIRS = new HashMap<>();

  final ReplicatedPair pair;

  /** The server that is the standby when the test begins. {@link #database} is the primary then. */
  final Database second;

  final Relay secondRelay;
  final String firstHost = "127.0.0.1:" + relay.port();
  final String secondHost;
  final List<Notification> notifications = new CopyOnWriteArrayList<>();
  final FakeServer server = new FakeServer();
  final JdbcManagedConnectionFactory factory = new JdbcManagedConnectionFactory();

  private CisternResourceAdapter adapter;
  private boolean isRebuilt;

  HostsFixture(ReplicatedPair pair) {
    super(pair.primary());
    this.pair = pair;
    second = pair.standby();
    secondRelay = Relay.to(second.port());
    secondHost = "127.0.0.1:" + secondRelay.port();
  }

  // One pair of each kind serves all the tests, and ends with the JVM.

  static ReplicatedPair postgresPair() {
    return PAIRS.computeIfAbsent("postgres", name -> ReplicatedPair.ofPostgres());
  }

  static ReplicatedPair mariaDbPair() {
    return PAIRS.computeIfAbsent("mariadb", name -> ReplicatedPair.ofMariaDb());
  }

  @AfterEach
  final void restoreReplication() {
    if (adapter != null) {
      adapter.stop();
    }
    secondRelay.close();
    pair.stream().heal();
    pair.stream().delayAnswers(Duration.ZERO);
    if (!pair.primary().equals(database) && !isRebuilt) {
      pair.rebuildStandby();
    }
  }

  final void bringFirstBackAsReplica() {
    pair.rebuildStandby();
    isRebuilt = true;
  }

  @Override
  String url() {
    return pair.urlWithPlaceholder("cistern");
  }

  /** The standby comes first in the list, so that the order cannot pass for a choice. */
  final String hosts() {
    return secondHost + "," + firstHost;
  }

  final void startOnHosts(String... settings) throws JMException {
    List<String> all =
        new ArrayList<>(List.of("hosts=" + hosts(), "username=" + ReplicatedPair.USER));
    all.addAll(List.of(settings));
    start(all.toArray(String[]::new));
    listen();
  }

  /** Starts the pool in the resource adapter, with two-phase commit. */
  final DataSource deployOnHosts(boolean readFromReplicas) throws ResourceException {
    adapter = new CisternResourceAdapter();
    adapter.start(server.context());
    factory.setResourceAdapter(adapter);
    factory.setPoolName("suite");
    factory.setUrl(url());
    factory.setHosts(hosts());
    factory.setReadFromReplicas(Boolean.toString(readFromReplicas));
    factory.setUsername(ReplicatedPair.USER);
    factory.setPassword(database.password());
    factory.setDataSourceClassName(
        isPostgres() ? "org.postgresql.xa.PGXADataSource" : "org.mariadb.jdbc.MariaDbDataSource");
    factory.setShutdownWaitMillis("0");
    return (DataSource) factory.createConnectionFactory(server);
  }

  final boolean isPostgres() {
    return url().startsWith("jdbc:postgresql:");
  }

  final void listen() throws JMException {
    ManagementFactory.getPlatformMBeanServer()
        .addNotificationListener(
            ObjectNames.pool("suite", 1), (sent, unused) -> notifications.add(sent), null, null);
  }

  final List<String> messagesOf(String type) {
    return notifications.stream()
        .filter(sent -> sent.getType().equals(type))
        .map(Notification::getMessage)
        .toList();
  }

  final String newReplicatedTable() {
    String table = newTable();
    pair.awaitStandby();
    return table;
  }

  final HostStatus status(String host) {
    return mbean.getHosts().get(host);
  }

  final void awaitRole(String host, String role) {
    eventually(() -> assertThat(mbean.getHostRoles()).containsEntry(host, role));
  }

  /** Returns the port that the server behind a connection listens on. */
  final int portOf(Connection connection) throws SQLException {
    return Integer.parseInt(
        query(connection, isPostgres() ? "select current_setting('port')" : "select @@port"));
  }

  final int portOfNextConnection() throws SQLException {
    try (Connection connection = pool.getConnection()) {
      return portOf(connection);
    }
  }

  static void silence(Relay link) {
    link.existing(Relay.Fault.SWALLOW, Relay.Direction.BOTH);
    link.next(Relay.ALL, Relay.Fault.SWALLOW, Relay.Direction.BOTH);
  }
}
