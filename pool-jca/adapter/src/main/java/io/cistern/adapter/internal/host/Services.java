package io.cistern.adapter.internal.host;

import io.cistern.internal.runtime.PoolRuntime;
import io.cistern.internal.runtime.Ticker;
import jakarta.inject.Inject;
import jakarta.inject.Singleton;
import jakarta.resource.spi.BootstrapContext;
import jakarta.resource.spi.work.WorkManager;
import jakarta.transaction.TransactionSynchronizationRegistry;
import java.util.List;
import org.glassfish.hk2.api.Factory;
import org.glassfish.hk2.api.ServiceLocator;
import org.glassfish.hk2.utilities.ServiceLocatorUtilities;
import org.glassfish.hk2.utilities.binding.AbstractBinder;
import org.jvnet.hk2.external.generator.ServiceLocatorGeneratorImpl;

/**
 * The services of one running adapter. HK2 makes each service at its first use, injects the
 * services that it needs, and stops the newest service first. No other class sees the locator.
 */
final class Services {
  private final ServiceLocator locator;
  final WorkManagerExecutor workers;
  final PoolRegistry registry;

  Services(BootstrapContext context, List<Class<? extends PoolStarter<?, ?>>> starters) {
    // ServiceLocatorFactory would keep the locator in a static map.
    locator = new ServiceLocatorGeneratorImpl().create("cistern", null);
    ServiceLocatorUtilities.bind(
        locator,
        new AbstractBinder() {
          @Override
          protected void configure() {
            bind(context.getWorkManager()).to(WorkManager.class);
            bind(context.getTransactionSynchronizationRegistry())
                .to(TransactionSynchronizationRegistry.class);
            bindAsContract(WorkManagerExecutor.class).in(Singleton.class);
            bindFactory(RuntimeFactory.class).to(PoolRuntime.class).in(Singleton.class);
            bindAsContract(PoolRegistry.class).in(Singleton.class);
            starters.forEach(starter -> bindAsContract(starter).in(Singleton.class));
          }
        });
    workers = locator.getService(WorkManagerExecutor.class);
    registry = locator.getService(PoolRegistry.class);
  }

  <T extends PoolStarter<?, ?>> T starter(Class<T> type) {
    return locator.getService(type);
  }

  void stop() {
    workers.beginStop();
    // The pools close first, because they use services that were started after their registry.
    registry.close();
    locator.shutdown();
  }

  static final class RuntimeFactory implements Factory<PoolRuntime> {
    private final WorkManagerExecutor workers;

    @Inject
    RuntimeFactory(WorkManagerExecutor workers) {
      this.workers = workers;
    }

    @Override
    public PoolRuntime provide() {
      // The housekeeper gets its own thread: WildFly has only 50 workers for all its adapters.
      return new PoolRuntime(
          workers, loop -> PoolRuntime.newThread("housekeeper", loop).start(), Ticker.SYSTEM);
    }

    @Override
    public void dispose(PoolRuntime runtime) {
      runtime.close();
    }
  }
}
