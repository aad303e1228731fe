package io.cistern.jdbc.internal.budget;

import io.cistern.SettingsException;
import io.cistern.jdbc.internal.dialect.Dialect;
import io.cistern.jdbc.internal.dialect.MemberRegistry;
import io.cistern.jdbc.internal.dialect.MemberRegistry.SessionId;
import io.cistern.jdbc.internal.driver.Physical;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;

/** Prepares a control connection, and refuses one whose locks would not hold. */
final class ControlConnection {
  /** A member that gets no answer for this long rejoins before others take it for frozen. */
  private static final int TIMEOUT_MILLIS = 4000;

  private static final int PROXY_TRIALS = 8;
  private static final int POLLS_FOR_OLD_SESSION = 50;

  private ControlConnection() {}

  /**
   * Returns the database's way to keep a registry.
   *
   * @throws SettingsException if it has none
   */
  static MemberRegistry.Factory factoryOf(Dialect dialect, String poolName) {
    MemberRegistry.Factory factory = dialect.memberRegistry();
    if (factory == null) {
      throw new SettingsException(
          poolName, "sharedMaxTotal works only on PostgreSQL, MariaDB and MySQL");
    }
    return factory;
  }

  /**
   * Opens the registry on a new connection.
   *
   * @param connector opens a second connection, to try a proxy
   */
  static Member.Control prepare(Physical physical, Callable<Physical> connector, String poolName)
      throws Exception {
    MemberRegistry.Factory factory = factoryOf(physical.dialect(), poolName);
    Connection connection = limited(physical);
    boolean direct = factory.isDirect(connection);
    if (!direct) {
      try (Physical second = connector.call()) {
        if (sharesSessions(factory, connection, limited(second))) {
          throw new SettingsException(
              poolName,
              "sharedMaxTotal cannot work through a proxy that shares sessions between"
                  + " connections, as PgBouncer does in transaction mode. Use session mode, connect"
                  + " directly, or leave the cap to the proxy");
        }
      }
    }
    List<SessionId> session = Stream.ofNullable(factory.identify(connection)).toList();
    return new Member.Control(factory.open(connection, poolName), session, direct);
  }

  /** Ends the earlier control session, which outlives a cut connection and keeps its locks. */
  static void endEarlier(Member.Control earlier, Member.Control current) throws SQLException {
    MemberRegistry registry = current.registry();
    for (SessionId session : earlier.session()) {
      if (earlier.direct() && registry.terminate(session)) {
        for (int i = 0;
            i < POLLS_FOR_OLD_SESSION && !registry.existing(Set.of(session)).isEmpty();
            i++) {
          LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(10));
        }
      }
    }
  }

  private static Connection limited(Physical physical) throws SQLException {
    Connection connection = physical.connection();
    connection.setNetworkTimeout(Runnable::run, TIMEOUT_MILLIS);
    connection.setAutoCommit(true);
    return connection;
  }

  /** Such a proxy gives two connections the same session, or one connection different sessions. */
  private static boolean sharesSessions(
      MemberRegistry.Factory factory, Connection first, Connection second) throws SQLException {
    long ofFirst = factory.sessionNumber(first);
    long ofSecond = factory.sessionNumber(second);
    boolean shared = ofFirst == ofSecond;
    for (int i = 0; i < PROXY_TRIALS && !shared; i++) {
      shared = factory.sessionNumber(first) != ofFirst || factory.sessionNumber(second) != ofSecond;
    }
    return shared;
  }
}
