package io.cistern.internal.connect;

import static org.assertj.core.api.Assertions.assertThat;

import io.cistern.Endpoint;
import io.cistern.internal.settings.Configuration;
import io.cistern.internal.settings.PoolSettings;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SecretsTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      jdbc:postgresql://h/db?password=k;9fQ2xLm7Tz&ssl=true | jdbc:postgresql://h/db?password=***&ssl=true
      jdbc:h2:mem:a;PASSWORD=k&9fQ2xLm7Tz;MODE=b            | jdbc:h2:mem:a;PASSWORD=***;MODE=b
      jdbc:postgresql://h/postgres?user=postgres&password=postgres | jdbc:postgresql://h/postgres?user=postgres&password=***
      jdbc:postgresql://h/db?password=password              | jdbc:postgresql://h/db?password=***
      jdbc:postgresql://h:5432/db?user=a@b                  | jdbc:postgresql://h:5432/db?user=a@b
      jdbc:oracle:thin:scott/oracle@h:1521:db               | jdbc:oracle:thin:scott/***@h:1521:db
      redis://:redis@redis:6379                             | redis://:***@redis:6379
      redis://redis@redis:6379                              | redis://***@redis:6379
      """)
  void aUrlShowsAllButItsPassword(String url, String shown) {
    assertThat(secrets(url, "", "").mask(url)).isEqualTo(shown);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      jdbc:postgresql://h/db | postgres | postgres | password authentication failed for user "postgres"
      jdbc:postgresql://h/db | ann      | password | password authentication failed for user "ann"
      jdbc:mariadb://h/shop1 | ann      | shop1    | Unknown database shop1
      redis://h              | ann      | redis    | redis://h is a cluster
      redis://h              | ann      | lettuce  | io.lettuce.core.RedisException: closed
      redis://h              | ann      | Illegal  | closed
      """)
  void aPasswordThatIsAlsoAnOrdinaryWordChangesNothing(
      String url, String user, String password, String message) {
    Secrets secrets = secrets(url, user, password);
    Exception failure = new IllegalStateException(message);

    assertThat(secrets.mask(url)).isEqualTo(url);
    assertThat(secrets.mask(failure)).isSameAs(failure);
    assertThat(secrets.mask("bad password: '" + password + "'")).isEqualTo("bad password: '***'");
    assertThat(secrets.mask("'AUTH' 'ann' '" + password + "'")).isEqualTo("'AUTH' 'ann' '***'");
  }

  @Test
  void anyOtherPasswordIsMaskedWhereverItStands() {
    Secrets secrets = secrets("jdbc:x://h/db?other=hunter", "ann", "hunter");
    secrets.addAllOf(new Endpoint("jdbc:x://bob:k-9fQ2@h/acme", "acme", "acme"));

    assertThat(secrets.mask("acme tried hunter, then xk-9fQ2x."))
        .isEqualTo("acme tried ***, then x***x.");
  }

  private static Secrets secrets(String url, String user, String password) {
    Map<String, String> settings = Map.of("url", url, "username", user, "password", password);
    return new Secrets(Configuration.read(PoolSettings.class, settings).values());
  }
}
