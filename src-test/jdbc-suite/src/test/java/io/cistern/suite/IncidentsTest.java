package io.cistern.suite;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cistern.test.Relay;
import io.cistern.test.Relay.Direction;
import io.cistern.test.Relay.Fault;
import java.sql.SQLException;
import org.junit.jupiter.api.Test;

/** What the MBean tells an operator about a real PostgreSQL that is in trouble. */
class IncidentsTest extends PoolFixture {
  IncidentsTest() {
    super(postgres());
  }

  @Test
  void anIdlePoolIsDownWhileItsDatabaseIsFrozenOrStopped() throws Exception {
    start();
    pool.getConnection().close();
    assertThat(mbean.getHealth()).isEqualTo("UP");

    relay.existing(Fault.STALL, Direction.BOTH);
    relay.next(Relay.ALL, Fault.STALL, Direction.BOTH);
    awaitHealth("DOWN");
    assertThat(mbean.getLastFailure()).contains("no answer");
    relay.heal();
    awaitHealth("UP");

    relay.close();
    assertThat(mbean.testConnection()).contains("the test failed", "PSQLException");
    awaitHealth("DOWN");
    assertThat(mbean.getBorrowedCount()).isEqualTo(1);
    assertThat(mbean.getTimeoutCount()).isZero();
  }

  @Test
  void anUnusedPoolWithAWrongPasswordIsDownAfterOneLogin() {
    start("password=wrong-secret");
    awaitHealth("DOWN");
    assertThat(mbean.getLastFailure()).contains("password authentication failed");
    assertThat(relay.accepted()).isEqualTo(1);
  }

  @Test
  void aTenantPoolWithAWrongPasswordIsDown() {
    start("url=" + database.url(relay.port(), "{key}"), "password=wrong-secret");
    assertThatThrownBy(() -> pool.forKey("postgres").getConnection())
        .isInstanceOf(SQLException.class);
    assertThat(mbean.getHealth()).isEqualTo("DOWN");
    assertThat(mbean.testConnection()).contains("the test failed", "password authentication");
  }

  private void awaitHealth(String health) {
    eventually(() -> assertThat(mbean.getHealth()).isEqualTo(health));
  }
}
