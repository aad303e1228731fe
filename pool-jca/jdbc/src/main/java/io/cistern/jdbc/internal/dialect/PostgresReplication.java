package io.cistern.jdbc.internal.dialect;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** PostgreSQL's streaming replication. A position is an offset in one timeline of one cluster. */
final class PostgresReplication implements Replication {
  private static final String ROLE =
      """
      SELECT CASE WHEN pg_catalog.pg_is_in_recovery() THEN 'REPLICA'
        WHEN pg_catalog.current_setting('transaction_read_only') = 'on' THEN 'READ_ONLY'
        ELSE 'WRITABLE' END""";

  private static final String WRITTEN =
      """
      SELECT system_identifier, pg_catalog.pg_walfile_name(pg_catalog.pg_current_wal_flush_lsn()),
        pg_catalog.pg_current_wal_flush_lsn() - '0/0', pg_catalog.pg_current_wal_insert_lsn() - '0/0',
        wal_block_size, bytes_per_wal_segment
      FROM pg_catalog.pg_control_system(), pg_catalog.pg_control_init()""";

  /**
   * Only pg_read_all_stats may see the receiver's timeline. The control file has the timeline too,
   * but shows a new one as late as the next restart point.
   */
  private static final String REPLAYED =
      """
      SELECT system_identifier, GREATEST(timeline_id, min_recovery_end_timeline,
          (SELECT received_tli FROM pg_catalog.pg_stat_wal_receiver)),
        pg_catalog.pg_last_wal_replay_lsn() - '0/0'
      FROM (SELECT system_identifier FROM pg_catalog.pg_control_system()) s,
        pg_catalog.pg_control_checkpoint(), pg_catalog.pg_control_recovery()""";

  private static final int PAGE_HEADER = 24;
  private static final int SEGMENT_HEADER = 40;

  /** The end of the log at the last look. */
  private long lastInserted;

  @Override
  public ServerRole role(Connection connection) throws SQLException {
    return ServerRole.valueOf(Sql.value(connection, ROLE));
  }

  @Override
  public ReplicationPosition written(Connection primary, boolean withEveryCommit)
      throws SQLException {
    List<String> row = Sql.row(primary, WRITTEN);
    long timeline = Long.parseLong(row.get(1).substring(0, 8), 16);
    long flushed = Long.parseLong(row.get(2));
    if (!withEveryCommit) {
      return position(row.get(0), timeline, flushed);
    }
    // With synchronous_commit off, a commit returns before its record has been flushed.
    long inserted =
        endOfLastRecord(
            Long.parseLong(row.get(3)), Long.parseLong(row.get(4)), Long.parseLong(row.get(5)));
    if (flushed < lastInserted) {
      // A quiet server sends its last records only with the next commit, so this makes one.
      Sql.execute(primary, "SELECT pg_catalog.txid_current()");
    }
    lastInserted = inserted;
    return position(row.get(0), timeline, inserted);
  }

  /** The next record's offset lies behind the header of a new page, where no replay ever stops. */
  static long endOfLastRecord(long nextRecord, long pageSize, long segmentSize) {
    if (nextRecord % segmentSize == SEGMENT_HEADER) {
      return nextRecord - SEGMENT_HEADER;
    }
    return nextRecord % pageSize == PAGE_HEADER ? nextRecord - PAGE_HEADER : nextRecord;
  }

  @Override
  public @Nullable ReplicationPosition replayed(Connection replica) throws SQLException {
    List<String> row = Sql.row(replica, REPLAYED);
    return row.get(2).isEmpty()
        ? null
        : position(row.get(0), Long.parseLong(row.get(1)), Long.parseLong(row.get(2)));
  }

  private static ReplicationPosition position(String cluster, long timeline, long offset) {
    return new ReplicationPosition().add(cluster + "-" + timeline, 0, offset);
  }
}
