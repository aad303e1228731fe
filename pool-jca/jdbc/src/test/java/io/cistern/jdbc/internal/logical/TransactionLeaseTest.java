package io.cistern.jdbc.internal.logical;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cistern.internal.runtime.PoolRuntime;
import io.cistern.internal.settings.Configuration;
import io.cistern.jdbc.internal.JdbcPool;
import io.cistern.jdbc.internal.config.JdbcKey;
import io.cistern.jdbc.internal.config.JdbcSettings;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class TransactionLeaseTest {
  private final JdbcPool pool =
      new JdbcPool(
          Configuration.read(JdbcSettings.class, Map.of("url", "jdbc:h2:mem:shared")),
          PoolRuntime.standalone(),
          getClass().getClassLoader(),
          false);

  @AfterEach
  void close() {
    pool.close();
  }

  @Test
  void aCommitSentAsSqlCannotStoreHalfOfATransaction() throws SQLException {
    try (Connection outside = pool.borrow(JdbcKey.DEFAULT, null)) {
      outside.createStatement().execute("create table t (a int)");
      TransactionLease lease = pool.lease(JdbcKey.DEFAULT);
      lease.join(mayEnlist -> {});
      lease.begin();
      Connection inside = lease.requireHeld().handle;
      inside.createStatement().execute("insert into t values (1)");
      assertThatThrownBy(() -> inside.createStatement().execute("commit"))
          .hasMessageContaining("JTA transaction");
      assertThatThrownBy(inside.prepareStatement("select 1; commit")::execute)
          .hasMessageContaining("JTA transaction");
      lease.release();
      assertThat(outside.createStatement().executeQuery("select a from t").next()).isFalse();
    }
  }
}
