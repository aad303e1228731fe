package io.cistern.servers;

import static org.awaitility.Awaitility.await;

import io.cistern.mbeans.ObjectNames;
import io.cistern.mbeans.PoolMXBean;
import io.cistern.servers.harness.AppServer;
import java.io.IOException;
import java.time.Duration;
import java.util.Set;
import javax.management.JMX;
import javax.management.MBeanServerConnection;
import javax.management.ObjectName;
import javax.management.remote.JMXConnector;
import org.awaitility.core.ConditionFactory;

/** The server's pools, as seen from this process through JMX. */
final class Pools implements AutoCloseable {
  private final JMXConnector connector = AppServer.current().jmx();
  final MBeanServerConnection beans = connector.getMBeanServerConnection();

  Pools() throws Exception {}

  PoolMXBean pool(String name) {
    return JMX.newMXBeanProxy(beans, ObjectNames.pool(name, 1), PoolMXBean.class);
  }

  /** The MBeans of all pools with the name, and of their keys. */
  Set<ObjectName> named(String name) throws Exception {
    return beans.queryNames(new ObjectName("io.cistern:name=" + name + ",*"), null);
  }

  static ConditionFactory soon() {
    return await()
        .atMost(Duration.ofMinutes(1))
        .pollDelay(Duration.ZERO)
        .pollInSameThread()
        .ignoreExceptions();
  }

  @Override
  public void close() throws IOException {
    connector.close();
  }
}
