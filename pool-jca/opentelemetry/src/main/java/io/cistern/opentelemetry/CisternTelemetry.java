package io.cistern.opentelemetry;

import io.cistern.PoolMonitor;
import io.opentelemetry.api.OpenTelemetry;
import java.util.List;

/**
 * Publishes one pool's {@code db.client.connection.*} metrics, as OpenTelemetry's semantic
 * conventions name them. Registrations of one pool, name and meter provider publish once, until the
 * pool or the last of them closes. Thread-safe.
 */
public final class CisternTelemetry implements AutoCloseable {
  private final Runnable release;

  private CisternTelemetry(Runnable release) {
    this.release = release;
  }

  /** Starts publishing under the pool's {@linkplain PoolMonitor#uniqueName unique name}. */
  public static CisternTelemetry register(OpenTelemetry telemetry, PoolMonitor pool) {
    return register(telemetry, pool, pool.uniqueName());
  }

  /** Starts publishing under a name, which no other pool of the application may have. */
  public static CisternTelemetry register(OpenTelemetry telemetry, PoolMonitor pool, String name) {
    return new CisternTelemetry(
        pool.shareListener(
            List.of(telemetry.getMeterProvider(), name),
            () -> new PoolMetrics(telemetry.getMeter("io.cistern"), pool.mbean(), name)));
  }

  /** Ends this registration, and lets the pool stop timing. The pool stays open. */
  @Override
  public void close() {
    release.run();
  }
}
