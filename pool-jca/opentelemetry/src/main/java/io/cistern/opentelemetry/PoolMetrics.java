package io.cistern.opentelemetry;

import io.cistern.MetricsListener;
import io.cistern.mbeans.PoolMXBean;
import io.cistern.mbeans.PoolStatus;
import io.opentelemetry.api.common.Attributes;
import io.opentelemetry.api.metrics.BatchCallback;
import io.opentelemetry.api.metrics.DoubleHistogram;
import io.opentelemetry.api.metrics.LongCounter;
import io.opentelemetry.api.metrics.Meter;
import io.opentelemetry.api.metrics.ObservableLongMeasurement;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;

/** One pool's instruments, which publish until this listener hears of the close. Thread-safe. */
final class PoolMetrics implements MetricsListener {
  private static final String PREFIX = "db.client.connection.";
  private static final String CONNECTIONS = "{connection}";

  /** The SDK's default buckets suit milliseconds, and these histograms are in seconds. */
  private static final List<Double> BUCKETS =
      List.of(0.001, 0.005, 0.01, 0.05, 0.1, 0.5, 1.0, 5.0, 10.0);

  private final Meter meter;
  private final Attributes attributes;
  private final DoubleHistogram waitTime;
  private final DoubleHistogram useTime;
  private final DoubleHistogram createTime;
  private final LongCounter timeouts;
  private final BatchCallback counts;
  private final BatchCallback hosts;
  private final AtomicBoolean closed = new AtomicBoolean();

  PoolMetrics(Meter meter, PoolMXBean pool, String name) {
    this.meter = meter;
    attributes = Attributes.builder().put(PREFIX + "pool.name", name).build();
    waitTime = histogram("wait_time", "How long borrowers waited for a connection");
    useTime = histogram("use_time", "How long borrowers held a connection");
    createTime = histogram("create_time", "How long opening a connection took");
    timeouts =
        meter
            .counterBuilder(PREFIX + "timeouts")
            .setUnit("{timeout}")
            .setDescription("Borrows that ran out of time or found the pool full")
            .build();
    counts = observeCounts(pool);
    hosts = HostMetrics.observe(meter, pool, attributes);
  }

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
    if (closed.compareAndSet(false, true)) {
      counts.close();
      hosts.close();
    }
  }

  private DoubleHistogram histogram(String name, String description) {
    return meter
        .histogramBuilder(PREFIX + name)
        .setUnit("s")
        .setDescription(description)
        .setExplicitBucketBoundariesAdvice(BUCKETS)
        .build();
  }

  private BatchCallback observeCounts(PoolMXBean bean) {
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
}
