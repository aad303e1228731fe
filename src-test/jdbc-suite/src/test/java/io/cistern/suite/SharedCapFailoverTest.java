package io.cistern.suite;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cistern.jdbc.CisternDataSource;
import io.cistern.test.ReplicatedPair;
import io.cistern.test.SessionCounter;
import java.sql.Connection;
import java.util.List;
import org.junit.jupiter.api.Test;

class SharedCapFailoverTest extends HostsFixture {
  private static final String SESSIONS =
      "select count(*) from pg_stat_activity where usename = '" + ReplicatedPair.USER + "'";

  SharedCapFailoverTest() {
    super(postgresPair());
  }

  /** Of 12 places, two are headroom, and each member has a control connection and a watcher's. */
  @Test
  void bothMembersMoveToTheNewPrimaryAndShareItsCap() throws Exception {
    startOnHosts("sharedMaxTotal=12");
    try (CisternDataSource other = new CisternDataSource();
        SessionCounter onSecond = new SessionCounter(second, SESSIONS)) {
      other.setPoolName("suite");
      other.setUrl(url());
      other.setHosts(hosts());
      other.setUsername(ReplicatedPair.USER);
      other.setPassword(database.password());
      other.setSharedMaxTotal(12);
      other.setShutdownWaitMillis(0);
      query(other, "select 1");
      warm(5);

      database.freeze();
      pair.promote();
      eventually(() -> assertThat(mbean.getSwitchCount()).isEqualTo(1));
      eventually(() -> assertThat(mbean.getNumMembers()).isEqualTo(2));
      List<Connection> held = SharedCapContract.hold(pool, 3);
      held.addAll(SharedCapContract.hold(other, 3));
      for (Connection connection : held) {
        assertThat(portOf(connection)).isEqualTo(second.port());
      }
      mbean.setMaxWaitMillis(1000);
      assertThatThrownBy(pool::getConnection)
          .hasMessageContaining("share of sharedMaxTotal 12 is 3 (members: 2)");
      assertThat(onSecond.most()).isBetween(10, 12);
    } finally {
      database.kill();
    }
  }
}
