package io.cistern.internal.management;

import static org.assertj.core.api.Assertions.assertThat;

import io.cistern.internal.engine.StubConnector;
import java.io.IOException;
import java.util.NoSuchElementException;
import java.util.concurrent.Future;
import java.util.function.Predicate;
import org.junit.jupiter.api.Test;

/** The health that an operator reads, and the test that an operator asks for. */
class HealthTest extends ManagedFixture {
  private static final StubConnector.Step<String> WRONG_PASSWORD =
      key -> {
        throw new SecurityException("wrong password");
      };

  @Test
  void aPoolThatNobodyWatchesSendsNothing() {
    connector.ownKey = "a";
    manage().engine().pin("a");
    pass(20_000);
    assertThat(bean.getNumActive() + bean.getNumTotal() + bean.getLeakCount()).isZero();
    assertThat(connector.attempts).hasValue(0);
  }

  @Test
  void theFirstReadOfAnIdlePoolFindsThatItsServerHasStopped() {
    manage();
    makeIdle("a", 3);
    pass(15_000);
    stop(key -> true);

    assertThat(bean.getHealth()).isEqualTo("DOWN");
    assertThat(bean.getLastFailure()).contains("connection refused");
    assertThat(bean.getBorrowedCount()).isEqualTo(3);

    stop(key -> false);
    awaitHealth("UP");
  }

  @Test
  void aRestartUnderIdleConnectionsIsNoOutage() {
    manage();
    makeIdle("a", 3);
    pass(15_000);
    connector.opened.forEach(stub -> stub.dead = true);
    assertThat(bean.getHealth()).isEqualTo("UP");
    assertThat(bean.getLastFailure()).isEmpty();
  }

  @Test
  void aFrozenServerIsDownWithinFifteenSeconds() {
    manage();
    makeIdle("a", 1);
    assertThat(bean.getHealth()).isEqualTo("UP");
    connector.onValidate = stub -> hang.await();
    connector.onOpen = key -> hang.await();
    pass(9000);
    assertThat(bean.getHealth()).isEqualTo("DOWN");
    assertThat(bean.getLastFailure()).contains("no answer within");
  }

  @Test
  void aFullPoolIsNotDown() {
    manage("maxTotal=2");
    borrow("a", 2);
    assertThat(queue("a")).isNotDone();
    assertThat(bean.getHealth()).isEqualTo("UP");
    pass(20_000);
    assertThat(bean.getHealth()).isEqualTo("UP");
    assertThat(connector.attempts).hasValue(2);
  }

  @Test
  void anUnusedPoolWithAWrongPasswordIsDownAndRepeatsItEverMoreRarely() {
    connector.ownKey = "a";
    connector.onOpen = WRONG_PASSWORD;
    manage();
    assertThat(bean.getHealth()).isEqualTo("DOWN");
    assertThat(bean.getLastFailure()).contains("wrong password");

    for (int second = 0; second < 600; second++) {
      pass(1000);
      eventually(() -> assertThat(status().numTotal()).isZero());
      assertThat(bean.getHealth()).isEqualTo("DOWN");
    }
    assertThat(connector.attempts).as("at 0, 1, 3 and 7 minutes").hasValue(4);

    connector.onOpen = key -> {};
    pass(290_000);
    bean.getHealth();
    pass(30_000);
    awaitHealth("UP");
  }

  @Test
  void aTenantPoolWhoseServerIsDownFromTheStartIsDownUntilTheServerIsUp() {
    stop(key -> true);
    manage("maxWaitMillis=500");
    Future<?> borrow = queue("a");
    passUntil(() -> assertThat(borrow).isDone());

    assertThat(bean.getHealth()).isEqualTo("DOWN");
    assertThat(bean.getLastFailure()).contains("connection refused");
    assertThat(bean.testConnection()).contains("\"a\": the test failed", "connection refused");

    stop(key -> false);
    awaitHealth("UP");
  }

  @Test
  void aRequestForATenantThatDoesNotExistCannotKeepAPoolDown() {
    manage();
    connector.onOpen =
        key -> {
          throw new NoSuchElementException();
        };
    failure(borrowLater("unknown to the resolver"));
    assertThat(bean.getHealth()).isEqualTo("UP");

    connector.onOpen = WRONG_PASSWORD;
    failure(borrowLater("unknown to the server"));
    assertThat(bean.getHealth()).isEqualTo("DOWN");
    pass(65_000);
    assertThat(bean.getHealth()).isEqualTo("UP");
    assertThat(connector.attempts).hasValue(2);
  }

  @Test
  void unusedKeysDoNotCountAsWorking() {
    useTwentyTenants();
    stop(key -> true);
    assertThat(queue("east-0")).isNotDone();
    awaitHealth("DOWN");
    for (int i = 0; i < 100; i++) {
      pass(100);
      assertThat(bean.getHealth()).isEqualTo("DOWN");
    }

    stop(key -> false);
    awaitHealth("UP");
  }

  @Test
  void aPoolWhoseKeysHaveAllRetiredFollowsItsServerAndRevivesNoKey() {
    retire("a");
    assertThat(bean.getHealth()).isEqualTo("UP");
    awaitOpen(0);
    assertThat(pool.isLive("a")).isFalse();

    stop(key -> true);
    awaitHealth("DOWN");
    assertThat(bean.getLastFailure()).contains("connection refused");
    stop(key -> false);
    awaitHealth("UP");
    makeIdle("a", 1);
    assertThat(pool.isLive("a")).isTrue();
  }

  @Test
  void aPoolThatIsDownStaysDownWhenItsLastKeyRetires() {
    manage("keyIdleTimeMillis=20000");
    makeIdle("a", 1);
    stop(key -> true);
    awaitHealth("DOWN");
    for (int second = 0; second < 40; second++) {
      pass(1000);
      assertThat(bean.getHealth()).isEqualTo("DOWN");
    }
    passUntil(() -> assertThat(pool.isLive("a")).isFalse());
  }

  @Test
  void oneRetiredTenantWhoseServerHasGoneLeavesThePoolUp() {
    retire("west", "east");
    stop("east"::equals);
    assertThat(bean.getHealth()).isEqualTo("UP");
  }

  @Test
  void aRetiredTenantThatHasBeenRemovedIsAskedOnceAndAUsersLoginNever() {
    retire("a", "user:ann");
    connector.onOpen = WRONG_PASSWORD;
    for (int second = 0; second < 100; second++) {
      assertThat(bean.getHealth()).isEqualTo("UP");
      pass(1000);
    }
    assertThat(connector.attempts).hasValue(3);
  }

  @Test
  void oneShardThatIsDownOnlyDegradesThePool() {
    useTwentyTenants();
    makeIdle("west-0", 1);
    stop(key -> key.startsWith("east"));
    assertThat(queue("east-0")).isNotDone();
    awaitHealth("DEGRADED");
  }

  @Test
  void aTestFailsWithoutWaitingAndCountsNoTimeout() {
    manage();
    makeIdle("a", 2);
    stop(key -> true);
    assertThat(bean.testConnection()).contains("the test failed", "connection refused");
    assertThat(bean.getTimeoutCount()).isZero();

    stop(key -> false);
    assertThat(bean.testConnection()).contains("the test succeeded");
    assertThat(bean.getBorrowedCount()).isEqualTo(2);
  }

  @Test
  void aTestOfATenantAtItsOwnCapIsNoFailure() {
    manage("maxTotalPerKey=1");
    borrow("a");
    assertThat(bean.testConnection("a"))
        .endsWith("not tested, because the key has borrowed all that maxTotalPerKey allows");
  }

  @Test
  void aTestTakesItsPlaceFromAnotherKeysIdleConnection() {
    manage("maxTotal=1");
    makeIdle("a", 1);
    bean.clear("a");
    awaitOpen(0);
    makeIdle("b", 1);
    assertThat(bean.testConnection("a")).contains("the test succeeded");
    assertThat(connector.mostOpen).hasValue(1);
  }

  @Test
  void aQuestionOfThePoolsOwnTakesNoPlaceFromAnotherKey() {
    manage("maxTotal=2");
    var busy = borrow("a").subPool();
    makeIdle("b", 1);
    assertThat(pool.diagnostics().answers(busy, Long.MAX_VALUE)).isFalse();
    assertThat(connector.opened).hasSize(2).allMatch(stub -> stub.closes.get() == 0);
  }

  @Test
  void aUsersOldPasswordIsTriedOnceAndLeavesThePoolReady() {
    manage().engine().pin("default");
    makeIdle("user:ann", 1);
    connector.onOpen = WRONG_PASSWORD;
    bean.clear();
    awaitOpen(0);
    awaitHealth("DEGRADED");

    for (int second = 0; second < 200; second++) {
      pass(1000);
      assertThat(bean.getHealth()).isEqualTo("DEGRADED");
    }
    assertThat(connector.attempts).hasValue(2);
  }

  @Test
  void aTestOfAPoolWhoseBorrowersBringTheLoginCausesNoOutage() {
    connector.onOpen =
        key -> {
          if (key.equals("default")) {
            throw new SecurityException("no password");
          }
        };
    manage().engine().pin("default");
    assertThat(bean.testConnection()).contains("the test failed", "no password");
    assertThat(bean.getHealth()).isEqualTo("UP");

    makeIdle("user:ann", 1);
    assertThat(bean.testConnection()).contains("\"user:ann\": the test succeeded");
    assertThat(bean.getHealth()).isEqualTo("UP");
  }

  /** Leaves twenty live keys without connections. */
  private void useTwentyTenants() {
    manage("maxTotal=30", "maxWaitMillis=-1");
    for (int i = 0; i < 10; i++) {
      makeIdle("east-" + i, 1);
      makeIdle("west-" + i, 1);
    }
    bean.clear();
    awaitOpen(0);
    assertThat(bean.getHealth()).isEqualTo("UP");
  }

  /** Uses each key once, and waits until it has retired. */
  private void retire(String... keys) {
    manage("keyIdleTimeMillis=10000");
    for (String key : keys) {
      makeIdle(key, 1);
      passUntil(() -> assertThat(pool.isLive(key)).isFalse());
    }
  }

  private void stop(Predicate<String> keys) {
    connector.onOpen =
        key -> {
          if (keys.test(key)) {
            throw new IOException("connection refused");
          }
        };
    connector.opened.forEach(stub -> stub.dead |= keys.test(stub.key));
  }

  private void awaitHealth(String health) {
    passUntil(() -> assertThat(bean.getHealth()).isEqualTo(health));
  }
}
