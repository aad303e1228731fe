package io.cistern.bench;

import io.cistern.test.AbstractDriver;
import java.sql.Connection;
import java.time.Duration;
import java.util.Properties;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * A driver that does nothing, so that only a pool's own work is timed. Whatever a pool calls is a
 * plain method here; any other call fails. The URL {@code jdbc:stub:150} connects in 150 ms.
 */
public final class StubDriver extends AbstractDriver {
  static final String URL = "jdbc:stub:0";
  static final AtomicInteger CONNECTS = new AtomicInteger();

  public StubDriver() {
    super("jdbc:stub:");
  }

  @Override
  public Connection connect(String url, Properties properties) {
    CONNECTS.incrementAndGet();
    Timing.pause(Duration.ofMillis(Long.parseLong(url.split("[:/]", -1)[2])));
    return new ForwardingStubConnection();
  }
}
