package io.cistern.jdbc.internal.failover;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.cistern.internal.engine.BorrowException;
import io.cistern.internal.engine.Slot;
import io.cistern.internal.management.ManagedPool;
import io.cistern.internal.runtime.Deadline;
import io.cistern.internal.stats.CloseReason;
import io.cistern.internal.text.Texts;
import io.cistern.jdbc.internal.config.JdbcKey;
import io.cistern.jdbc.internal.dialect.ReplicationPosition;
import io.cistern.jdbc.internal.dialect.ServerRole;
import io.cistern.jdbc.internal.failover.HostWatcher.HostView;
import io.cistern.jdbc.internal.session.Session;
import io.cistern.jdbc.internal.session.WriteListener;
import java.sql.SQLException;
import java.sql.SQLTransientException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Lends connections to replicas for read-only work, as {@link ReplicaPolicy} allows. Thread-safe.
 */
public final class ReplicaRouter implements WriteListener {
  /** A read that gets no connection to its replica within this time goes to the primary. */
  private static final long LONGEST_WAIT = SECONDS.toNanos(1);

  /** How long a key keeps away from a replica that it could not connect to. */
  private static final long AVOIDED_FOR = SECONDS.toNanos(5);

  private final ManagedPool<JdbcKey, Session> pool;
  private final Supplier<@Nullable HostWatcher> watcher;
  private final ReplicaPolicy policy;
  private final Map<JdbcKey, Long> failedAt = new ConcurrentHashMap<>();

  /** The connections for reads at the last tick, by host. */
  private volatile Map<String, List<Slot<Session>>> slotsByHost = Map.of();

  /** With a cap of one connection, each read would close it and open another. */
  private volatile boolean hasRoom;

  ReplicaRouter(
      ManagedPool<JdbcKey, Session> pool,
      Supplier<@Nullable HostWatcher> watcher,
      long maxLagMillis) {
    this.pool = pool;
    this.watcher = watcher;
    policy = new ReplicaPolicy(maxLagMillis, System.nanoTime());
    hasRoom = pool.configuration().values().maxTotal() != 1;
  }

  @Override
  public void committed(Session session) {
    policy.committed(session.physical.origin().key, System.nanoTime());
  }

  @Override
  public void unseenWritesBegin(Session session) {
    policy.unseenWritesBegin(session, session.physical.origin().key);
  }

  @Override
  public void unseenWritesEnd(Session session) {
    policy.unseenWritesEnd(session, System.nanoTime());
  }

  /** Returns the key of the replica that a key's read should go to, or null for the primary. */
  public @Nullable JdbcKey choose(JdbcKey key) {
    List<HostView> hosts = hosts();
    if (!failedAt.isEmpty()) {
      hosts =
          hosts.stream()
              .filter(host -> !failedAt.containsKey(key.onReplica(host.address())))
              .toList();
    }
    String host = hasRoom ? policy.choose(hosts, key, this::load, System.nanoTime()) : null;
    return host == null ? null : key.onReplica(host);
  }

  /** Whether the replica of a key may go on serving it. */
  public boolean serves(JdbcKey onReplica) {
    HostView host = hostOf(onReplica);
    return host != null && policy.serves(host, onReplica, System.nanoTime());
  }

  /** Borrows an idle connection to a replica, or returns null. */
  public @Nullable Slot<Session> tryBorrow(JdbcKey onReplica) {
    return ifFit(pool.engine().tryBorrow(onReplica));
  }

  /** Returns the deadline of a borrow that begins now, which its waits for all hosts share. */
  public Deadline newDeadline() {
    return pool.engine().borrowDeadline(System.nanoTime());
  }

  /** Waits briefly for a connection to a replica. Returns null if the primary has to serve. */
  public @Nullable Slot<Session> awaitConnection(JdbcKey onReplica, Deadline deadline) {
    Duration wait = Duration.ofNanos(Math.min(LONGEST_WAIT, deadline.nanosLeft() / 4));
    try {
      return ifFit(pool.engine().borrowBeforeFallback(onReplica, wait));
    } catch (BorrowException e) {
      if (e.getCause() != null) {
        failedAt.put(onReplica, System.nanoTime());
      }
      return null;
    }
  }

  /** Returns the time by which all the commits of a key's tenant had returned. */
  public long lastCommit(JdbcKey key) {
    return policy.lastCommit(key, System.nanoTime());
  }

  /**
   * Whether the replica of a key shows the commits up to a time. Work that outlasts a move of the
   * pool may finish on a host that is watched no longer.
   */
  public boolean shows(JdbcKey onReplica, long lastCommit) {
    HostWatcher current = watcher.get();
    HostView host = hostOf(onReplica);
    return current == null
        || host == null
        || host.address().equals(current.view().primary())
        || ReplicaPolicy.isCompleteBeyond(host, lastCommit);
  }

  /**
   * Waits until the replica of a key {@link #shows} a commit.
   *
   * @throws SQLException if that takes longer than {@code maxWaitMillis}
   */
  public void awaitCommit(JdbcKey onReplica, long lastCommit) throws SQLException {
    await(
        unused -> shows(onReplica, lastCommit) ? onReplica : null,
        "this work has begun on the replica "
            + onReplica.replica()
            + ", which has not received a write that the pool has committed since");
  }

  /** Returns a position of the primary that includes all the commits of a key's tenant. */
  public String writePosition(JdbcKey key) throws SQLException {
    long lastCommit = lastCommit(key);
    return await(
        current -> {
          PositionHistory.Sample newest = current.newestPosition();
          return newest != null && newest.lastAskedAt() - lastCommit > 0
              ? newest.position().toString()
              : null;
        },
        "the primary has given no position");
  }

  /** Keeps a tenant's reads from the replicas that have not reached a position. */
  public void readAfter(JdbcKey key, ReplicationPosition position) {
    HostWatcher current = watcher.get();
    policy.committed(key, current == null ? System.nanoTime() : current.timeOf(position));
  }

  /** Is called by the housekeeper. */
  void tick() {
    long now = System.nanoTime();
    policy.forgetOldCommits(now);
    forgetClosedWriters();
    failedAt.values().removeIf(time -> now - time > AVOIDED_FOR);
    hasRoom = pool.configuration().values().maxTotal() != 1;
    slotsByHost =
        pool.engine().slots().stream()
            .filter(slot -> Topology.originOf(slot).key.replica() != null)
            .collect(Collectors.groupingBy(slot -> String.valueOf(Topology.originOf(slot).host)));
    for (HostView host : hosts()) {
      if (host.role() != null && host.role() != ServerRole.REPLICA) {
        slotsByHost.getOrDefault(host.address(), List.of()).stream()
            .filter(slot -> !slot.isRetiring())
            .forEach(slot -> slot.retire(CloseReason.CLEARED));
      }
    }
  }

  /** A session that is aborted or replaced does not end its lease. */
  private void forgetClosedWriters() {
    Set<Object> closed = policy.unseenWriters();
    if (!closed.isEmpty()) {
      pool.engine().slots().forEach(slot -> closed.remove(slot.connection()));
      closed.forEach(writer -> policy.unseenWritesEnd(writer, System.nanoTime()));
    }
  }

  private <T> T await(Function<HostWatcher, @Nullable T> result, String problem)
      throws SQLException {
    Deadline deadline = newDeadline();
    try {
      for (HostWatcher current = watcher.get(); current != null; current = watcher.get()) {
        T found = result.apply(current);
        if (found != null) {
          return found;
        }
        if (deadline.hasPassed()) {
          break;
        }
        current.askNow();
        NANOSECONDS.sleep(HostWatcher.SHORTEST_PAUSE / 4);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new SQLTransientException(name() + ": interrupted. " + problem, "HY008", e);
    }
    throw new SQLTransientException(name() + ": " + problem + " (maxWaitMillis)", "HYT00");
  }

  private String name() {
    return Texts.nameOf(pool.engine().name());
  }

  private int load(String host) {
    int borrowed = 0;
    for (Slot<Session> slot : slotsByHost.getOrDefault(host, List.of())) {
      borrowed += slot.isHeld(slot.lease()) ? 1 : 0;
    }
    return borrowed;
  }

  private List<HostView> hosts() {
    HostWatcher current = watcher.get();
    return current == null ? List.of() : current.view().hosts();
  }

  private @Nullable HostView hostOf(JdbcKey onReplica) {
    for (HostView host : hosts()) {
      if (host.address().equals(onReplica.replica())) {
        return host;
      }
    }
    return null;
  }

  /** The last borrower's return may have missed another thread's call. */
  private static @Nullable Slot<Session> ifFit(@Nullable Slot<Session> slot) {
    if (slot != null && slot.connection().usedByOtherThread) {
      slot.revoke(slot.lease(), CloseReason.REVOKED);
      return null;
    }
    return slot;
  }
}
