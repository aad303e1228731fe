package io.cistern.jdbc;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cistern.SettingsException;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HostsSettingTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          jdbc:h2:tcp://{host}/x | a,b             | works only with PostgreSQL, MariaDB and MySQL
          jdbc:h2:tcp://{host}/x |                 | hosts is not set
          jdbc:h2:mem:           |                 | readFromReplicas needs hosts
          jdbc:h2:mem:           | a,b             | hosts needs {host} in url
          jdbc:h2:tcp://{host}/x | a,,b            | entry 2 of hosts
          jdbc:h2:tcp://{host}/x | a:70000         | entry 1 of hosts
          jdbc:h2:tcp://{host}/x | [::1]:1,b/y?z=1 | entry 2 of hosts
          jdbc:h2:tcp://{host}/x | ann:Secret-9@a  | entry 1 of hosts
          jdbc:h2:tcp://{host}/x | a:1, A:1        | twice
          """)
  void aListThatCannotWorkIsRefusedAtTheStart(String url, String hosts, String problem) {
    try (CisternDataSource pool = new CisternDataSource()) {
      pool.setUrl(url);
      pool.setHosts(hosts);
      pool.setReadFromReplicas(true);
      assertThatThrownBy(pool::monitor)
          .isInstanceOf(SettingsException.class)
          .hasMessageContaining(problem)
          .hasMessageNotContaining("Secret-9");
    }
  }
}
