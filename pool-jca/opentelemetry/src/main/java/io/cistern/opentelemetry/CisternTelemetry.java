package io.cistern.opentelemetry;

import io.cistern.MetricsListener;
import io.cistern.PoolMonitor;
import io.cistern.mbeans.PoolMXBean;
import io.cistern.mbeans.PoolStatus;
import io.opentelemetry.api.OpenTelemetry;
import io.opentelemetry.api.common.Attributes;
import io.opentelemetry.api.metrics.BatchCallback;
import io.opentelemetry.api.metrics.DoubleHistogram;
import io.opentelemetry.api.metrics.LongCounter;
import io.opentelemetry.api.metrics.Meter;
import io.opentelemetry.api.metrics.ObservableLongMeasurement;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Publishes one pool's {@code db.client.connection.*} metrics, as OpenTelemetry's semantic
 * conventions name them, until the pool or this object closes. Thread-safe.
 */
public final class CisternTelemetry implements AutoCloseable {
  private static final String PREFIX = "db.client.connection.";
  private static final String CONNECTIONS = "{connection}";

  /** The SDK's default buckets suit milliseconds, and these histograms are in seconds. */
  private static final List<Double> BUCKETS =
      List.of(0.001, 0.005, 0.01, 0.05, 0.1, 0.5, 1.0, 5.0, 10.0);

  private final PoolMonitor pool;
  private final Meter meter;
  private final Attributes attributes;
  private final Recorder recorder;
  private final BatchCallback counts;
  private final BatchCallback hosts;
  private final AtomicBoolean closed = new AtomicBoolean();

  private CisternTelemetry(OpenTelemetry telemetry, PoolMonitor pool, String name) {
    this.pool = pool;
    meter = telemetry.getMeter("io.cistern");
    attributes = Attributes.builder().put(PREFIX + "pool.name", name).build();
    recorder = new Recorder();
    counts = observeCounts();
    hosts = HostMetrics.observe(meter, pool.mbean(), attributes);
  }

  /** Starts publishing under the pool's {@linkplain PoolMonitor#uniqueName unique name}. */
  public static CisternTelemetry register(OpenTelemetry telemetry, PoolMonitor pool) {
    return register(telemetry, pool, pool.uniqueName());
  }

  /** Starts publishing under a name, which no other pool of the application may have. */
  public static CisternTelemetry register(OpenTelemetry telemetry, PoolMonitor pool, String name) {
    CisternTelemetry registered = new CisternTelemetry(telemetry, pool, name);
    pool.addListener(registered.recorder);
    return registered;
  }

  /** Stops publishing, and lets the pool stop timing. The pool stays open. */
  @Override
  public void close() {
    if (closed.compareAndSet(false, true)) {
      pool.removeListener(recorder);
      counts.close();
      hosts.close();
    }
  }

  private BatchCallback observeCounts() {
    ObservableLongMeasurement count = observer("count", CONNECTIONS, "Connections, by state");
    ObservableLongMeasurement max = observer("max", CONNECTIONS, "The cap on connections");
    ObservableLongMeasurement minIdle =
        observer("idle.min", CONNECTIONS, "Idle connections to keep ready");
    ObservableLongMeasurement maxIdle =
        observer("idle.max", CONNECTIONS, "The most idle connections");
    ObservableLongMeasurement pending =
        observer("pending_requests", "{request}", "Borrowers that wait for a connection");
    Attributes idle = attributes.toBuilder().put(PREFIX + "state", "idle").build();
    Attributes used = attributes.toBuilder().put(PREFIX + "state", "used").build();
    PoolMXBean bean = pool.mbean();
    return meter.batchCallback(
        () -> {
          PoolStatus status = bean.getStatus();
          count.record(status.numIdle(), idle);
          count.record(status.numActive(), used);
          pending.record(status.numWaiters(), attributes);
          minIdle.record(bean.getMinIdle(), attributes);
          recordLimit(max, status.maxTotal());
          recordLimit(maxIdle, bean.getMaxIdle() < 0 ? status.maxTotal() : bean.getMaxIdle());
        },
        count,
        max,
        minIdle,
        maxIdle,
        pending);
  }

  /** A negative limit means none. It is left out, since it would spoil a sum over pools. */
  private void recordLimit(ObservableLongMeasurement measurement, int limit) {
    if (limit >= 0) {
      measurement.record(limit, attributes);
    }
  }

  private ObservableLongMeasurement observer(String name, String unit, String description) {
    return meter
        .upDownCounterBuilder(PREFIX + name)
        .setUnit(unit)
        .setDescription(description)
        .buildObserver();
  }

  private final class Recorder implements MetricsListener {
    private final DoubleHistogram waitTime =
        histogram("wait_time", "How long borrowers waited for a connection");
    private final DoubleHistogram useTime =
        histogram("use_time", "How long borrowers held a connection");
    private final DoubleHistogram createTime =
        histogram("create_time", "How long opening a connection took");
    private final LongCounter timeouts =
        meter
            .counterBuilder(PREFIX + "timeouts")
            .setUnit("{timeout}")
            .setDescription("Borrows that ran out of time or found the pool full")
            .build();

    @Override
    public void borrowed(long waitedNanos) {
      waitTime.record(waitedNanos / 1e9, attributes);
    }

    @Override
    public void timedOut() {
      timeouts.add(1, attributes);
    }

    @Override
    public void returned(long heldNanos) {
      useTime.record(heldNanos / 1e9, attributes);
    }

    @Override
    public void connected(long tookNanos) {
      createTime.record(tookNanos / 1e9, attributes);
    }

    @Override
    public void poolClosed() {
      close();
    }

    private DoubleHistogram histogram(String name, String description) {
      return meter
          .histogramBuilder(PREFIX + name)
          .setUnit("s")
          .setDescription(description)
          .setExplicitBucketBoundariesAdvice(BUCKETS)
          .build();
    }
  }
}
