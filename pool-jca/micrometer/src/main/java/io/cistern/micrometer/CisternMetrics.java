package io.cistern.micrometer;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.cistern.MetricsListener;
import io.cistern.PoolMonitor;
import io.cistern.mbeans.PoolMXBean;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.Timer;
import io.micrometer.core.instrument.binder.MeterBinder;
import io.micrometer.core.instrument.composite.CompositeMeterRegistry;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.ToDoubleFunction;

/**
 * Publishes one pool's meters, named {@code cistern.connections.*} and tagged with {@code pool} and
 * {@code kind}. Binders of one pool, name and registry share their meters, which are removed when
 * the pool or the last of those binders closes. Thread-safe.
 */
public final class CisternMetrics implements MeterBinder, AutoCloseable {
  private static final String PREFIX = "cistern.connections";

  private final PoolMonitor pool;
  private final Tags tags;
  private final Map<MeterRegistry, Runnable> releases = new HashMap<>();

  /** Tags the meters with the pool's {@linkplain PoolMonitor#uniqueName unique name}. */
  public CisternMetrics(PoolMonitor pool) {
    this(pool, pool.uniqueName());
  }

  /** Tags the meters with a name, which no other pool of this kind in the registry may have. */
  public CisternMetrics(PoolMonitor pool, String name) {
    this.pool = pool;
    tags = Tags.of("pool", name, "kind", pool.mbean().getKind().toLowerCase(Locale.ROOT));
  }

  /**
   * Registers the meters. A second call with the same registry does nothing, nor does a call for a
   * closed pool.
   *
   * @throws IllegalStateException if the registry, or one within it, has these meters from another
   *     pool or another registry
   */
  @Override
  public synchronized void bindTo(MeterRegistry registry) {
    releases.computeIfAbsent(
        registry, to -> pool.shareListener(List.of(to, tags), () -> new Meters(to)));
  }

  /** Gives up the meters, and lets the pool stop timing. The pool stays open. */
  @Override
  public synchronized void close() {
    releases.values().forEach(Runnable::run);
    releases.clear();
  }

  /** Micrometer would give both bindings the same meters, and the first close would remove them. */
  private void requireUnused(MeterRegistry registry) {
    if (registry.find(PREFIX + ".max").tags(tags).gauge() != null) {
      throw new IllegalStateException(
          "The registry already has Cistern's meters with "
              + tags
              + ". Give each pool its own name, and bind a pool to a composite registry or to its members, not to both");
    }
    if (registry instanceof CompositeMeterRegistry composite) {
      composite.getRegistries().forEach(this::requireUnused);
    }
  }

  private final class Meters implements MetricsListener {
    private final MeterRegistry registry;
    private final List<Meter> all = new ArrayList<>();
    private final AtomicBoolean removed = new AtomicBoolean();
    private final HostMeters hosts;
    private final Timer acquire;
    private final Timer usage;
    private final Timer creation;
    private final Counter timeouts;

    Meters(MeterRegistry registry) {
      this.registry = registry;
      requireUnused(registry);
      gauge("", "Connections that are open, opening or closing", PoolMXBean::getNumTotal);
      gauge(".active", "Connections that are borrowed", PoolMXBean::getNumActive);
      gauge(".idle", "Connections that are open and not borrowed", PoolMXBean::getNumIdle);
      gauge(".pending", "Borrowers that wait for a connection", PoolMXBean::getNumWaiters);
      gauge(".max", "The cap on connections; negative for none", PoolMXBean::getMaxTotal);
      gauge(".min", "Idle connections to keep ready", PoolMXBean::getMinIdle);
      gauge(".keys", "Live keys, such as tenants", PoolMXBean::getNumKeys);
      gauge(".handles", "Handles that borrowers hold", PoolMXBean::getNumOpenHandles);
      for (String reason : pool.mbean().getNumPinnedByReason().keySet()) {
        all.add(
            Gauge.builder(
                    PREFIX + ".pinned",
                    pool.mbean(),
                    mbean -> mbean.getNumPinnedByReason().getOrDefault(reason, 0L))
                .description("Connections that multiplexing cannot lend on")
                .tags(tags)
                .tag("reason", reason)
                .strongReference(true)
                .register(registry));
      }
      hosts = new HostMeters(registry, pool.mbean(), tags);
      hosts.update();
      acquire = timer(".acquire", "How long borrowers waited for a connection");
      usage = timer(".usage", "How long borrowers held a connection");
      creation = timer(".creation", "How long opening a connection took");
      timeouts =
          Counter.builder(PREFIX + ".timeout")
              .description("Borrows that ran out of time or found the pool full")
              .tags(tags)
              .register(registry);
      all.addAll(List.of(acquire, usage, creation, timeouts));
    }

    @Override
    public void borrowed(long waitedNanos) {
      acquire.record(waitedNanos, NANOSECONDS);
    }

    @Override
    public void timedOut() {
      timeouts.increment();
    }

    @Override
    public void returned(long heldNanos) {
      usage.record(heldNanos, NANOSECONDS);
    }

    @Override
    public void connected(long tookNanos) {
      creation.record(tookNanos, NANOSECONDS);
      hosts.update(); // A pool that has moved connects anew.
    }

    @Override
    public void poolClosed() {
      // A second removal would take the meters of a later pool with this name.
      if (removed.compareAndSet(false, true)) {
        all.forEach(registry::remove);
        hosts.close();
      }
    }

    private void gauge(String suffix, String description, ToDoubleFunction<PoolMXBean> value) {
      all.add(
          Gauge.builder(PREFIX + suffix, pool.mbean(), value)
              .description(description)
              .tags(tags)
              .strongReference(true)
              .register(registry));
    }

    private Timer timer(String suffix, String description) {
      return Timer.builder(PREFIX + suffix).description(description).tags(tags).register(registry);
    }
  }
}
