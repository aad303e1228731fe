package io.cistern.adapter.internal.host;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.awaitility.Awaitility.await;

import jakarta.resource.spi.work.Work;
import jakarta.resource.spi.work.WorkManager;
import jakarta.resource.spi.work.WorkRejectedException;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class WorkManagerExecutorTest {
  private final List<Work> queued = new CopyOnWriteArrayList<>();
  private final AtomicInteger runs = new AtomicInteger();
  private volatile boolean refuses;

  /** On a server whose threads are all taken. */
  private final WorkManagerExecutor workers =
      new WorkManagerExecutor(
          (WorkManager)
              Proxy.newProxyInstance(
                  getClass().getClassLoader(),
                  new Class<?>[] {WorkManager.class},
                  (proxy, method, arguments) -> {
                    if (refuses) {
                      throw new WorkRejectedException();
                    }
                    return queued.add((Work) arguments[0]);
                  }));

  @AfterEach
  void stop() {
    workers.preDestroy();
  }

  @Test
  void aTaskThatTheServerLeavesQueuedRunsAndRunsOnlyOnce() {
    workers.execute(runs::incrementAndGet);
    await().until(() -> runs.get() == 1);

    assertThat(queued).hasSize(1);
    queued.get(0).run();
    assertThat(runs).hasValue(1);
  }

  @Test
  void aTaskThatTheServerRefusesRuns() {
    refuses = true;
    workers.execute(runs::incrementAndGet);
    await().until(() -> runs.get() == 1);
  }

  @Test
  void aDelayedTaskThatThrowsAnErrorRunsAgain() {
    refuses = true;
    workers.later(
        Duration.ofMillis(1),
        () -> {
          if (runs.incrementAndGet() < 3) {
            throw new StackOverflowError("on purpose");
          }
        });
    await().until(() -> runs.get() == 3);
  }

  @Test
  void aTaskThatThrowsDoesNotEndTheServersThread() {
    workers.execute(
        () -> {
          queued.get(0).release();
          throw new StackOverflowError("on purpose");
        });
    assertThatCode(queued.get(0)::run).doesNotThrowAnyException();
  }

  @Test
  void anAdapterThatStopsGivesTheServerNoWork() {
    workers.beginStop();
    workers.execute(runs::incrementAndGet);
    await().until(() -> runs.get() == 1);
    assertThat(queued).isEmpty();
  }
}
