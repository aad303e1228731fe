package io.cistern.suite;

import static org.assertj.core.api.Assertions.assertThat;

import java.sql.CallableStatement;
import java.sql.Types;
import org.junit.jupiter.api.Test;

/** The same through MySQL's driver. */
class MySqlDriverStoredCodeTest extends MariaDbStoredCodeTest {
  @Override
  String url() {
    return super.url().replace("jdbc:mariadb:", "jdbc:mysql:");
  }

  @Test
  void theVariablesThatCarryACallsOutParametersAreGone() throws Exception {
    outside("create procedure p(out secret int) set secret = 42");
    start("maxTotal=1");
    borrow(
        connection -> {
          CallableStatement call = connection.prepareCall("{call p(?)}");
          call.registerOutParameter(1, Types.INTEGER);
          call.execute();
          assertThat(call.getInt(1)).isEqualTo(42);
        });
    assertThat(
            query(
                "select count(*) from information_schema.user_variables where variable_value = 42"))
        .isEqualTo("0");
  }
}
