package io.cistern.jdbc.internal.dialect;

import java.sql.Connection;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/**
 * Asks one server about replication, on a connection in autocommit mode. No query needs a
 * privilege. Only the holder of the connection uses an instance.
 */
public interface Replication {
  ServerRole role(Connection connection) throws SQLException;

  /**
   * Returns how far a primary has written, or null if the server keeps no positions.
   *
   * @param withEveryCommit whether the position must include each commit that has returned, which
   *     may cost the server a little work
   */
  @Nullable ReplicationPosition written(Connection primary, boolean withEveryCommit)
      throws SQLException;

  /** Returns how far a replica's readers can see, or null if the server keeps no positions. */
  @Nullable ReplicationPosition replayed(Connection replica) throws SQLException;
}
