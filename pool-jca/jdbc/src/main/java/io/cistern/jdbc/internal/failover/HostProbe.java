package io.cistern.jdbc.internal.failover;

import static io.cistern.internal.text.Log.LOG;

import io.cistern.Endpoint;
import io.cistern.internal.text.Texts;
import io.cistern.jdbc.internal.config.JdbcKey;
import io.cistern.jdbc.internal.dialect.Replication;
import io.cistern.jdbc.internal.dialect.ReplicationPosition;
import io.cistern.jdbc.internal.dialect.ServerRole;
import io.cistern.jdbc.internal.driver.Physical;
import java.lang.System.Logger.Level;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * Asks one host for its role and its position, on a connection that it keeps between questions.
 * Several questions may be under way when a login hangs; each has a connection to itself.
 */
final class HostProbe {
  /** After this long without an answer the probe tries a new connection. */
  static final int TIMEOUT_MILLIS = 3000;

  /** How a question has ended. The time is that of {@link System#nanoTime}. */
  sealed interface Outcome {
    long askedAt();
  }

  record Answer(long askedAt, ServerRole role, @Nullable ReplicationPosition position)
      implements Outcome {}

  record Failure(long askedAt, Host.Contact how, Exception cause) implements Outcome {}

  private record Link(Physical physical, Replication replication) {}

  private final String address;
  private final Logins logins;
  private final AtomicReference<@Nullable Link> kept = new AtomicReference<>();
  private final AtomicBoolean warnedOfPositions = new AtomicBoolean();
  private volatile boolean closed;

  HostProbe(String address, Logins logins) {
    this.address = address;
    this.logins = logins;
  }

  /** Blocks until the host has answered, or cannot be reached with a new connection either. */
  Outcome ask(JdbcKey login) {
    long start = System.nanoTime();
    Link link = kept.getAndSet(null);
    if (link != null && !link.physical().origin().key.equals(login)) {
      dismiss(link);
    } else if (link != null) {
      try {
        return askOn(link);
      } catch (SQLException | RuntimeException e) {
        LOG.log(Level.DEBUG, () -> "The watcher of " + address + " logs in again");
      }
    }
    Endpoint endpoint;
    try {
      endpoint = logins.resolve(login);
    } catch (Exception e) {
      return new Failure(start, Host.Contact.NO_LOGIN, e);
    }
    try {
      return askOn(connect(endpoint, login));
    } catch (SQLException | RuntimeException e) {
      return new Failure(
          start, logins.isDenial(e) ? Host.Contact.NO_LOGIN : Host.Contact.FAILED, e);
    }
  }

  /** Closes the connection now, or when the question under way ends. */
  void close() {
    closed = true;
    Link link = kept.getAndSet(null);
    if (link != null) {
      dismiss(link);
    }
  }

  private Link connect(Endpoint endpoint, JdbcKey login) throws SQLException {
    Physical physical = logins.source.open(endpoint, login, address);
    try {
      physical.connection().setNetworkTimeout(Runnable::run, TIMEOUT_MILLIS);
      physical.connection().setAutoCommit(true);
      return new Link(physical, logins.replicationOf(physical.dialect()));
    } catch (Throwable e) {
      physical.cut();
      throw e;
    }
  }

  private Answer askOn(Link link) throws SQLException {
    Answer answer;
    try {
      long askedAt = System.nanoTime();
      ServerRole role = link.replication().role(link.physical().connection());
      answer = new Answer(askedAt, role, positionOn(link, role));
    } catch (Throwable e) {
      link.physical().cut();
      throw e;
    }
    if (!kept.compareAndSet(null, link)) {
      dismiss(link);
    } else if (closed) {
      close();
    }
    return answer;
  }

  /** A server that gives no position can still be followed. */
  private @Nullable ReplicationPosition positionOn(Link link, ServerRole role) throws SQLException {
    Connection connection = link.physical().connection();
    boolean needed = logins.settings.readFromReplicas();
    String problem = "it has no binary log, or no global transaction ids";
    try {
      ReplicationPosition position =
          role == ServerRole.REPLICA
              ? link.replication().replayed(connection)
              : link.replication().written(connection, needed && role == ServerRole.WRITABLE);
      if (position != null) {
        return position;
      }
    } catch (SQLException e) {
      if (connection.isClosed()) {
        throw e;
      }
      problem = logins.describe(e);
    }
    if (needed && !warnedOfPositions.getAndSet(true)) {
      LOG.log(
          Level.WARNING,
          Texts.nameOf(logins.settings.poolName())
              + " reads from no replica that it cannot compare with the primary, and "
              + address
              + " gives no position: "
              + problem);
    }
    return null;
  }

  /** Says goodbye to a server that has lately answered, so that it logs no lost connection. */
  private static void dismiss(Link link) {
    try {
      link.physical().close();
    } catch (SQLException e) {
      link.physical().cut();
    }
  }
}
