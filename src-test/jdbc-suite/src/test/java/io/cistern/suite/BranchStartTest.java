package io.cistern.suite;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cistern.internal.runtime.PoolRuntime;
import io.cistern.internal.settings.Configuration;
import io.cistern.jdbc.internal.JdbcPool;
import io.cistern.jdbc.internal.config.JdbcKey;
import io.cistern.jdbc.internal.config.JdbcSettings;
import io.cistern.jdbc.internal.handle.TransactionLease;
import io.cistern.test.Postgres;
import io.cistern.test.Relay;
import java.net.SocketTimeoutException;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.postgresql.xa.PGXADataSource;

class BranchStartTest {

  @Test
  @Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
  void startingABranchOnASilentNetworkEndsWithTheBorrowsDeadline() throws Exception {
    try (Postgres server = Postgres.start();
        Relay relay = Relay.to(server.port());
        PoolRuntime runtime = PoolRuntime.standalone()) {
      Map<String, String> settings =
          Map.of(
              "url", server.url(relay.port()),
              "username", server.username(),
              "password", server.password(),
              "dataSourceClassName", PGXADataSource.class.getName());
      JdbcPool pool =
          new JdbcPool(
              Configuration.read(JdbcSettings.class, settings),
              runtime,
              getClass().getClassLoader(),
              true);
      pool.lease(JdbcKey.DEFAULT).release();
      pool.managed().change("maxWaitMillis", "1000");
      TransactionLease lease = pool.lease(JdbcKey.DEFAULT);
      relay.existing(Relay.Fault.STALL, Relay.Direction.BOTH);

      assertThatThrownBy(() -> lease.startBranch(new RandomXid()))
          .hasRootCauseInstanceOf(SocketTimeoutException.class);
      lease.revoke();
    }
  }
}
