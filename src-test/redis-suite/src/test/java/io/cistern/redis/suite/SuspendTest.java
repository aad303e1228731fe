package io.cistern.redis.suite;

import static org.assertj.core.api.Assertions.assertThat;

import io.cistern.mbeans.PoolMXBean;
import io.cistern.redis.CisternRedis;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;

/** The manual's switchover: suspend, wait until nothing is active, clear, switch and resume. */
class SuspendTest extends OneServer {
  @Test
  void theTemplateStopsWritingUntilThePoolResumes() throws Exception {
    CisternRedis pool = pool();
    PoolMXBean bean = bean(pool);
    AtomicBoolean stop = new AtomicBoolean();
    Future<Long> writer =
        threads.submit(
            () -> {
              long count = 0;
              while (!stop.get()) {
                count = pool.template().opsForValue().increment("n");
              }
              return count;
            });
    until(() -> admin.exists("n") == 1);

    bean.suspend();
    until(() -> bean.getNumActive() == 0 && bean.getNumWaiters() == 1);
    long suspendedAt = Long.parseLong(admin.get("n"));
    bean.clear();
    until(() -> clients() == 0);
    stop.set(true);
    assertThat(Long.parseLong(admin.get("n"))).isEqualTo(suspendedAt);

    bean.resume();
    assertThat(writer.get()).isEqualTo(suspendedAt + 1);
  }

  @Test
  void aSubscriptionGivesItsConnectionBackAndIsRenewedWhenThePoolResumes() {
    CisternRedis pool = pool();
    PoolMXBean bean = bean(pool);
    List<String> heard = new CopyOnWriteArrayList<>();
    pool.template().subscribe("news", (channel, message) -> heard.add(message));

    bean.suspend();
    until(() -> bean.getNumActive() == 0);
    until(() -> bean.getNumWaiters() == 1);
    until(() -> admin.pubsubChannels().isEmpty());

    bean.resume();
    until(() -> admin.publish("news", "resumed") == 1);
    until(() -> heard.contains("resumed"));
  }
}
