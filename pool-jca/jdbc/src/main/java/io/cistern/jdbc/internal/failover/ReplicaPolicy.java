package io.cistern.jdbc.internal.failover;

import io.cistern.jdbc.internal.config.JdbcKey;
import io.cistern.jdbc.internal.failover.HostWatcher.HostView;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/**
 * Decides which replica may serve a tenant's read. It keeps the time of each tenant's last commit,
 * and compares that with the time up to which a replica is complete. It does no I/O, any thread may
 * use it, and its times are those of {@link System#nanoTime}.
 *
 * <p>A commit is forgotten only when no replica that lacks it could be chosen anyway.
 */
final class ReplicaPolicy {
  /** The time that the watcher may need, beyond the lag, to compare a replica with the primary. */
  private static final long ALLOWANCE = TimeUnit.SECONDS.toNanos(1);

  private static final long LONGEST_LAG_MILLIS = TimeUnit.DAYS.toMillis(365);

  private final long maxLag;

  /** The users of one tenant share its data, so they share an entry. */
  private final Map<String, Long> lastCommits = new ConcurrentHashMap<>();

  /** No commit that has been forgotten was later than this. */
  private volatile long forgottenUntil;

  /** The tenants of the writers whose commits go unseen. Such a writer may have just committed. */
  private final Map<Object, String> unseenWriters = new ConcurrentHashMap<>();

  ReplicaPolicy(long maxLagMillis, long now) {
    maxLag = TimeUnit.MILLISECONDS.toNanos(Math.min(maxLagMillis, LONGEST_LAG_MILLIS));
    forgottenUntil = now;
  }

  /** Notes a commit that had returned by the given time. */
  void committed(JdbcKey key, long time) {
    lastCommits.merge(tenantOf(key), time, ReplicaPolicy::later);
  }

  void unseenWritesBegin(Object writer, JdbcKey key) {
    unseenWriters.put(writer, tenantOf(key));
  }

  void unseenWritesEnd(Object writer, long now) {
    String tenant = unseenWriters.get(writer);
    if (tenant != null) {
      // The commit is noted first, so that a reader finds either the writer or the commit.
      lastCommits.merge(tenant, now, ReplicaPolicy::later);
      unseenWriters.remove(writer);
    }
  }

  Set<Object> unseenWriters() {
    return new HashSet<>(unseenWriters.keySet());
  }

  /** Returns a time by which all the commits of a key's tenant had returned. */
  long lastCommit(JdbcKey key, long now) {
    if (!unseenWriters.isEmpty() && unseenWriters.containsValue(tenantOf(key))) {
      return now;
    }
    Long last = lastCommits.get(tenantOf(key));
    return last == null ? forgottenUntil : later(last, forgottenUntil);
  }

  /** Only one thread may call this. */
  void forgetOldCommits(long now) {
    lastCommits.forEach(
        (tenant, time) -> {
          if (now - time > maxLag + ALLOWANCE) {
            forgottenUntil = later(time, forgottenUntil);
            lastCommits.remove(tenant, time);
          }
        });
  }

  /** Whether a host is a replica that shows every commit which had returned by a time. */
  static boolean isCompleteBeyond(HostView host, long time) {
    PositionHistory.Progress progress = host.progress();
    return progress != null
        && progress.completeUntil().isPresent()
        && progress.completeUntil().getAsLong() - time > 0;
  }

  /** Whether a host may serve a key's read now. */
  boolean serves(HostView host, JdbcKey key, long now) {
    PositionHistory.Progress progress = host.progress();
    return progress != null
        && progress.lagNanos() <= maxLag
        && isCompleteBeyond(host, later(lastCommit(key, now), now - maxLag - ALLOWANCE));
  }

  /** Returns the least busy of the hosts that may serve a key's read, or null if none may. */
  @Nullable String choose(List<HostView> hosts, JdbcKey key, ToIntFunction<String> load, long now) {
    String best = null;
    int leastLoad = Integer.MAX_VALUE;
    int ties = 0;
    for (HostView host : hosts) {
      if (serves(host, key, now)) {
        int own = load.applyAsInt(host.address());
        ties = own < leastLoad ? 1 : own == leastLoad ? ties + 1 : ties;
        if (own <= leastLoad && ThreadLocalRandom.current().nextInt(ties) == 0) {
          best = host.address();
          leastLoad = own;
        }
      }
    }
    return best;
  }

  private static String tenantOf(JdbcKey key) {
    return Objects.toString(key.tenant(), "");
  }

  private static long later(long one, long other) {
    return one - other > 0 ? one : other;
  }
}
