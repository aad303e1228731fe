package io.cistern.jdbc.internal.failover;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.cistern.jdbc.internal.config.JdbcKey;
import io.cistern.jdbc.internal.dialect.ReplicationPosition;
import io.cistern.jdbc.internal.dialect.ServerRole;
import io.cistern.jdbc.internal.failover.HostWatcher.HostView;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Times are in milliseconds here, and a position is one number. */
class ReplicaPolicyTest {
  private static final JdbcKey ACME = new JdbcKey("acme", null, null);
  private static final JdbcKey ZETA = new JdbcKey("zeta", null, null);

  private final PositionHistory history = new PositionHistory();
  private final ReplicaPolicy policy = new ReplicaPolicy(2000, 0);

  private static long at(long millis) {
    return MILLISECONDS.toNanos(millis);
  }

  private static ReplicationPosition position(int number) {
    return ReplicationPosition.parse("log.0." + number);
  }

  private HostView replica(String name, int position, long millis) {
    return new HostView(
        name,
        "REPLICA",
        ServerRole.REPLICA,
        history.progressOf(position(position), at(millis)),
        "");
  }

  private boolean serves(JdbcKey key, int position, long millis) {
    return policy.serves(replica("r", position, millis), key, at(millis));
  }

  @Test
  void aCommitKeepsItsOwnTenantOffAReplicaUntilThatHasALaterPosition() {
    history.add(position(10), at(100));
    policy.committed(new JdbcKey("acme", "ann", "secret"), at(150));
    assertThat(serves(ACME, 11, 160)).as("the primary has not been asked since").isFalse();
    history.add(position(11), at(200));
    assertThat(serves(ACME, 10, 210)).isFalse();
    assertThat(serves(ZETA, 10, 210)).isTrue();
    assertThat(serves(ACME, 11, 210)).isTrue();
  }

  @Test
  void aReplicaThatIsTooFarBehindServesNobody() {
    history.add(position(10), at(100));
    history.add(position(10), at(5000));
    history.add(position(11), at(5100));
    assertThat(serves(ZETA, 10, 7000)).isTrue();
    assertThat(serves(ZETA, 10, 7200)).isFalse();
    assertThat(serves(ZETA, 9, 5100)).isFalse();
    assertThat(serves(ZETA, 11, 9000)).as("the primary has long not answered").isFalse();
  }

  @Test
  void aForgottenCommitStillCountsForWorkThatCannotLeaveItsReplica() {
    policy.committed(ACME, at(150));
    policy.forgetOldCommits(at(60_000));
    assertThat(policy.lastCommit(ACME, at(200))).isEqualTo(at(150));
  }

  @Test
  void theLagOfAStoppedReplicaKeepsGrowing() {
    for (int i = 1; i <= 5000; i++) {
      history.add(position(i), at(100L * i));
    }
    assertThat(replica("r", 0, 500_100).progress().lagNanos()).isEqualTo(at(500_000));
  }

  @Test
  void theLeastBusyReplicaIsChosenAndEqualsShare() {
    history.add(position(10), at(100));
    List<HostView> hosts =
        List.of(
            replica("busy", 10, 100),
            replica("one", 10, 100),
            replica("behind", 9, 100),
            replica("other", 10, 100));
    Map<String, Integer> load = Map.of("busy", 5, "one", 2, "behind", 0, "other", 2);
    assertThat(Stream.generate(() -> policy.choose(hosts, ACME, load::get, at(100))).limit(200))
        .containsOnly("one", "other");
  }

  @Test
  void aPositionFromElsewhereHoldsBackOnlyTheReplicasThatLackIt() {
    history.add(position(10), at(100));
    history.add(position(20), at(200));
    history.add(position(30), at(300));
    policy.committed(ACME, history.timeOf(position(15), at(310)));
    assertThat(serves(ACME, 10, 310)).isFalse();
    assertThat(serves(ACME, 20, 310)).isTrue();

    policy.committed(ACME, history.timeOf(position(999_999), at(320)));
    assertThat(serves(ACME, 30, 320)).isFalse();
    history.add(position(30), at(400));
    assertThat(serves(ACME, 30, 400)).as("an invented position costs one look").isTrue();
  }
}
