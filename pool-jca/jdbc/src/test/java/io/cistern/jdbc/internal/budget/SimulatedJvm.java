package io.cistern.jdbc.internal.budget;

import static io.cistern.jdbc.internal.budget.SimulatedDatabase.millis;

import io.cistern.internal.engine.ShareControl;
import io.cistern.jdbc.internal.dialect.MemberRegistry.SessionId;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The real {@link Member} and {@link SessionLedger}, around a model of a pool under load. */
final class SimulatedJvm implements ShareControl {
  private static final class Pooled {
    final SessionId session;
    boolean loggingIn = true;
    long busyUntil;

    Pooled(SessionId session, long readyAt) {
      this.session = session;
      busyUntil = readyAt;
    }
  }

  /** How many threads use a connection or wait for one. */
  int load;

  int longestLeaseMillis = 60;

  /** Whether the member keeps a second session outside its pool, as it does with hosts. */
  boolean watchesHosts;

  boolean frozen;
  boolean mayJoin = true;
  long served;
  Member.@Nullable Admission admission;

  private final SimulatedDatabase database;
  private final int limit;
  private final SessionLedger ledger = new SessionLedger();
  private final List<Pooled> connections = new ArrayList<>();
  private Share share = new Share(0, 1, 0, "");
  private @Nullable SessionId control;
  private @Nullable SessionId watcher;
  private @Nullable Member member;
  private long dueAt;
  private int loadSeen;
  private boolean stepping;

  SimulatedJvm(SimulatedDatabase database, int limit, int load) {
    this.database = database;
    this.limit = limit;
    this.load = load;
  }

  int connections() {
    return (int) connections.stream().filter(each -> !each.loggingIn).count();
  }

  boolean isLoggingIn() {
    return connections() < connections.size();
  }

  void kill() {
    connections.forEach(each -> database.close(each.session));
    loseControlConnection();
    frozen = true;
  }

  void loseControlConnection() {
    if (control != null) {
      database.close(control);
    }
  }

  void tick() {
    if (!frozen) {
      runPool();
      if (database.now >= dueAt || (member != null && load > loadSeen)) {
        runControl();
      }
    }
  }

  /** Does what the control thread does when it is woken. */
  void runControl() {
    if (frozen || stepping || (member == null && database.now < dueAt)) {
      return;
    }
    stepping = true;
    try {
      if (member != null) {
        dueAt = database.now + member.step();
      } else if (control != null) {
        join(control);
      } else if (mayJoin) {
        watcher = watchesHosts && watcher == null ? database.logIn() : watcher;
        control = database.logIn();
        dueAt = database.now + millis(20);
      }
    } catch (SQLException e) {
      leave(0);
    } finally {
      stepping = false;
    }
  }

  private void join(SessionId session) throws SQLException {
    Member.Control opened =
        new Member.Control(database.registryOn(session), List.of(session), true);
    member =
        new Member(
            new Member.Terms(limit, watchesHosts ? 2 : 1),
            opened,
            ledger,
            this,
            () -> database.now,
            warning -> {});
    admission = member.join(() -> List.copyOf(connections).forEach(this::close));
    if (admission != Member.Admission.ADMITTED) {
      leave(millis(100 + database.random.nextInt(400)));
    }
  }

  private void leave(long pause) {
    ledger.allow(0, database.now);
    loseControlConnection();
    control = null;
    member = null;
    dueAt = database.now + pause;
  }

  private void runPool() {
    long now = database.now;
    int busy = (int) connections.stream().filter(each -> each.busyUntil > now).count();
    for (Pooled each : List.copyOf(connections)) {
      if (each.busyUntil > now) {
        continue;
      }
      if (each.loggingIn) {
        each.loggingIn = false;
        ledger.loggedIn(each.session);
        wake();
      }
      if (connections.size() > share.places() || (busy < load && !database.use(each.session))) {
        close(each);
      } else if (busy < load) {
        busy++;
        served++;
        each.busyUntil = now + millis(1 + database.random.nextInt(longestLeaseMillis));
      }
    }
    while (connections.size() < Math.min(load, share.places()) && ledger.tryBeginLogin(now)) {
      connections.add(new Pooled(database.logIn(), now + millis(5 + database.random.nextInt(25))));
    }
  }

  private void close(Pooled pooled) {
    connections.remove(pooled);
    ledger.closing(pooled.loggingIn ? null : pooled.session, database.now);
    database.close(pooled.session);
    wake();
  }

  private void wake() {
    dueAt = member != null ? database.now : dueAt;
  }

  /** Like the engine, it counts the connections that were in use a moment ago. */
  @Override
  public Demand demand() {
    loadSeen = load;
    long recent =
        connections.stream().filter(each -> database.now - each.busyUntil < millis(300)).count();
    return new Demand(Math.max(load, (int) recent), connections.size());
  }

  @Override
  public int apply(Share granted) {
    share = granted;
    return connections.size();
  }

  @Override
  public Share current() {
    return share;
  }

  @Override
  public void onShortage(Runnable action) {}

  @Override
  public boolean isPoolClosed() {
    return false;
  }
}
