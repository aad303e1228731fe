package io.cistern.test;

import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/**
 * Two servers with asynchronous streaming replication between them, and a login without privileges.
 * The pair only does what an operator would: it promotes, demotes and rebuilds on request.
 */
public abstract class ReplicatedPair implements AutoCloseable {
  /** A user who owns no server, and so cannot write to a replica. It has the servers' password. */
  public static final String USER = "app";

  /** Carries the replication stream, so that a test can delay or stop it. */
  private final Relay stream;

  private Database primary;
  private Database standby;

  private ReplicatedPair(Database primary, Database standby, String... createUser) {
    this.primary = primary;
    this.standby = standby;
    stream = Relay.to(primary.port());
    primary.execute(createUser);
    primary.execute("create table replication_mark (id varchar(36))");
  }

  public static ReplicatedPair ofPostgres() {
    ReplicatedPair pair = new OfPostgres(Postgres.start());
    pair.rebuildStandby();
    return pair;
  }

  public static ReplicatedPair ofMariaDb() {
    ReplicatedPair pair = new OfMariaDb(OfMariaDb.start(1), OfMariaDb.start(2));
    pair.rebuildStandby();
    return pair;
  }

  /** The server that was promoted last. */
  public final Database primary() {
    return primary;
  }

  /** The other server. After a promotion that is the former primary, as the test has left it. */
  public final Database standby() {
    return standby;
  }

  public final Relay stream() {
    return stream;
  }

  /** The URL of a database, with the placeholder of the {@code hosts} setting. */
  public final String urlWithPlaceholder(String database) {
    return primary.url(0, database).replace(Ports.HOST + ":0", "{host}");
  }

  /** Makes the standby writable, and returns when it is. It does nothing to the former primary. */
  public final void promote() {
    Database former = primary;
    primary = standby;
    standby = former;
    makeWritable(primary);
  }

  /** Has the primary refuse writes, as before a planned switch. */
  public abstract void fencePrimary();

  /** Starts the standby anew as a replica of the primary, and waits until it has caught up. */
  public final void rebuildStandby() {
    stream.delayAnswers(Duration.ZERO);
    stream.cut();
    stream.heal();
    stream.retarget(primary.port());
    follow(standby, stream.port());
    awaitStandby();
  }

  /** Waits until the standby shows all that the primary has committed. */
  public final void awaitStandby() {
    String id = UUID.randomUUID().toString();
    primary.execute("insert into replication_mark values ('" + id + "')");
    long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(40);
    while (!hasMark(id)) {
      if (System.nanoTime() - deadline > 0) {
        throw new IllegalStateException("The standby has not caught up:\n" + standby.log());
      }
      LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(20));
    }
  }

  private boolean hasMark(String id) {
    try {
      return standby.query("select id from replication_mark where id = '" + id + "'") != null;
    } catch (IllegalStateException noTableYet) {
      return false;
    }
  }

  abstract void makeWritable(Database server);

  abstract void follow(Database server, int primaryPort);

  @Override
  public final void close() {
    stream.close();
    List.of(primary, standby).forEach(Database::close);
  }

  private static final class OfPostgres extends ReplicatedPair {
    OfPostgres(Postgres first) {
      super(
          first,
          new Postgres(),
          "create user " + USER + " password '" + first.password() + "'",
          "grant pg_read_all_data, pg_write_all_data to " + USER,
          "alter system set wal_keep_size = '64MB'",
          "select pg_reload_conf()");
    }

    @Override
    public void fencePrimary() {
      primary()
          .execute(
              "alter system set default_transaction_read_only = on", "select pg_reload_conf()");
    }

    @Override
    void makeWritable(Database server) {
      // The function's own wait looks only ten times a second, which would blur a measured time.
      server.execute(
          "select pg_promote(false)",
          "do 'begin while pg_is_in_recovery() loop perform pg_sleep(0.002); end loop; end'");
    }

    @Override
    void follow(Database server, int primaryPort) {
      ((Postgres) server).restartAsStandby(primaryPort);
    }
  }

  private static final class OfMariaDb extends ReplicatedPair {
    private int lastId = 2;

    OfMariaDb(MariaDb first, MariaDb second) {
      super(
          first,
          second,
          "create user if not exists " + USER + " identified by '" + first.password() + "'",
          "grant select, insert, update, delete, execute on *.* to " + USER);
    }

    static MariaDb start(int id) {
      return MariaDb.start(
          "server-id=" + id,
          "log-bin=binlog",
          "relay-log=relay",
          "log-slave-updates",
          "skip-slave-start");
    }

    @Override
    public void fencePrimary() {
      primary().execute("set global read_only = on");
    }

    @Override
    void makeWritable(Database server) {
      ((MariaDb) server).addSetting("read-only=0");
      server.execute("stop slave", "reset slave all", "set global read_only = off");
    }

    /** A prepared branch would keep its locks on the tables that are to be dropped. */
    private static boolean rollBackPrepared(Database server) throws SQLException {
      try (Connection connection = server.connect();
          ResultSet branches =
              connection.createStatement().executeQuery("xa recover format='SQL'")) {
        while (branches.next()) {
          server.execute("xa rollback " + branches.getString("data"));
        }
        return true;
      }
    }

    /** The primary's log reaches back to the empty server, so the replica replays all of it. */
    @Override
    void follow(Database server, int primaryPort) {
      // A replica skips the events that bear its own id.
      ((MariaDb) server).addSetting("server-id=" + ++lastId);
      ((MariaDb) server).addSetting("read-only=1");
      server.kill();
      server.restart();
      Programs.unchecked(() -> rollBackPrepared(server));
      server.execute(
          "set sql_log_bin = 0",
          "drop database " + Database.NAME,
          "create database " + Database.NAME,
          "reset master",
          "reset slave all",
          "set global gtid_slave_pos = ''",
          "change master to master_host = '%s', master_port = %d, master_user = '%s', master_password = '%s', master_use_gtid = slave_pos"
              .formatted(Ports.HOST, primaryPort, server.username(), server.password()),
          "start slave");
    }
  }
}
