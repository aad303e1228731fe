package modular;

import io.cistern.mbeans.ObjectNames;
import io.cistern.mbeans.PoolMXBean;
import java.lang.management.ManagementFactory;
import javax.management.Attribute;
import javax.management.JMException;
import javax.management.JMX;
import javax.management.MBeanAttributeInfo;
import javax.management.MBeanServer;
import javax.management.ObjectName;

/** Uses a pool's MBeans as a console does. */
final class Jmx {
  private Jmx() {}

  static PoolMXBean manage(String poolName) throws JMException {
    MBeanServer server = ManagementFactory.getPlatformMBeanServer();
    for (ObjectName name : server.queryNames(new ObjectName("io.cistern:*"), null)) {
      for (MBeanAttributeInfo attribute : server.getMBeanInfo(name).getAttributes()) {
        server.getAttribute(name, attribute.getName());
      }
    }
    ObjectName name = ObjectNames.pool(poolName, 1);
    server.setAttribute(name, new Attribute("MaxTotal", 3));
    PoolMXBean pool = JMX.newMXBeanProxy(server, name, PoolMXBean.class);
    pool.getStatus();
    System.out.println(
        "JMX: " + pool.getKind() + ", maxTotal " + pool.getSettings().get("maxTotal"));
    return pool;
  }
}
