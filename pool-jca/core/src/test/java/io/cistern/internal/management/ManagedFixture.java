package io.cistern.internal.management;

import io.cistern.internal.connect.Endpoints;
import io.cistern.internal.engine.EngineFixture;
import io.cistern.internal.engine.StubConnector.Stub;
import io.cistern.internal.settings.Configuration;
import io.cistern.internal.settings.PoolSettings;
import io.cistern.mbeans.ObjectNames;
import io.cistern.mbeans.PoolMXBean;
import java.lang.management.ManagementFactory;
import java.util.List;
import javax.management.JMException;
import javax.management.JMX;
import javax.management.MBeanServer;
import javax.management.ObjectName;

/** A pool of stubs with its MBeans, which the tests reach as any JMX client would. */
abstract class ManagedFixture extends EngineFixture {
  static final MBeanServer SERVER = ManagementFactory.getPlatformMBeanServer();
  static final ObjectName NAME = ObjectNames.pool("test", 1);

  final PoolMXBean bean = JMX.newMXBeanProxy(SERVER, NAME, PoolMXBean.class);

  final ManagedPool<String, Stub> manage(String... settings) {
    Configuration<PoolSettings> configuration = configuration(settings);
    Endpoints endpoints = new Endpoints(configuration.values(), getClass().getClassLoader());
    ManagedPool<String, Stub> managed =
        ManagedPool.start("Stub", configuration, endpoints.secrets(), connector, () -> {}, runtime);
    pool = managed.engine();
    return managed;
  }

  static List<String> registered() throws JMException {
    return SERVER.queryNames(new ObjectName("io.cistern:*"), null).stream()
        .map(ObjectName::getKeyPropertyListString)
        .toList();
  }
}
