package io.cistern.adapter.internal.host;

import jakarta.resource.spi.BootstrapContext;
import jakarta.resource.spi.ResourceAdapter;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Starts and stops one adapter's services. The monitor orders the adapter's start with the hosts
 * that ask to start their pools, so each such host is started exactly once.
 */
public final class AdapterLifecycle {
  final ResourceAdapter adapter;
  private final List<Class<? extends PoolStarter<?, ?>>> starters;

  /** The hosts that wait for the start, since WildFly makes factories before their adapter runs. */
  private final List<PoolHost<?>> early = new ArrayList<>();

  private volatile @Nullable Services services;

  public AdapterLifecycle(
      ResourceAdapter adapter, List<Class<? extends PoolStarter<?, ?>>> starters) {
    this.adapter = adapter;
    this.starters = starters;
  }

  public void start(BootstrapContext context) {
    ClassPreloader.preloadCommon();
    // A trial stop, of services that have started nothing, loads the classes of HK2's shutdown.
    new Services(context, starters).stop();
    List<PoolHost<?>> waiting;
    synchronized (this) {
      services = new Services(context, starters);
      waiting = List.copyOf(early);
      early.clear();
    }
    waiting.forEach(PoolHost::startOrLog);
  }

  public void stop() {
    Services stopping = services;
    services = null;
    if (stopping != null) {
      stopping.stop();
    }
  }

  /** Starts the host's pool now, or when the adapter starts. */
  void startWhenReady(PoolHost<?> host) {
    synchronized (this) {
      if (services == null) {
        early.add(host);
        return;
      }
    }
    host.startOrLog();
  }

  /** Returns the services, or null if the adapter is not running. */
  @Nullable Services services() {
    return services;
  }
}
