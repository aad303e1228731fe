package io.cistern.internal.management;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cistern.internal.engine.Activity;
import io.cistern.internal.engine.Slot;
import io.cistern.internal.engine.StubConnector.Stub;
import io.cistern.mbeans.ConnectionInfo;
import io.cistern.mbeans.StatementInfo;
import org.junit.jupiter.api.Test;

/** What an operator learns of those who hold connections, and may do to them. */
class HoldersTest extends ManagedFixture {
  @Test
  void aCloseIsRefusedOnceTheConnectionHasChangedHands() throws Exception {
    manage("maxTotal=1");
    Slot<Stub> first = borrow("a");
    ConnectionInfo seen = only();
    release(first);
    ConnectionInfo idle = only();
    Slot<Stub> next = pool.borrow("a");

    assertThatThrownBy(() -> bean.closeConnection(seen.id(), seen.lease()))
        .hasMessageContaining("its holder has returned")
        .hasMessageContaining(Thread.currentThread().getName() + "\" holds it now");
    assertThatThrownBy(() -> bean.closeConnection(idle.id(), idle.lease()))
        .hasMessageContaining("has been borrowed meanwhile");
    assertThat(next.isHeld(next.lease())).isTrue();

    assertThat(bean.closeConnection(seen.id(), only().lease())).contains("closed connection");
    eventually(() -> assertThat(next.connection().aborted).isTrue());
  }

  @Test
  void aLeakShowsWhereItWasBorrowedThoughItsThreadHasMovedOn() throws Exception {
    manage("logAbandoned=true");
    borrowAndForget();
    ConnectionInfo leaked = bean.listConnectionsWithStacks().get(0);
    assertThat(leaked.borrowStack().get(0)).contains("borrowAndForget");
    assertThat(leaked.stack()).noneMatch(frame -> frame.contains("borrowAndForget"));
  }

  @Test
  void aHolderShowsItsStatementAndTheRankingAddsUpTheSamples() {
    manage();
    Slot<Stub> slot = borrow("a");
    act(slot, "report 7", true, true);
    pass(3000);
    assertThat(only())
        .extracting(ConnectionInfo::activity, ConnectionInfo::sql, ConnectionInfo::activityMillis)
        .containsExactly("RUNNING", "report ?", 2900L);
    assertThat(bean.explain()).contains("session 42", "running for 2.9 s: \"report ?\"");

    slot.connection().activity = new Activity("report 7", false, true, "42");
    pass(1000);
    assertThat(only())
        .extracting(ConnectionInfo::activity, ConnectionInfo::activityMillis)
        .containsExactly("RESTING_IN_TRANSACTION", 900L);

    act(slot, "report 8", true, false);
    pass(500);
    act(slot, "lookup", false, false);
    pass(200);
    assertThat(only().activity()).isEqualTo("RESTING");
    release(slot);
    pass(1000);

    assertThat(only().sql()).isEmpty();
    assertThat(bean.listStatements())
        .containsExactly(
            new StatementInfo("report ?", 4500, 3500, 1000, 2900),
            new StatementInfo("lookup", 200, 0, 0, 0));
    bean.resetStatistics();
    assertThat(bean.listStatements()).isEmpty();
  }

  @Test
  void oneOffStatementsDoNotKeepAFrequentOneOutOfTheRanking() {
    manage();
    Slot<Stub> slot = borrow("a");
    for (int i = 0; i < 3000; i++) {
      act(slot, i > 1000 && i % 10 == 0 ? "frequent" : "once" + (char) (0x4e00 + i), true, false);
      pass(100);
    }
    assertThat(bean.listStatements()).hasSize(50);
    assertThat(bean.listStatements().get(0))
        .extracting(StatementInfo::sql, StatementInfo::heldMillis)
        .containsExactly("frequent", 19_900L);
  }

  @Test
  void oneClearReachesEveryKeyOfATenantAndNoOther() {
    manage();
    makeIdle("acme/standalone", 1);
    borrow("acme/pubsub");
    makeIdle("acme2/standalone", 1);
    assertThat(bean.clearTenant("acme"))
        .contains("tenant \"acme\": clear closed 1 idle connection, and will close 1 borrowed");
    assertThat(bean.getNumIdle()).isEqualTo(1);
  }

  @Test
  void aNegativeCapSaysThatItLiftsTheCap() {
    manage();
    assertThat(bean.configure("maxTotal", "-1")).endsWith("is now -1, which lifts the cap");
  }

  private void borrowAndForget() throws Exception {
    pool.borrow("a");
  }

  private static void act(Slot<Stub> slot, String sql, boolean running, boolean inTransaction) {
    slot.connection().activity = new Activity(sql, running, inTransaction, "42");
    slot.touch();
  }

  private ConnectionInfo only() {
    return bean.listConnections().get(0);
  }
}
