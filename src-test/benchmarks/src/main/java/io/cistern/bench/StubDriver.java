package io.cistern.bench;

import java.sql.Connection;
import java.sql.Driver;
import java.sql.DriverPropertyInfo;
import java.time.Duration;
import java.util.Properties;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * A driver that does nothing, so that only a pool's own work is timed. Whatever a pool calls is a
 * plain method here; any other call fails. The URL {@code jdbc:stub:150} connects in 150 ms.
 */
public final class StubDriver implements Driver {
  static final String URL = "jdbc:stub:0";
  static final AtomicInteger CONNECTS = new AtomicInteger();

  @Override
  public Connection connect(String url, Properties properties) {
    CONNECTS.incrementAndGet();
    Timing.pause(Duration.ofMillis(Long.parseLong(url.split("[:/]", -1)[2])));
    return new ForwardingStubConnection();
  }

  @Override
  public boolean acceptsURL(String url) {
    return url.startsWith("jdbc:stub:");
  }

  @Override
  public DriverPropertyInfo[] getPropertyInfo(String url, Properties properties) {
    return new DriverPropertyInfo[0];
  }

  @Override
  public int getMajorVersion() {
    return 1;
  }

  @Override
  public int getMinorVersion() {
    return 0;
  }

  @Override
  public boolean jdbcCompliant() {
    return false;
  }

  @Override
  public java.util.logging.Logger getParentLogger() {
    return java.util.logging.Logger.getGlobal();
  }
}
