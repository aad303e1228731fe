package io.cistern.adapter;

import io.cistern.internal.runtime.PoolRuntime;
import io.cistern.internal.runtime.Ticker;
import io.cistern.redis.internal.LettuceResources;
import jakarta.inject.Inject;
import jakarta.inject.Singleton;
import jakarta.resource.spi.BootstrapContext;
import jakarta.resource.spi.work.WorkManager;
import jakarta.transaction.TransactionSynchronizationRegistry;
import org.glassfish.hk2.api.Factory;
import org.glassfish.hk2.api.ServiceLocator;
import org.glassfish.hk2.utilities.ServiceLocatorUtilities;
import org.glassfish.hk2.utilities.binding.AbstractBinder;
import org.jvnet.hk2.external.generator.ServiceLocatorGeneratorImpl;

/** Wires one adapter's services. HK2 makes each at its first use, and stops the newest first. */
final class Services extends AbstractBinder {
  private final BootstrapContext context;

  private Services(BootstrapContext context) {
    this.context = context;
  }

  static ServiceLocator create(BootstrapContext context) {
    // Not through ServiceLocatorFactory, which would keep it in a static map.
    ServiceLocator locator = new ServiceLocatorGeneratorImpl().create("cistern", null);
    ServiceLocatorUtilities.bind(locator, new Services(context));
    return locator;
  }

  static void stop(ServiceLocator locator) {
    locator.getService(Workers.class).beginStop();
    // The pools go first: they use services that were started after their registry.
    locator.getService(PoolRegistry.class).close();
    locator.shutdown();
  }

  @Override
  protected void configure() {
    bind(context.getWorkManager()).to(WorkManager.class);
    bind(context.getTransactionSynchronizationRegistry())
        .to(TransactionSynchronizationRegistry.class);
    bindAsContract(Workers.class).in(Singleton.class);
    bindFactory(RuntimeFactory.class).to(PoolRuntime.class).in(Singleton.class);
    bindAsContract(PoolRegistry.class).in(Singleton.class);
    bindFactory(LettuceFactory.class).to(LettuceResources.class).in(Singleton.class);
    bindAsContract(RedisTransactions.class).in(Singleton.class);
  }

  static final class LettuceFactory implements Factory<LettuceResources> {
    @Override
    public LettuceResources provide() {
      ClassPreloader.preloadRedis();
      return new LettuceResources(true);
    }

    @Override
    public void dispose(LettuceResources resources) {
      resources.close();
    }
  }

  static final class RuntimeFactory implements Factory<PoolRuntime> {
    @Inject
    @SuppressWarnings("NullAway.Init")
    private Workers workers;

    @Override
    public PoolRuntime provide() {
      // WildFly starts an adapter for each pool, and has only 50 workers for them all.
      return new PoolRuntime(
          workers, loop -> PoolRuntime.newThread("housekeeper", loop).start(), Ticker.SYSTEM);
    }

    @Override
    public void dispose(PoolRuntime runtime) {
      runtime.close();
    }
  }
}
