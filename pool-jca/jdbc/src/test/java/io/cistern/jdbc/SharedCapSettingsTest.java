package io.cistern.jdbc;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cistern.SettingsException;
import java.util.Properties;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SharedCapSettingsTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          jdbc:h2:mem:shared | 10    | works only on PostgreSQL, MariaDB and MySQL
          jdbc:h2:mem:{key}  | 10    | cannot go with {key} or keyResolver
          jdbc:h2:mem:shared | 2     | at least 3
          jdbc:h2:mem:shared | 70000 | at most 65535
          """)
  void aSharedCapIsRefusedAtTheStartWhereItCannotWork(String url, String cap, String reason) {
    Properties settings = new Properties();
    settings.setProperty("url", url);
    settings.setProperty("sharedMaxTotal", cap);
    assertThatThrownBy(() -> new CisternDataSource(settings))
        .isInstanceOf(SettingsException.class)
        .hasMessageContaining("sharedMaxTotal")
        .hasMessageContaining(reason);
  }
}
