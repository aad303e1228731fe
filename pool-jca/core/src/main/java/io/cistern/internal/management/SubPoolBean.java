package io.cistern.internal.management;

import io.cistern.internal.engine.KeyedPool;
import io.cistern.internal.engine.SubPool;
import io.cistern.mbeans.SubPoolMXBean;

/** The MBean of one key. */
final class SubPoolBean extends CommonBean implements SubPoolMXBean {
  private final SubPool<?, ?> subPool;

  SubPoolBean(KeyedPool<?, ?> pool, SubPool<?, ?> subPool) {
    super(pool, subPool);
    this.subPool = subPool;
  }

  @Override
  public String getKey() {
    return subPool.label();
  }

  @Override
  public String testConnection() {
    return Operations.test(pool, subPool);
  }
}
