package io.cistern.internal.management;

import io.cistern.internal.engine.KeyedPool;
import io.cistern.internal.engine.SubPool;
import io.cistern.mbeans.SubPoolMXBean;

/** The MBean of one key. */
final class SubPoolBean extends CommonBean implements SubPoolMXBean {
  private final SubPool<?, ?> key;

  SubPoolBean(KeyedPool<?, ?> pool, SubPool<?, ?> key) {
    super(pool, key);
    this.key = key;
  }

  @Override
  public String getKey() {
    return key.label();
  }

  @Override
  public String testConnection() {
    return Operations.test(pool, key);
  }
}
