package io.cistern.jdbc.internal.dialect;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What the pools that share a cap tell each other through the database. All that a member publishes
 * is a session lock of its control connection, and so ends with that connection. One thread uses an
 * instance.
 */
public interface MemberRegistry {
  /** The largest number that an entry can hold. */
  int LARGEST_NUMBER = 65_535;

  /** The most members that every kind of registry can list. */
  int MOST_MEMBERS = 512;

  /** A database's way to keep a registry. */
  interface Factory {
    /** Names the session of a connection in autocommit mode, if the database shows it. */
    @Nullable SessionId identify(Connection connection) throws SQLException;

    /** Returns the number by which the database knows a connection's session at this moment. */
    long sessionNumber(Connection connection) throws SQLException;

    /** Whether the session is known to be the connection's own, with no pooling proxy between. */
    boolean isDirect(Connection connection) throws SQLException;

    /** Opens the registry of a pool's name. It takes no lock yet. */
    MemberRegistry open(Connection control, String poolName) throws SQLException;
  }

  /**
   * One member's numbers.
   *
   * @param member the number of its control session
   * @param overhead its sessions outside the pool, which are one or two
   * @param limit its {@code sharedMaxTotal}, or zero until it has been admitted
   * @param claim the pooled connections that it has or may open
   * @param orphans how many sessions it has seen outlive their members' control connections
   */
  record Entry(long member, int overhead, int limit, int claim, int wanted, int orphans) {}

  /** A session's number, and a mark that tells it from other sessions that have had the number. */
  record SessionId(long number, long mark) {
    // These are written out, since on JDK 17 a record's own keep its class loader alive.

    @Override
    public boolean equals(@Nullable Object other) {
      return other instanceof SessionId id && number == id.number && mark == id.mark;
    }

    @Override
    public int hashCode() {
      return Long.hashCode(31 * number + mark);
    }

    @Override
    public String toString() {
      return number + ":" + mark;
    }
  }

  /**
   * A session on the server.
   *
   * @param owner the member that lists the session as its own, or zero
   * @param quietNanos the time since a statement of the session began or ended
   */
  record SessionInfo(SessionId id, long owner, long quietNanos) {}

  /** The number of this member's control session. */
  long member();

  /** Adds this member with no claim. Returns false if the registry is full. */
  boolean register(int overhead) throws SQLException;

  /** Changes this member's entry. A reader meanwhile sees at least the old or the new claim. */
  void publish(int limit, int claim, int wanted, int orphans) throws SQLException;

  /** Reads all members' entries, ordered by member. */
  List<Entry> members() throws SQLException;

  /** Asks the other members to read the entries often, or stops asking. */
  void setAlert(boolean raised) throws SQLException;

  /** Whether any member has raised the alert. This is far cheaper than reading the entries. */
  boolean isAlertRaised() throws SQLException;

  /** Lists exactly these sessions as this member's own. A later call makes up for any it misses. */
  void own(Collection<SessionId> sessions) throws SQLException;

  /** Reads all the sessions that this login may see. */
  List<SessionInfo> sessions() throws SQLException;

  /** Returns those of the sessions that the server still has. */
  Set<SessionId> existing(Collection<SessionId> sessions) throws SQLException;

  /** Ends a session. Returns false if the session has gone, or this login may not end it. */
  boolean terminate(SessionId session) throws SQLException;
}
