package io.cistern.redis.suite;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cistern.Endpoint;
import io.cistern.KeyResolver;
import io.cistern.KeyScope;
import io.cistern.redis.CisternRedis;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

@SuppressWarnings("try")
class TenantTest extends OneServer {
  public static final class Directory implements KeyResolver {
    @Override
    public Endpoint resolve(String key) {
      return key.equals("acme") ? new Endpoint(server.url() + "/7", null, null) : null;
    }
  }

  @Test
  void theKeyStandsInTheUrlOrTheUserName() {
    CisternRedis byDatabase = poolAt(server.url() + "/{key}");
    byDatabase.forKey("1").template().opsForValue().set("k", "one");
    try (var two = byDatabase.forKey("2").getConnection()) {
      assertThat(two.sync().get("k")).isNull();
    }
    assertThat(server.cli("-n", "1", "get", "k")).isEqualTo("one");
    assertThat(subPools(byDatabase)).containsExactlyInAnyOrder("1/shared", "2/standalone");

    addUser("app-acme", ">secret-1");
    CisternRedis byUser = pool("username=app-{key}", "password=secret-1");
    assertThat(byUser.forKey("acme").template().<String>execute(redis -> redis.aclWhoami()))
        .isEqualTo("app-acme");
  }

  @Test
  void aScopeChoosesTheTenantAtEachCallAndNoneIsAnError() {
    CisternRedis pool = poolAt(server.url() + "/{key}");
    var template = pool.template();
    var values = template.opsForValue();
    Stream<String> scanned;
    try (KeyScope one = KeyScope.open("1")) {
      values.set("k", "one");
      scanned = template.scan("*");
    }
    try (KeyScope two = KeyScope.open("2");
        var connection = pool.getConnection()) {
      assertThat(values.get("k")).isNull();
      assertThat(connection.sync().clientInfo()).contains(" db=2 ");
      assertThat(pool.forKey("1").template().opsForValue().get("k")).isEqualTo("one");
      assertThat(scanned).containsExactly("k");
    }
    assertThatThrownBy(() -> values.get("k")).hasMessageContaining("needs a key");
    assertThatThrownBy(pool::getConnection).hasMessageContaining("needs a key");
  }

  @Test
  void aKeyCannotAlterTheUrl() {
    CisternRedis pool = poolAt(server.url() + "/{key}");
    for (String key : List.of("0?database=3", "1#x", "", "0/1", "x".repeat(200))) {
      assertThatThrownBy(() -> pool.forKey(key)).isInstanceOf(IllegalArgumentException.class);
      try (KeyScope scope = KeyScope.open(key)) {
        assertThatThrownBy(() -> pool.template().hasKey("k"))
            .isInstanceOf(IllegalArgumentException.class);
      }
    }
    assertThatThrownBy(() -> pool().forKey("acme")).hasMessageContaining("no tenants");
  }

  @Test
  void aKeyThatNeverConnectsLeavesNothingBehind() {
    CisternRedis pool = pool("keyResolver=" + Directory.class.getName(), "maxWaitMillis=600000");
    assertThatThrownBy(() -> pool.forKey("nobody").template().hasKey("k"))
        .hasMessageContaining("does not know");
    assertThat(subPools(pool)).isEmpty();
    assertThat(pool.forKey("acme").template().<String>execute(redis -> redis.clientInfo()))
        .contains(" db=7 ");
  }

  @Test
  void sixteenBusyTenantsShareThreeConnections() throws Exception {
    CisternRedis pool = poolAt(server.url() + "/{key}", "maxTotal=3");
    List<Future<?>> all = new ArrayList<>();
    for (int tenant = 0; tenant < 16; tenant++) {
      var values = pool.forKey("" + tenant).template().opsForValue();
      all.add(
          threads.submit(
              () -> {
                for (long n = 1; n <= 50; n++) {
                  assertThat(values.increment("n")).isEqualTo(n);
                  assertThat(bean(pool).getNumActive()).isLessThanOrEqualTo(3);
                }
              }));
    }
    for (Future<?> each : all) {
      each.get();
    }
    assertThat(clients()).isLessThanOrEqualTo(3);
  }

  @Test
  void aListenerRunsInItsSubscribersScope() {
    CisternRedis pool = poolAt(server.url() + "/{key}");
    var template = pool.template();
    try (KeyScope scope = KeyScope.open("4")) {
      template.subscribe("c", (channel, message) -> template.opsForValue().set("heard", message));
    }
    admin.publish("c", "hello");
    until(() -> server.cli("-n", "4", "get", "heard").equals("hello"));
  }
}
