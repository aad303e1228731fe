package io.cistern.jdbc.internal.failover;

import io.cistern.internal.runtime.SerialQueue;
import io.cistern.jdbc.internal.config.HostList;
import io.cistern.jdbc.internal.config.JdbcKey;
import io.cistern.jdbc.internal.dialect.ReplicationPosition;
import io.cistern.jdbc.internal.dialect.ServerRole;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Asks each of a pool's hosts for its role, several times a second, and publishes what follows.
 *
 * <ul>
 *   <li>The monitor guards the hosts, the election and the history. No I/O happens under it:
 *       questions run on workers, so a silent host delays nothing else.
 *   <li>Readers see an immutable {@link View}. The listener hears of a view after it is published,
 *       on a worker, and in order.
 *   <li>An outcome counts only if its question was sent after that of the last outcome.
 * </ul>
 */
final class HostWatcher {
  /** The least time between two questions to a host, however many callers are in a hurry. */
  static final long SHORTEST_PAUSE = TimeUnit.MILLISECONDS.toNanos(10);

  private static final int TICKS_BETWEEN_QUESTIONS = 2;

  /** Servers lock an account that fails to log in again and again. */
  private static final int TICKS_AFTER_REFUSAL = 80;

  private static final int TICKS_AFTER_FULL_SERVER = 10;
  private static final int TICKS_BESIDE_HANGING_QUESTION = HostProbe.TIMEOUT_MILLIS / 100 + 5;
  private static final int MOST_HANGING_QUESTIONS = 8;

  /** Hears that the primary, or the list of disputed hosts, has changed. */
  interface Listener {
    void changed(HostWatcher watcher, View before, View after);
  }

  /**
   * One host in a view.
   *
   * @param role null unless the host answers
   * @param progress null unless the host is a replica that can be compared with the primary
   */
  record HostView(
      String address,
      String state,
      @Nullable ServerRole role,
      PositionHistory.@Nullable Progress progress,
      String lastFailure) {}

  /**
   * All that is known at one moment.
   *
   * @param primary where connections go, or null if they have to wait
   * @param disputed the writable hosts that the pool refuses to go to
   * @param starting whether the first choice of a primary may still be only a moment away
   * @param needsLogin whether the watcher has no login that works
   * @param outdated completes when there is a later view
   * @param primaryChanged completes when a later view has another primary
   */
  record View(
      @Nullable String primary,
      List<HostView> hosts,
      List<String> disputed,
      boolean starting,
      boolean needsLogin,
      CompletableFuture<Void> outdated,
      CompletableFuture<Void> primaryChanged) {}

  /** A host with the state of the questions to it. */
  private static final class Watch {
    final Host host;
    final HostProbe probe;
    int pending;
    int ticksToWait;
    boolean refused;

    Watch(String address, Logins logins) {
      host = new Host(address);
      probe = new HostProbe(address, logins);
    }
  }

  private final Logins logins;
  private final Executor workers;
  private final Listener listener;
  private final boolean needsPositions;
  private final List<Watch> watches;
  private final Election election;
  private final PositionHistory history = new PositionHistory();
  private final SerialQueue news = new SerialQueue();

  /** The key whose login the watcher uses. A pool of tenants has none until one has connected. */
  private volatile @Nullable JdbcKey login;

  private volatile View view;
  private boolean closed;

  HostWatcher(Logins logins, Executor workers, Listener listener) {
    this.logins = logins;
    this.workers = workers;
    this.listener = listener;
    needsPositions = logins.settings.readFromReplicas();
    watches =
        HostList.of(logins.settings).stream().map(address -> new Watch(address, logins)).toList();
    election = new Election(watches.stream().map(watch -> watch.host).toList());
    login = logins.endpoints.needsKey() ? null : JdbcKey.DEFAULT;
    view = newView(null, new CompletableFuture<>());
  }

  View view() {
    return view;
  }

  @Nullable JdbcKey login() {
    return login;
  }

  /** Returns a sentence's worth on every host, for messages. */
  synchronized String describeHosts() {
    return watches.stream().map(watch -> watch.host.toString()).collect(Collectors.joining(", "));
  }

  synchronized PositionHistory.@Nullable Sample newestPosition() {
    return history.newest();
  }

  synchronized long timeOf(ReplicationPosition position) {
    return history.timeOf(position, System.nanoTime());
  }

  /** Takes a login that has just worked, and tries it at once on the hosts that have no answer. */
  synchronized void useLogin(JdbcKey key) {
    login = key;
    for (Watch watch : watches) {
      if (watch.refused) {
        watch.refused = false;
        watch.host.contact = Host.Contact.NONE_YET;
      }
    }
    askNow();
    publish();
  }

  /**
   * Asks without waiting for the next tick, but not the hosts where that would mean a login again.
   */
  synchronized void askNow() {
    long now = System.nanoTime();
    for (Watch watch : watches) {
      Host host = watch.host;
      if (watch.pending == 0
          && (host.contact == Host.Contact.NONE_YET
              || (host.contact == Host.Contact.ANSWERED && now - host.askedAt >= SHORTEST_PAUSE))) {
        ask(watch);
      }
    }
  }

  synchronized void tick() {
    for (Watch watch : watches) {
      watch.host.tick(watch.pending > 0);
      if (--watch.ticksToWait <= 0 && watch.pending < MOST_HANGING_QUESTIONS) {
        ask(watch);
      }
    }
    publish();
  }

  void close() {
    synchronized (this) {
      closed = true;
    }
    watches.forEach(watch -> watch.probe.close());
  }

  private void ask(Watch watch) {
    JdbcKey key = login;
    if (key == null || closed) {
      return;
    }
    watch.pending++;
    watch.ticksToWait = TICKS_BESIDE_HANGING_QUESTION;
    workers.execute(
        () -> {
          HostProbe.Outcome outcome = null;
          try {
            outcome = watch.probe.ask(key);
          } finally {
            ended(watch, outcome);
          }
        });
  }

  private synchronized void ended(Watch watch, HostProbe.@Nullable Outcome outcome) {
    watch.pending--;
    Host host = watch.host;
    if (outcome == null
        || (host.contact != Host.Contact.NONE_YET && outcome.askedAt() - host.askedAt < 0)) {
      return;
    }
    Host primary = election.primary();
    boolean calm = !needsPositions && primary != null && primary.currentRole() != null;
    watch.ticksToWait = calm ? TICKS_BETWEEN_QUESTIONS : 1;
    watch.refused = false;
    if (outcome instanceof HostProbe.Answer answer) {
      host.answered(answer.role(), answer.position(), answer.askedAt(), System.nanoTime());
    } else if (outcome instanceof HostProbe.Failure failure) {
      host.failed(failure.how(), logins.describe(failure.cause()), failure.askedAt());
      if (failure.how() == Host.Contact.NO_LOGIN) {
        watch.refused = logins.source.isRefusal(failure.cause());
        watch.ticksToWait = watch.refused ? TICKS_AFTER_REFUSAL : TICKS_AFTER_FULL_SERVER;
      }
    }
    publish();
  }

  private void publish() {
    election.update();
    View before = view;
    Host primary = election.primary();
    String address = primary == null ? null : primary.address;
    boolean moved = !Objects.equals(address, before.primary());
    if (moved) {
      history.clear();
    }
    if (primary != null && primary.position != null) {
      history.add(primary.position, primary.askedAt);
    }
    View after = newView(address, moved ? new CompletableFuture<>() : before.primaryChanged());
    view = after;
    if ((moved || !after.disputed().equals(before.disputed()))
        && !closed
        && news.add(() -> listener.changed(this, before, after))) {
      workers.execute(news::drain);
    }
    before.outdated().complete(null);
    if (moved) {
      before.primaryChanged().complete(null);
    }
  }

  private View newView(@Nullable String primary, CompletableFuture<Void> primaryChanged) {
    List<HostView> hosts = new ArrayList<>();
    boolean refused = false;
    boolean writable = false;
    boolean unheard = false;
    for (Watch watch : watches) {
      Host host = watch.host;
      ServerRole role = host.currentRole();
      PositionHistory.Progress progress =
          role == ServerRole.REPLICA && host.position != null
              ? history.progressOf(host.position, host.askedAt)
              : null;
      hosts.add(new HostView(host.address, host.state(), role, progress, host.lastFailure));
      refused |= watch.refused;
      writable |= election.canLead(role);
      unheard |= host.contact == Host.Contact.NONE_YET;
    }
    return new View(
        primary,
        List.copyOf(hosts),
        election.disputed().stream().map(host -> host.address).toList(),
        primary == null && unheard,
        login == null || (refused && !writable),
        new CompletableFuture<>(),
        primaryChanged);
  }
}
