package io.cistern.internal.management;

import static io.cistern.internal.text.Log.LOG;

import io.cistern.internal.engine.SubPool;
import io.cistern.mbeans.ObjectNames;
import io.cistern.mbeans.PoolMXBean;
import io.cistern.mbeans.SubPoolMXBean;
import java.lang.System.Logger.Level;
import java.lang.management.ManagementFactory;
import java.util.HashMap;
import java.util.Map;
import javax.management.InstanceAlreadyExistsException;
import javax.management.InstanceNotFoundException;
import javax.management.JMException;
import javax.management.ObjectName;
import org.jspecify.annotations.Nullable;

/**
 * Registers and unregisters one pool's MBeans. Its methods exclude each other, a key's name is
 * removed only for the key that holds it, and nothing is registered after {@link #withdrawAll}.
 */
final class Publisher {
  private final String poolName;
  private final Notifier notifier = new Notifier();
  private final Map<String, SubPool<?, ?>> subPools = new HashMap<>();
  private @Nullable ManagedPool<?, ?> pool;
  private boolean withdrawn;

  /** Tells this pool from others with its name in the JVM. */
  private volatile int instance = 1;

  Publisher(String poolName) {
    this.poolName = poolName;
  }

  synchronized void publish(ManagedPool<?, ?> published) {
    if (withdrawn) {
      return;
    }
    Object bean = DescribedMBean.emitting(new PoolBean(published), PoolMXBean.class, notifier);
    while (!registerPool(bean, ObjectNames.pool(poolName, instance))) {
      instance = instance + 1;
    }
    pool = published;
  }

  synchronized void publish(SubPool<?, ?> subPool) {
    if (pool != null && subPool.isLive()) {
      if (subPools.put(subPool.label(), subPool) != null) {
        unregister(nameOf(subPool.label()));
      }
      register(
          new DescribedMBean(new SubPoolBean(pool.engine(), subPool), SubPoolMXBean.class),
          nameOf(subPool.label()));
    }
  }

  synchronized void withdraw(SubPool<?, ?> subPool) {
    if (subPools.remove(subPool.label(), subPool)) {
      unregister(nameOf(subPool.label()));
    }
  }

  synchronized void withdrawAll() {
    withdrawn = true;
    if (pool != null) {
      pool = null;
      subPools.keySet().forEach(label -> unregister(nameOf(label)));
      subPools.clear();
      unregister(ObjectNames.pool(poolName, instance));
    }
  }

  String uniqueName() {
    return instance == 1 ? poolName : poolName + "#" + instance;
  }

  void send(String type, String message) {
    notifier.send(ObjectNames.pool(poolName, instance), type, message);
  }

  private ObjectName nameOf(String label) {
    return ObjectNames.subPool(poolName, instance, label);
  }

  private static boolean registerPool(Object bean, ObjectName name) {
    FailedPool.giveUp(name);
    return register(bean, name);
  }

  static boolean register(Object bean, ObjectName name) {
    try {
      ManagementFactory.getPlatformMBeanServer().registerMBean(bean, name);
      return true;
    } catch (InstanceAlreadyExistsException e) {
      return false;
    } catch (JMException e) {
      throw new IllegalStateException("Cannot register " + name, e);
    }
  }

  static void unregister(ObjectName name) {
    try {
      ManagementFactory.getPlatformMBeanServer().unregisterMBean(name);
    } catch (InstanceNotFoundException e) {
      LOG.log(Level.DEBUG, () -> name + " was already unregistered");
    } catch (JMException e) {
      LOG.log(Level.WARNING, "Cannot unregister " + name, e);
    }
  }
}
