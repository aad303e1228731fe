package io.cistern.internal.engine;

import static org.assertj.core.api.Assertions.assertThat;

import io.cistern.internal.engine.BorrowException.Kind;
import io.cistern.internal.engine.StubConnector.Stub;
import io.cistern.internal.stats.CloseReason;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ConnectTest extends EngineFixture {
  @Test
  void aLoginThatNeverAnswersDoesNotHoldUpTheNext() throws Exception {
    connector.onOpen =
        key -> {
          if (connector.attempts.get() == 1) {
            hang.await();
          }
        };
    startPinned("maxWaitMillis=1000");
    Future<Slot<Stub>> waiting = queue("a");
    eventually(() -> assertThat(connector.attempts).hasValue(1));
    pass(300);
    served(waiting);
  }

  @Test
  void anOverdueAttemptGivesItsPlaceBackAndItsLateConnectionIsClosed() throws Exception {
    AtomicBoolean first = new AtomicBoolean(true);
    connector.onOpen =
        key -> {
          if (first.getAndSet(false)) {
            hang.await();
          }
        };
    startPinned("maxTotal=1", "connectTimeoutMillis=2000");
    Future<Slot<Stub>> waiting = queue("a");
    eventually(() -> assertThat(first).isFalse());
    pass(2000);
    Slot<Stub> slot = servedInTime(waiting);
    hang.countDown();
    eventually(() -> assertThat(closedFor(CloseReason.LATE)).isEqualTo(1));
    awaitOpen(1);
    assertThat(slot.connection().closes).hasValue(0);
  }

  @ParameterizedTest
  @ValueSource(strings = {"maxTotal=1", "maxTotal=10"})
  void aLoginThatOutlastsItsLimitStillServesTheWaitingBorrower(String cap) throws Exception {
    CountDownLatch slowLogin = new CountDownLatch(1);
    AtomicBoolean first = new AtomicBoolean(true);
    connector.onOpen = key -> (first.getAndSet(false) ? slowLogin : hang).await();
    start(cap, "maxWaitMillis=60000");
    Future<Slot<Stub>> waiting = queue("a");
    eventually(() -> assertThat(first).isFalse());
    pass(12_000);

    slowLogin.countDown();

    assertThat(served(waiting).connection()).isSameAs(connector.opened.get(0));
    assertThat(status().numTotal()).isLessThanOrEqualTo(status().maxTotal());
    assertThat(closedFor(CloseReason.LATE)).isZero();
  }

  @Test
  void aLateConnectionFromBeforeAClearIsNotUsed() {
    connector.onOpen = key -> hang.await();
    startPinned("initialSize=1", "connectTimeoutMillis=1000");
    eventually(() -> assertThat(connector.attempts).hasValue(1));
    pass(1000);
    pool.clear(CloseReason.CLEARED);
    hang.countDown();
    eventually(() -> assertThat(closedFor(CloseReason.LATE)).isEqualTo(1));
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aRefusedLoginIsRepeatedOnlyForABorrowerAndEverMoreRarely(boolean pinned) throws Exception {
    connector.onOpen =
        key -> {
          throw new SecurityException("wrong password");
        };
    start("minIdlePerKey=1");
    assertThat(failure(borrowLater("a")).kind()).isEqualTo(Kind.REFUSED);
    if (pinned) {
      pool.pin("a");
    }
    pass(20_000);
    assertThat(status().numTotal()).isZero();
    assertThat(connector.attempts).hasValue(1);

    Waiter<Stub> waiter = join("a");
    for (int tick = 0; tick < 200; tick++) {
      eventually(() -> assertThat(status().numTotal()).isZero());
      waiter = waiter.isWaiting() ? waiter : join("a");
      pass(100);
    }
    assertThat(connector.attempts.get()).isBetween(5, 8);

    connector.onOpen = key -> {};
    servedInTime(borrowLater("a"));
  }

  @Test
  void aSlowRefusalOfAPoolsFirstLoginIsNotDoubled() {
    connector.onOpen =
        key -> {
          hang.await();
          throw new SecurityException("wrong password");
        };
    startPinned();
    Future<Slot<Stub>> waiting = queue("a");
    pass(1000);
    hang.countDown();
    assertThat(failure(waiting).kind()).isEqualTo(Kind.REFUSED);
    assertThat(connector.attempts).hasValue(1);
  }

  @Test
  void aConnectionIsValidatedAfterAFreezeThoughTheHousekeeperHasNotRun() throws Exception {
    startPinned();
    Slot<Stub> slot = pool.borrow("a");
    for (int request = 0; request < 1000; request++) {
      passFrozen(Duration.ofNanos(20_000));
      release(slot);
      slot = pool.borrow("a");
    }
    release(slot);
    slot.connection().dead = true;

    passFrozen(Duration.ofSeconds(12));

    assertThat(pool.borrow("a").connection().dead).isFalse();
  }

  @Test
  void aConnectionReturnedForValidationIsValidatedBeforeAnyoneAsks() {
    startPinned();
    Slot<Stub> slot = borrow("a");
    long lease = slot.lease();
    slot.beginReset(lease);
    slot.endResetAndValidate(lease);
    eventually(() -> assertThat(slot.connection().validations).hasValue(1));
  }

  @Test
  void attemptsThatNeverEndAreBounded() {
    connector.onOpen = key -> hang.await();
    startPinned("maxTotal=2", "minIdle=2", "connectTimeoutMillis=100");
    pass(200_000);
    eventually(() -> assertThat(connector.attempts).hasValue(IoTasks.MOST_OVERDUE + 2));
  }

  @Test
  void aFailedOpenFreesItsPlaceBacksOffAndIsTheBorrowersCause() throws Exception {
    Error cause = new NoClassDefFoundError("driver");
    connector.onOpen =
        key -> {
          throw cause;
        };
    startPinned("maxTotal=1", "maxWaitMillis=5000");
    Future<Slot<Stub>> waiting = queue("a");
    for (int tick = 0; tick < 50; tick++) {
      eventually(() -> assertThat(status().numTotal()).isZero());
      pass(100);
    }
    assertThat(failure(waiting))
        .hasCauseReference(cause)
        .hasMessageContaining("Last failure to connect")
        .hasMessageContaining("driver");
    assertThat(connector.attempts.get()).isBetween(5, 18);
    assertThat(status().health()).isEqualTo("DOWN");

    connector.onOpen = key -> {};
    passUntil(() -> assertThat(events).containsExactly("outage a", "recovery a"));
    assertThat(status().health()).isEqualTo("UP");
  }

  @Test
  void aLoginThatHasNeverWorkedIsRefusedAtOnce() {
    connector.onOpen =
        key -> {
          throw new SecurityException("wrong password");
        };
    startPinned();
    assertThat(failure(borrowLater("a")))
        .hasMessageContaining("wrong password")
        .extracting("kind")
        .isEqualTo(Kind.REFUSED);
  }

  @Test
  void aLoginThatHasWorkedIsTriedAgainWhileItsPasswordIsRotated() throws Exception {
    startPinned();
    borrow("a");
    connector.onOpen =
        key -> {
          throw new SecurityException("wrong password");
        };
    Future<Slot<Stub>> waiting = queue("a");
    eventually(() -> assertThat(status().health()).isEqualTo("DEGRADED"));
    connector.onOpen = key -> {};
    servedInTime(waiting);
  }

  @Test
  void aBurstOnAColdPoolOpensFewConnectionsAtATime() {
    connector.onOpen = key -> hang.await();
    startPinned("maxTotal=50");
    IntStream.range(0, 20)
        .mapToObj(i -> queue("a"))
        .forEach(borrow -> assertThat(borrow).isNotDone());
    assertThat(status().numTotal()).isEqualTo(2);
  }

  @Test
  void aQueueThatStandsGetsManyConnectionsAtOnce() {
    startPinned("maxTotal=50");
    borrow("a");
    connector.onOpen = key -> hang.await();
    IntStream.range(0, 20).forEach(i -> assertThat(queue("a")).isNotDone());
    assertThat(status().numTotal()).isEqualTo(3);
    pass(100);
    assertThat(status().numTotal()).isEqualTo(21);
  }

  @Test
  void aQueueThatWillOutlastAConnectGetsAConnectionForEachWaiterBetweenTwoTicks() {
    queueBehindOneConnection(Duration.ZERO);
    passFrozen(Duration.ofMillis(10));
    eventually(() -> assertThat(status().numTotal()).isEqualTo(21));
  }

  @Test
  void aQueueThatMovesQuicklyGetsFewConnections() {
    Slot<Stub> only = queueBehindOneConnection(Duration.ZERO);
    for (int served = 0; served < 10; served++) {
      passFrozen(Duration.ofMillis(2));
      release(only);
    }
    assertThat(status().numWaiters()).isEqualTo(10);
    assertThat(status().numTotal()).isEqualTo(3);
  }

  @Test
  void aLoginThatHasNotBeenTriedLatelyIsFirstTriedByFewConnects() {
    queueBehindOneConnection(Duration.ofMinutes(2));
    pass(50);
    assertThat(status().numTotal()).isEqualTo(3);
  }

  /** Has twenty borrowers wait, in a pool whose one connect so far has taken 100 ms. */
  private Slot<Stub> queueBehindOneConnection(Duration sinceConnect) {
    connector.onOpen = key -> passFrozen(Duration.ofMillis(100));
    startPinned("maxTotal=50");
    Slot<Stub> only = borrow("a");
    passFrozen(sinceConnect);
    connector.onOpen = key -> hang.await();
    IntStream.range(0, 20).forEach(i -> assertThat(queue("a")).isNotDone());
    assertThat(status().numTotal()).isEqualTo(3);
    return only;
  }

  @Test
  void aConnectionIsValidatedOnlyAfterHalfASecondIdle() {
    startPinned();
    Slot<Stub> slot = borrow("a");
    pass(1000);
    release(slot);
    pass(300);
    makeIdle("a", 1);
    assertThat(slot.connection().validations).hasValue(0);
    pass(500);
    makeIdle("a", 1);
    assertThat(slot.connection().validations).hasValue(1);
  }

  @Test
  void oneFatalErrorMakesTheKeysOtherConnectionsSuspect() {
    startPinned();
    List<Slot<Stub>> slots = borrow("a", 4);
    slots.forEach(slot -> slot.connection().dead = true);
    slots.subList(2, 4).forEach(EngineFixture::release);
    slots.get(0).reportBroken();
    slots.subList(0, 2).forEach(EngineFixture::release);
    assertThat(borrow("a").connection().dead).isFalse();
    awaitOpen(1);
    assertThat(closedFor(CloseReason.BROKEN)).isEqualTo(1);
    assertThat(closedFor(CloseReason.INVALID)).isEqualTo(3);
  }

  @Test
  void aValidationThatHangsLetsTheBorrowerHaveANewConnection() throws Exception {
    startPinned();
    makeIdle("a", 3);
    pass(500);
    connector.onValidate = stub -> hang.await();
    Future<Slot<Stub>> waiting = queue("a");
    pass(300);
    assertThat(served(waiting).connection()).isSameAs(connector.opened.get(3));
    pass(5000);
    eventually(() -> assertThat(connector.opened.get(0).aborted).isTrue());
  }

  @Test
  void testOnBorrowValidatesEveryTime() {
    startPinned("testOnBorrow=true");
    IntStream.range(0, 4).forEach(i -> makeIdle("a", 1));
    assertThat(connector.opened).singleElement().matches(stub -> stub.validations.get() == 3);
  }

  @Test
  void testOnReturnClosesADeadConnection() {
    startPinned("testOnReturn=true");
    Slot<Stub> slot = borrow("a");
    slot.connection().dead = true;
    release(slot);
    awaitOpen(0);
  }

  @Test
  void testOnCreateNeverLendsAConnectionThatFails() throws Exception {
    connector.onValidate = stub -> stub.dead = connector.opened.size() == 1;
    startPinned("testOnCreate=true");
    assertThat(servedInTime(borrowLater("a")).connection()).isSameAs(connector.opened.get(1));
    awaitOpen(1);
  }

  @Test
  void aCloseThatHangsGivesItsPlaceBack() throws Exception {
    startPinned("maxTotal=1");
    makeIdle("a", 1);
    connector.onClose = stub -> hang.await();
    pool.clear(CloseReason.CLEARED);
    Future<Slot<Stub>> waiting = queue("a");
    pass(5000);
    served(waiting);
  }
}
