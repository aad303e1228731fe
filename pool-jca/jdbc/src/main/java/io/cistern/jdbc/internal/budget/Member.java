package io.cistern.jdbc.internal.budget;

import io.cistern.internal.engine.ShareControl;
import io.cistern.internal.engine.ShareControl.Demand;
import io.cistern.internal.engine.ShareControl.Share;
import io.cistern.internal.runtime.Ticker;
import io.cistern.jdbc.internal.dialect.MemberRegistry;
import io.cistern.jdbc.internal.dialect.MemberRegistry.Entry;
import io.cistern.jdbc.internal.dialect.MemberRegistry.SessionId;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/**
 * One pool's side of the protocol, for the life of one control connection. It has no thread and no
 * clock of its own, so a simulation can drive it.
 *
 * <ul>
 *   <li>The published claim is never below the sessions that the member has or may open.
 *   <li>To grow, a member publishes the larger claim, reads all claims, and keeps only what fits.
 *       Of two members that grow at once, the later reader sees both claims, so no lock is needed
 *       that a frozen member could hold.
 *   <li>A claim falls only after the database has dropped the sessions that it covered.
 * </ul>
 */
final class Member {
  /** The outcome of an attempt to join. */
  enum Admission {
    ADMITTED,
    /** Other new members fill the headroom, until older members have made room for them. */
    TRY_AGAIN,
    TOO_MANY_MEMBERS
  }

  /** Demand counts at its peak for this long, so that a dip closes no connection. */
  private static final long PEAK_LASTS = TimeUnit.MILLISECONDS.toNanos(300);

  private static final long CLOSE_POLL = TimeUnit.MILLISECONDS.toNanos(20);

  /** A closed connection's session lasts until its statement ends, unless it is terminated. */
  private static final long LONGEST_CLOSE = TimeUnit.SECONDS.toNanos(1);

  private final int limit;
  private final int overhead;
  private final MemberRegistry registry;
  private final List<SessionId> controlSession;
  private final boolean direct;
  private final SessionLedger ledger;
  private final ShareControl pool;
  private final Ticker ticker;
  private final PeerMonitor peers;

  private Survey survey;
  private boolean admitted;
  private boolean alerting;
  private int claim;
  private int wanted;
  private long joinedAt;
  private long peakAt;

  /** What the pool wants, or would keep if there is room to spare. */
  private int desired;

  /** When the latest statement began that found the control connection alive. */
  private long polledAt;

  /**
   * What a member brings to the registry.
   *
   * @param overhead its sessions outside the pool
   */
  record Terms(int limit, int overhead) {}

  /** The control connection, and what is known of its session. */
  record Control(MemberRegistry registry, List<SessionId> session, boolean direct) {}

  Member(
      Terms terms,
      Control control,
      SessionLedger ledger,
      ShareControl pool,
      Ticker ticker,
      Consumer<String> warnings) {
    limit = terms.limit();
    overhead = terms.overhead();
    this.ledger = ledger;
    this.pool = pool;
    this.ticker = ticker;
    registry = control.registry();
    controlSession = control.session();
    direct = control.direct();
    peers = new PeerMonitor(registry, direct, warnings);
    survey = new Survey(limit, ticker.nanos());
  }

  /**
   * Enters the registry. A member that still has sessions claims them, and is always admitted.
   *
   * @param onSessionsLost runs if the database no longer has some of the pool's open sessions
   */
  Admission join(Runnable onSessionsLost) throws SQLException {
    if (!registry.register(overhead)) {
      return Admission.TOO_MANY_MEMBERS;
    }
    List<SessionId> gone = ledger.ids();
    gone.removeAll(registry.existing(gone));
    if (ledger.forget(gone)) {
      onSessionsLost.run();
    }
    claim = ledger.count();
    wanted = claim;
    joinedAt = ticker.nanos();
    peakAt = joinedAt;
    publish();
    listSessions();
    readSurvey();
    Admission admission = claim > 0 ? Admission.ADMITTED : askForAdmission();
    admitted = admission == Admission.ADMITTED;
    publish();
    return admission;
  }

  /** The limit that the members apply, which is the largest that any of them has. */
  int limitInForce() {
    return survey.limit;
  }

  /** Does what is due, and returns the time until more is due. It may be called sooner. */
  long step() throws SQLException {
    long now = ticker.nanos();
    boolean closing = confirmCloses(now);
    boolean demandIsNews = readDemand(now);
    publish();
    boolean surveyed = demandIsNews || now - survey.readAt >= surveyPeriod() || pollAlert(now);
    if (surveyed) {
      readSurvey();
    }
    peers.check(needsRoom(), periods(), ticker.nanos());
    if (surveyed) {
      grow();
    }
    int share = applyShare();
    alerting =
        isNew()
            || claim < Math.min(survey.target, wanted)
            || survey.free() + survey.orphans < 0
            || peers.reserved(ticker.nanos()) > 0;
    registry.setAlert(alerting);

    long next = Math.min(polledAt + Periods.POLL - now, survey.readAt + surveyPeriod() - now);
    long longest = closing ? CLOSE_POLL : claim > share ? periods().urgent() : Periods.POLL;
    return Math.min(longest, next - (ticker.nanos() - now));
  }

  /** Of members that arrive together, those with the older control sessions come first. */
  private Admission askForAdmission() {
    int ahead = 0;
    int behind = 0;
    for (Entry other : survey.members) {
      if (other.limit() > 0 || other.member() < registry.member()) {
        ahead++;
      } else if (other.member() > registry.member()) {
        behind += other.overhead();
      }
    }
    if (ahead >= mostMembers()) {
      return Admission.TOO_MANY_MEMBERS;
    }
    // Members wait in the headroom, but leave room in it for the next login.
    int mayWait = Math.max(overhead, FairShare.headroom(survey.limit, overhead) - overhead);
    return survey.free() + behind + mayWait < 0 ? Admission.TRY_AGAIN : Admission.ADMITTED;
  }

  /** Stops counting the closed sessions that have ended, and tells whether any has not. */
  private boolean confirmCloses(long now) throws SQLException {
    Map<SessionId, Long> closed = ledger.closed();
    Set<SessionId> lingering = direct ? registry.existing(closed.keySet()) : Set.of();
    for (SessionId id : lingering) {
      if (now - closed.getOrDefault(id, now) >= LONGEST_CLOSE) {
        registry.terminate(id);
      }
    }
    closed.keySet().removeAll(lingering);
    ledger.forgetClosed(closed.keySet());
    listSessions();
    return !lingering.isEmpty();
  }

  private void listSessions() throws SQLException {
    List<SessionId> own = ledger.ids();
    own.addAll(controlSession);
    registry.own(own);
  }

  /** Tells whether the change in demand is likely to change this member's share. */
  private boolean readDemand(long now) {
    Demand demand = pool.demand();
    int wantedBefore = wanted;
    int desiredBefore = desired;
    int current = Math.max(demand.wanted(), ledger.neededByLogins());
    if (current >= wanted || now - peakAt >= PEAK_LASTS) {
      wanted = current;
      peakAt = now;
    }
    desired = Math.max(wanted, demand.kept());
    boolean rose = wanted > wantedBefore || desired > desiredBefore;
    return (rose && desired > claim && claim < survey.attainable && !alerting)
        || (wanted < wantedBefore && wanted < claim && survey.othersWantMore);
  }

  private boolean pollAlert(long now) throws SQLException {
    if (now - polledAt < Periods.POLL) {
      return false;
    }
    boolean raised = registry.isAlertRaised();
    polledAt = now;
    return raised;
  }

  private void readSurvey() throws SQLException {
    long now = ticker.nanos();
    survey = new Survey(registry.members(), registry.member(), limit, survey, now);
    polledAt = now;
    peers.sawMembers(survey.members, ticker.nanos());
  }

  private void grow() throws SQLException {
    int free = free();
    // Each member gets its first connection before any member gets a further one.
    int available = Math.max(free - survey.starving, claim == 0 ? Math.min(1, free) : 0);
    int due = Math.min(Math.min(survey.target, desired) - claim, available);
    int unwanted = Math.min(desired - claim, free - survey.owed);
    int more = Math.min(Math.max(due, unwanted), isNew() ? 1 - claim : Integer.MAX_VALUE);
    if (more > 0) {
      claim += more;
      publish();
      readSurvey();
      claim -= Math.max(0, Math.min(more, -free()));
    }
  }

  /** Gives the pool its share, and gives up the part of the claim that the pool has left. */
  private int applyShare() throws SQLException {
    int share = Math.min(claim, Math.min(survey.target, desired));
    int members = survey.members.size();
    // The allowance comes first, so that the logins which the share starts need not wait.
    ledger.allow(claim, polledAt);
    int places = pool.apply(new Share(share, survey.attainable, members, explain(share, members)));
    claim = ledger.allow(Math.max(share, Math.min(claim, places)), polledAt);
    publish();
    return share;
  }

  private String explain(int share, int members) {
    String cap = "sharedMaxTotal " + survey.limit;
    return members > mostMembers()
        ? cap + " is too small for its " + members + " members, and this member's share is " + share
        : "This member's share of " + cap + " is " + share + " (members: " + members + ")";
  }

  /**
   * A new member has not seen who has just lost a control connection. It takes one connection at
   * most until such members have rejoined, or the others have published their orphans.
   */
  private boolean isNew() {
    return ticker.nanos() - joinedAt < PeerMonitor.RESERVED_FOR;
  }

  private int mostMembers() {
    return FairShare.mostMembers(survey.limit, overhead);
  }

  private int free() {
    return survey.free()
        - Math.max(0, peers.orphans() - survey.orphans)
        - peers.reserved(ticker.nanos());
  }

  /** A full registry keeps new members out, and they cannot stay to terminate a silent member. */
  private boolean needsRoom() {
    return wanted > claim || survey.free() < 0 || survey.members.size() >= mostMembers();
  }

  private long surveyPeriod() {
    Periods periods = periods();
    return alerting
        ? periods.urgent()
        : wanted > claim || claim > survey.target ? periods.unsatisfied() : periods.calm();
  }

  private Periods periods() {
    return Periods.of(survey.members.size());
  }

  private void publish() throws SQLException {
    registry.publish(admitted ? limit : 0, claim, wanted, peers.orphans());
  }
}
