package io.cistern.redis.internal.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cistern.Endpoint;
import io.cistern.internal.settings.Configuration;
import io.lettuce.core.RedisURI;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Reads URLs, and connects to none of them. */
class RedisAddressTest {
  private static RedisAddress read(String url) {
    RedisSettings settings = Configuration.read(RedisSettings.class, Map.of("url", url)).values();
    return new RedisAddress(new Endpoint(url, null, null), settings, 1000);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          redis://redis_cache:6380                   | redis_cache 6380  |
          redis://redis_cache/2                      | redis_cache 6379  |
          rediss://me:pw@redis_cache:6380/2          | redis_cache 6380  | pw
          redis://cache.1st:6380                     | cache.1st 6380    |
          redis://:p@ss@cache:6380/2                 | cache 6380        | p@ss
          redis://me:p@s,s%40@redis_cache:6380       | redis_cache 6380  | p@s,s@
          redis://:p@ss@[::1]:6380                   | [::1] 6380        | p@ss
          redis://cache:6380?clientName=me@home      | cache 6380        |
          redis://:p@ss@n_1:7001,n_2                 | n_1 7001,n_2 6379 | p@ss
          redis-sentinel://:p@ss@s_1:26380,s_2/0#one | s_1 26380,s_2 26379 | p@ss
          """)
  void hostsPortsAndPasswordAreReadAsWritten(String url, String servers, String password) {
    RedisAddress address = read(url);
    List<RedisURI> uris = address.usesSentinel() ? address.sentinels() : address.seeds();
    assertThat(
            uris.stream()
                .map(uri -> uri.getHost() + " " + uri.getPort())
                .collect(Collectors.joining(",")))
        .isEqualTo(servers);
    assertThat(address.credentials().getPassword())
        .isEqualTo(password == null ? null : password.toCharArray());
  }

  @ParameterizedTest
  @ValueSource(strings = {"redis://a_b:port", "redis://a_b:70000", "redis://:s3cr#et@cache"})
  void aHostThatCannotBeReadIsRefusedAtTheStart(String url) {
    assertThatThrownBy(() -> read(url))
        .hasMessageContaining("is not a Redis URL")
        .hasMessageNotContaining("s3cr");
  }
}
