package io.cistern.jdbc.internal.budget;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.cistern.internal.runtime.Deadline;
import java.sql.SQLException;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

class SessionLedgerTest {
  private final SessionLedger ledger = new SessionLedger();

  /** The control loop repeats a refused login for any login that waits. */
  @Test
  void aFailedLoginStopsWaitingBeforeItsThreadWakes() throws Exception {
    SQLException refusal = new SQLException("refused");
    Future<Boolean> failed = startWaitingLogin();
    synchronized (ledger) {
      ledger.failWaiting(refusal);
      assertThat(ledger.hasWaitingLogin()).isFalse();
    }
    Future<Boolean> next = startWaitingLogin();
    assertThatThrownBy(failed::get).hasCause(refusal);
    assertThat(ledger.neededByLogins()).isOne();

    ledger.allow(1, System.nanoTime());
    assertThat(next.get()).isTrue();
    assertThat(ledger.neededByLogins()).isZero();
  }

  private Future<Boolean> startWaitingLogin() throws InterruptedException {
    CountDownLatch waits = new CountDownLatch(1);
    Deadline deadline = Deadline.after(System.nanoTime(), TimeUnit.MINUTES.toNanos(1));
    FutureTask<Boolean> login =
        new FutureTask<>(() -> ledger.beginLogin(deadline, waits::countDown));
    new Thread(login).start();
    waits.await();
    return login;
  }
}
