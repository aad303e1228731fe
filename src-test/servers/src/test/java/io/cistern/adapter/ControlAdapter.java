package io.cistern.adapter;

import io.cistern.adapter.internal.vendor.GlassFishCache;
import jakarta.resource.spi.ActivationSpec;
import jakarta.resource.spi.BootstrapContext;
import jakarta.resource.spi.ResourceAdapter;
import jakarta.resource.spi.ResourceAdapterInternalException;
import jakarta.resource.spi.endpoint.MessageEndpointFactory;
import jakarta.resource.spi.work.HintsContext;
import jakarta.resource.spi.work.Work;
import jakarta.resource.spi.work.WorkContext;
import jakarta.resource.spi.work.WorkContextProvider;
import jakarta.resource.spi.work.WorkException;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import javax.transaction.xa.XAResource;

/**
 * An adapter that holds nothing and leaves nothing: whatever is kept of it, the server keeps. While
 * it runs it occupies more of the server's workers than Cistern does.
 */
public final class ControlAdapter implements ResourceAdapter {
  private static final int WORKERS = 20;

  private final CountDownLatch stopped = new CountDownLatch(1);

  /** What its archive needs. */
  public static Class<?>[] classes() {
    return new Class<?>[] {ControlAdapter.class, GlassFishCache.class};
  }

  @Override
  public void start(BootstrapContext context) throws ResourceAdapterInternalException {
    // The call loads the class now, since a server may take the files away before the stop.
    GlassFishCache.forget();
    try {
      for (int i = 0; i < WORKERS; i++) {
        context.getWorkManager().scheduleWork(new Waiting());
      }
    } catch (WorkException e) {
      throw new ResourceAdapterInternalException(e);
    }
  }

  @Override
  public void stop() {
    stopped.countDown();
    // Or Payara would keep every copy of the control, which would excuse any leak of Cistern's.
    GlassFishCache.forget(getClass());
  }

  @Override
  public void endpointActivation(MessageEndpointFactory endpoints, ActivationSpec spec) {}

  @Override
  public void endpointDeactivation(MessageEndpointFactory endpoints, ActivationSpec spec) {}

  @Override
  public XAResource[] getXAResources(ActivationSpec[] specs) {
    return new XAResource[0];
  }

  @Override
  public boolean equals(Object other) {
    return this == other;
  }

  @Override
  public int hashCode() {
    return System.identityHashCode(this);
  }

  private final class Waiting implements Work, WorkContextProvider {
    private static final long serialVersionUID = 1;

    @Override
    public void run() {
      try {
        stopped.await();
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
      }
    }

    @Override
    public void release() {
      stopped.countDown();
    }

    @Override
    public List<WorkContext> getWorkContexts() {
      HintsContext hints = new HintsContext();
      hints.setHint(HintsContext.LONGRUNNING_HINT, true);
      return List.of(hints);
    }
  }
}
