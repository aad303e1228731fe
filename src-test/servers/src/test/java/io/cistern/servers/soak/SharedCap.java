package io.cistern.servers.soak;

import io.cistern.mbeans.PoolMXBean;
import io.cistern.servers.harness.AppServer;
import io.cistern.test.MemberJvm;
import io.cistern.test.SessionCounter;
import java.io.IOException;
import java.io.StringWriter;
import java.util.Map;
import java.util.Properties;

/**
 * The second JVM, which shares one cap with the server's stock pool, and the database's own count
 * of their sessions. Both bypass the relay: the logins that it held back would arrive at one
 * instant, which no cap can count.
 */
final class SharedCap implements AutoCloseable {
  /** Two places are headroom, and each member has a control connection. */
  static final int CAP = 10;

  static final int CAP_LESS_HEADROOM = 8;
  private static final int FAIR_SHARE = 3;

  /** Long enough for the server to end the frozen member's sessions and take their room. */
  private static final long FROZEN_MILLIS = 16_000;

  final SessionCounter sessions;
  int movesToMember;
  int movesToServer;
  private final Map<String, String> settings;
  private MemberJvm member;

  SharedCap(Stores stores) {
    sessions = stores.countStockSessions();
    settings = stores.stockSettings();
    settings.put("poolName", "stock");
    settings.put("sharedMaxTotal", "" + CAP);
  }

  void bindPool(AppServer server) throws Exception {
    server.bindJdbc("stock", settings);
  }

  Faults faults(PoolMXBean pool) {
    return new Faults()
        .add("member busy", dice -> visit(pool, 8, () -> member.setLoad(0)))
        .add("member killed", dice -> visit(pool, 8, this::stopMember))
        // With no more threads than connections, the member does not freeze in a login.
        .add("member frozen", dice -> visit(pool, FAIR_SHARE, this::freezeMember));
  }

  private interface Departure {
    void run() throws Exception;
  }

  /** The member takes its share from the busy server, and leaves it to the server again. */
  private void visit(PoolMXBean pool, int threads, Departure departure) throws Exception {
    if (member == null) {
      member = startMember();
    }
    int before = pool.getShare();
    long served = member.setLoad(threads).served();
    Soak.soon("the member to get its share")
        .until(
            member::status,
            status -> status.connections() >= FAIR_SHARE && status.served() > served);
    Thread.sleep(2000);
    int during = pool.getShare();
    departure.run();
    Thread.sleep(4000);
    // A share of zero only shows that the database is away.
    movesToMember += during > 0 && during < before ? 1 : 0;
    movesToServer += during > 0 && during < pool.getShare() ? 1 : 0;
  }

  private MemberJvm startMember() throws IOException {
    Properties properties = new Properties();
    properties.putAll(settings);
    StringWriter text = new StringWriter();
    properties.store(text, null);
    return new MemberJvm("select pg_sleep(0.1)", text.toString());
  }

  private void freezeMember() throws InterruptedException {
    Soak.soon("the member's logins to end")
        .until(() -> member.status().connections() >= FAIR_SHARE);
    member.signal("STOP");
    Thread.sleep(FROZEN_MILLIS);
    member.signal("CONT");
    long served = member.status().served();
    Soak.soon("the member to rejoin")
        .until(member::status, status -> status.members() == 2 && status.served() > served);
    member.setLoad(0);
  }

  void stopMember() {
    if (member != null) {
      member.close();
      member = null;
    }
  }

  /** The sessions beyond the server's control connection. */
  long connections() {
    return Math.max(0, sessions.latest() - 1);
  }

  @Override
  public void close() {
    stopMember();
    sessions.close();
  }
}
