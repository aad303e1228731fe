package io.cistern.jdbc.internal.failover;

import static java.util.Objects.requireNonNull;

import io.cistern.SettingsException;
import io.cistern.internal.connect.Endpoints;
import io.cistern.internal.engine.Slot;
import io.cistern.internal.management.ManagedPool;
import io.cistern.internal.management.PoolTopology;
import io.cistern.internal.runtime.PoolRuntime;
import io.cistern.internal.runtime.RunningPool;
import io.cistern.internal.settings.PoolSettings;
import io.cistern.internal.stats.CloseReason;
import io.cistern.internal.text.Texts;
import io.cistern.jdbc.internal.config.JdbcKey;
import io.cistern.jdbc.internal.config.JdbcSettings;
import io.cistern.jdbc.internal.driver.ConnectionSource;
import io.cistern.jdbc.internal.driver.Origin;
import io.cistern.jdbc.internal.driver.Physical;
import io.cistern.jdbc.internal.session.Session;
import io.cistern.mbeans.HostStatus;
import io.cistern.mbeans.Notifications;
import java.lang.System.Logger.Level;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The servers of one pool: where its new connections go, and what becomes of the old ones when the
 * primary changes, a server goes silent or the pool moves. Thread-safe.
 *
 * <p>No connection to a former primary is lent after a switch. The watcher publishes the new
 * primary first. The connections that the engine has by then are aborted, and the engine asks
 * {@link #isOutdated} under its lock about each connection that arrives later.
 */
public final class Topology implements PoolTopology, RunningPool {
  private static final Set<String> LOCATION_SETTINGS =
      Set.of("url", "hosts", "username", "password", "usernameFile", "passwordFile");

  private static final int TICKS_BETWEEN_LOGIN_CHECKS = 50;
  private static final int TICKS_BETWEEN_ALARMS = 600;

  /** Makes something of a new connection. If it throws, the connection is closed. */
  public interface SetUp<T> {
    T apply(Physical physical) throws Exception;
  }

  private final PoolRuntime runtime;
  private final @Nullable SilentServerCheck silentServers;
  private final List<Runnable> switchListeners = new CopyOnWriteArrayList<>();
  private final AtomicLong switches = new AtomicLong();

  private volatile Location location;
  private volatile @Nullable ManagedPool<JdbcKey, Session> pool;
  private volatile @Nullable MoveTrial trial;
  private volatile @Nullable ReplicaRouter router;

  /** The watcher of the place that a move is testing, which needs ticks too. */
  private volatile @Nullable HostWatcher onTrial;

  /** The last host that has been the primary. */
  private volatile @Nullable String lastPrimary;

  private volatile Supplier<@Nullable Physical> answeringControl = () -> null;
  private volatile boolean closed;

  /** Only the housekeeper uses this count. */
  private long ticks;

  /**
   * Connects to nothing until it is started.
   *
   * @throws SettingsException if the settings cannot be used
   */
  public Topology(
      JdbcSettings settings, Endpoints endpoints, ConnectionSource source, PoolRuntime runtime) {
    this.runtime = runtime;
    location = newLocation(new Logins(settings, endpoints, source));
    long limit = settings.silentServerMillis();
    silentServers =
        limit <= 0
            ? null
            : new SilentServerCheck(
                limit,
                () -> location.logins,
                new PoolsOwnConnections(),
                runtime::execute,
                this::silent);
  }

  /** Begins to watch over a pool that has opened no connection yet. */
  public void start(ManagedPool<JdbcKey, Session> started, MoveTrial moveTrial) {
    pool = started;
    trial = moveTrial;
    JdbcSettings settings = location.logins.settings;
    if (settings.readFromReplicas()) {
      router = new ReplicaRouter(started, () -> location.watcher, settings.maxReplicaLagMillis());
    }
    started.setTopology(this);
    runtime.add(this);
    HostWatcher watcher = location.watcher;
    if (watcher != null) {
      watcher.askNow();
    }
  }

  /** Opens a bare connection to the primary, which the caller closes. This blocks. */
  public Physical open(JdbcKey key) throws Exception {
    return open(key, physical -> physical);
  }

  /** Opens a connection to the primary, or to the replica that the key names. This blocks. */
  public <T> T open(JdbcKey key, SetUp<T> setUp) throws Exception {
    return location.open(key, setUp);
  }

  /** Has a task run on a worker after each switch to another primary, and after each move. */
  public void onSwitch(Runnable listener) {
    switchListeners.add(listener);
  }

  /** Lets a control connection that has just had an answer show that its server is not silent. */
  public void setAnsweringControl(Supplier<@Nullable Physical> control) {
    answeringControl = control;
  }

  /** Whether a connection for the primary leads to another host. This only reads fields. */
  public boolean isOutdated(Origin origin) {
    HostWatcher watcher = location.watcher;
    return watcher != null
        && origin.host != null
        && origin.key.replica() == null
        && !origin.host.equals(watcher.view().primary());
  }

  /** Returns null unless the pool has started and reads from replicas. */
  public @Nullable ReplicaRouter router() {
    return router;
  }

  static <T> T setUp(Physical physical, SetUp<T> setUp) throws Exception {
    try {
      return setUp.apply(physical);
    } catch (Throwable failure) {
      try (physical) {
        throw failure;
      }
    }
  }

  @Override
  public String name() {
    return location.logins.settings.poolName();
  }

  @Override
  public void tick() {
    ticks++;
    HostWatcher tried = onTrial;
    if (tried != null) {
      tried.tick();
    }
    HostWatcher watcher = location.watcher;
    if (watcher != null) {
      watcher.tick();
      if (ticks % TICKS_BETWEEN_LOGIN_CHECKS == 0) {
        leaveRetiredTenant(watcher);
      }
      if (ticks % TICKS_BETWEEN_ALARMS == 0 && !watcher.view().disputed().isEmpty()) {
        runtime.execute(() -> alarm(watcher, watcher.view()));
      }
    }
    ReplicaRouter reads = router;
    if (reads != null) {
      reads.tick();
    }
    if (silentServers != null && ticks % SilentServerCheck.TICKS_PER_LOOK == 0) {
      silentServers.look(pool().engine().slots());
    }
  }

  @Override
  public boolean restsFor(long nanos) {
    return onTrial == null && location.watcher == null && pool().engine().restsFor(nanos);
  }

  /** Borrowers that finish during the shutdown still need to be freed from a lost server. */
  @Override
  public void beginClose() {}

  @Override
  public void close() {
    closed = true;
    runtime.remove(this);
    location.close();
  }

  @Override
  public Map<String, HostStatus> hosts() {
    HostWatcher watcher = location.watcher;
    Map<String, HostStatus> statuses = new LinkedHashMap<>();
    if (watcher == null) {
      return statuses;
    }
    HostWatcher.View view = watcher.view();
    List<Slot<Session>> slots = pool().engine().slots();
    for (HostWatcher.HostView host : view.hosts()) {
      List<Slot<Session>> own =
          slots.stream().filter(slot -> host.address().equals(originOf(slot).host)).toList();
      int active = (int) own.stream().filter(slot -> slot.isHeld(slot.lease())).count();
      PositionHistory.Progress progress = host.progress();
      statuses.put(
          host.address(),
          new HostStatus(
              host.address(),
              host.state(),
              host.address().equals(view.primary()),
              progress == null ? -1 : TimeUnit.NANOSECONDS.toMillis(progress.lagNanos()),
              active,
              own.size() - active,
              host.lastFailure()));
    }
    return statuses;
  }

  @Override
  public long switchCount() {
    return switches.get();
  }

  @Override
  public void resetSwitchCount() {
    switches.set(0);
  }

  @Override
  public Set<String> locationSettings() {
    return LOCATION_SETTINGS;
  }

  @Override
  public String moveTo(PoolSettings changed) {
    JdbcSettings settings = (JdbcSettings) changed;
    Logins old = location.logins;
    Location next = newLocation(new Logins(settings, old.endpoints.with(settings), old.source));
    String verdict;
    try {
      onTrial = next.watcher;
      runtime.endRest();
      verdict = requireNonNull(trial).run(next, pool().engine().slots(), runtime::execute);
    } catch (RuntimeException | Error e) {
      next.close();
      throw e;
    } finally {
      onTrial = null;
    }
    Location left = location;
    lastPrimary = next.watcher == null ? null : next.watcher.view().primary();
    location = next;
    runtime.endRest();
    pool().engine().clear(CloseReason.MOVED);
    pool().engine().retryNow();
    left.close();
    if (closed) {
      next.close();
    }
    switched(Level.INFO, "has moved. " + verdict);
    return verdict;
  }

  private Location newLocation(Logins logins) {
    return new Location(logins, runtime::execute, this::changed);
  }

  private void changed(HostWatcher watcher, HostWatcher.View before, HostWatcher.View after) {
    if (!watcher.equals(location.watcher)) {
      return;
    }
    String former = before.primary();
    String primary = after.primary();
    if (former != null && !former.equals(primary)) {
      abort(
          pool().engine().slots().stream()
              .filter(slot -> former.equals(originOf(slot).host) && isOutdated(originOf(slot)))
              .toList(),
          primary == null
              ? former + " is no longer the primary"
              : "the primary has changed from " + former + " to " + primary,
          CloseReason.DEMOTED);
    }
    if (primary != null && !primary.equals(former)) {
      pool().engine().retryNow();
      String last = lastPrimary;
      lastPrimary = primary;
      if (last != null && !last.equals(primary)) {
        switched(
            Level.WARNING,
            "has switched from " + last + " to " + primary + ": " + watcher.describeHosts());
      }
    }
    if (!before.disputed().containsAll(after.disputed())) {
      alarm(watcher, after);
    }
  }

  private void switched(Level level, String what) {
    switches.incrementAndGet();
    switchListeners.forEach(runtime::execute);
    pool().report(Notifications.SWITCH, level, Texts.nameOf(name()) + " " + what);
  }

  private void alarm(HostWatcher watcher, HostWatcher.View view) {
    String primary = view.primary();
    pool()
        .report(
            Notifications.SEVERAL_PRIMARIES,
            Level.ERROR,
            Texts.nameOf(name())
                + " finds more than one host that claims to be the primary, and does not guess. It "
                + (primary == null ? "lends no connection" : "stays on " + primary)
                + ". Make the wrong host read-only, or take it out of hosts: "
                + watcher.describeHosts());
  }

  private void silent(List<Slot<Session>> stuck, String because) {
    abort(stuck, because, CloseReason.SILENT);
    stuck.forEach(slot -> slot.subPool().suspect());
    String message =
        Texts.nameOf(name(), stuck.get(0).subPool().label())
            + " ends "
            + (stuck.size() == 1 ? "a call" : stuck.size() + " calls")
            + ", because "
            + because;
    runtime.execute(() -> pool().report(Notifications.OUTAGE, Level.WARNING, message));
  }

  private void abort(List<Slot<Session>> slots, String because, CloseReason reason) {
    slots.forEach(slot -> originOf(slot).lose(because));
    pool().engine().closeNow(slots, reason);
  }

  /** The watcher's connection would keep a tenant's database from being dropped. */
  private void leaveRetiredTenant(HostWatcher watcher) {
    JdbcKey login = watcher.login();
    if (login == null || login.equals(JdbcKey.DEFAULT)) {
      return;
    }
    List<JdbcKey> connected =
        pool().engine().slots().stream()
            .map(Topology::originOf)
            .filter(origin -> origin.host != null)
            .map(origin -> origin.key.onPrimary())
            .toList();
    if (!connected.isEmpty() && !connected.contains(login)) {
      watcher.useLogin(connected.get(0));
    }
  }

  private ManagedPool<JdbcKey, Session> pool() {
    return requireNonNull(pool);
  }

  static Origin originOf(Slot<Session> slot) {
    return slot.connection().physical.origin();
  }

  private final class PoolsOwnConnections implements SilentServerCheck.WithinCaps {
    @Override
    public @Nullable Physical answeringControl() {
      return answeringControl.get();
    }

    @Override
    public boolean keyAnswers(Slot<Session> slot, long nanos) {
      return !isOutdated(originOf(slot))
          && pool().engine().diagnostics().answers(slot.subPool(), nanos);
    }
  }
}
