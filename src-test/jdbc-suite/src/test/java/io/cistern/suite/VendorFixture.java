package io.cistern.suite;

import io.cistern.adapter.CisternResourceAdapter;
import io.cistern.adapter.FakeServer;
import io.cistern.adapter.JdbcManagedConnectionFactory;
import io.cistern.jdbc.CisternDataSource;
import io.cistern.mbeans.ObjectNames;
import io.cistern.mbeans.PoolMXBean;
import java.lang.management.ManagementFactory;
import java.sql.Connection;
import java.util.List;
import java.util.Properties;
import java.util.stream.Stream;
import javax.management.JMX;
import javax.sql.DataSource;
import javax.transaction.xa.XAException;
import javax.transaction.xa.XAResource;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Timeout;

/** A pool of one connection, alone or in a server, on a database that the tests do not start. */
@Timeout(120)
abstract class VendorFixture {
  final PoolMXBean mbean =
      JMX.newMXBeanProxy(
          ManagementFactory.getPlatformMBeanServer(),
          ObjectNames.pool("vendor", 1),
          PoolMXBean.class);
  final FakeServer server = new FakeServer();
  final RandomXid xid = new RandomXid();
  CisternDataSource pool;

  private CisternResourceAdapter adapter;

  /** The settings that lead to the database, each as name=value. */
  abstract List<String> address();

  @AfterEach
  final void closePools() {
    if (pool != null) {
      pool.close();
    }
    if (adapter != null) {
      adapter.stop();
      adapter = null;
    }
  }

  private Properties settings(String... own) {
    Properties properties = new Properties();
    Stream.of(
            List.of("poolName=vendor", "username=app", "maxTotal=1", "shutdownWaitMillis=0"),
            // A validation would stand among the requests that a test counts.
            List.of("validateAfterIdleMillis=600000"),
            address(),
            List.of(own))
        .flatMap(List::stream)
        .map(setting -> setting.split("=", 2))
        .forEach(parts -> properties.put(parts[0], parts[1]));
    return properties;
  }

  final void start(String... settings) {
    pool = new CisternDataSource(settings(settings));
  }

  final void borrow(PoolFixture.Work work) throws Exception {
    try (Connection connection = pool.getConnection()) {
      work.run(connection);
    }
  }

  /** Makes a pool in the server. */
  final DataSource deploy(String... settings) throws Exception {
    if (adapter == null) {
      adapter = new CisternResourceAdapter();
      adapter.start(server.context());
    }
    JdbcManagedConnectionFactory factory = new JdbcManagedConnectionFactory();
    factory.setResourceAdapter(adapter);
    Properties properties = settings(settings);
    for (String name : properties.stringPropertyNames()) {
      String setter = "set" + Character.toUpperCase(name.charAt(0)) + name.substring(1);
      factory.getClass().getMethod(setter, String.class).invoke(factory, properties.get(name));
    }
    return (DataSource) factory.createConnectionFactory(server);
  }

  final Connection beginJta() throws Exception {
    DataSource source = deploy();
    server.begin(xid);
    return source.getConnection();
  }

  /** Commits in one phase, and returns the XA error code or zero. */
  final int commitJta() throws Exception {
    try {
      resource().commit(xid, true);
      return 0;
    } catch (XAException e) {
      return e.errorCode;
    }
  }

  final int rollBackJta() throws Exception {
    try {
      resource().rollback(xid);
      return 0;
    } catch (XAException e) {
      return e.errorCode;
    }
  }

  private XAResource resource() throws Exception {
    return server.enlisted.get(0).getXAResource();
  }
}
