package io.cistern.servers.management;

import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import javax.management.Attribute;
import javax.management.MBeanAttributeInfo;
import javax.management.MBeanInfo;
import javax.management.MBeanOperationInfo;
import javax.management.MBeanParameterInfo;
import javax.management.MBeanServerConnection;
import javax.management.ObjectName;
import javax.management.openmbean.CompositeData;
import javax.management.remote.JMXConnector;
import javax.management.remote.JMXConnectorFactory;
import javax.management.remote.JMXServiceURL;

/**
 * Does what jconsole can do, knowing only what the MBeans say of themselves. It is run from this
 * source file, in a JVM that has no class of Cistern's, and prints a line for each thing it sees.
 * Arguments: the JMX URL, the pool's name and, if the server needs them, a user and password.
 */
final class PlainJmxClient {
  private final MBeanServerConnection server;

  private PlainJmxClient(MBeanServerConnection server) {
    this.server = server;
  }

  @SuppressWarnings("BanJNDI") // The address is the test's own server.
  public static void main(String[] arguments) throws Exception {
    print("cistern-classes", ClassLoader.getSystemResource("io/cistern") != null);
    String[] login = Arrays.copyOfRange(arguments, 2, arguments.length);
    Map<String, ?> environment =
        login.length == 0 ? Map.of() : Map.of(JMXConnector.CREDENTIALS, login);
    try (JMXConnector connector =
        JMXConnectorFactory.connect(new JMXServiceURL(arguments[0]), environment)) {
      new PlainJmxClient(connector.getMBeanServerConnection()).visit(arguments[1]);
    }
    System.exit(0);
  }

  private void visit(String poolName) throws Exception {
    ObjectName pool = new ObjectName("io.cistern:type=Pool,name=" + poolName);
    server.addNotificationListener(
        pool, (heard, unused) -> print(heard.getType(), heard.getMessage()), null, null);
    print("listening", pool);
    System.in.read();

    ObjectName keys = new ObjectName("io.cistern:type=SubPool,name=" + poolName + ",key=*");
    ObjectName key = server.queryNames(keys, null).iterator().next();
    CompositeData held = ((CompositeData[]) server.invoke(pool, "listConnections", null, null))[0];
    Map<String, Object> arguments =
        Map.of(
            "key",
            held.get("key"),
            "id",
            held.get("id"),
            "lease",
            held.get("lease"),
            "tenant",
            "nobody",
            "name",
            "maxKeys",
            "value",
            "77");
    for (ObjectName bean : List.of(key, pool)) {
      useEverything(bean, arguments);
    }
    tryToSet(pool, "MaxTotal", 0);
    tryToSet(pool, "Url", "jdbc:h2:mem:other");
  }

  private void useEverything(ObjectName bean, Map<String, Object> arguments) throws Exception {
    String prefix = bean.getKeyProperty("type") + ".";
    MBeanInfo info = server.getMBeanInfo(bean);
    for (MBeanAttributeInfo attribute : info.getAttributes()) {
      Object value = server.getAttribute(bean, attribute.getName());
      if (attribute.isWritable()) {
        server.setAttribute(bean, new Attribute(attribute.getName(), value));
      }
      print(prefix + attribute.getName(), value);
    }
    // Lists come while there is a holder to list, and resume follows suspend.
    MBeanOperationInfo[] operations = info.getOperations();
    Arrays.sort(operations, Comparator.comparing(MBeanOperationInfo::getName).reversed());
    for (MBeanOperationInfo operation : operations) {
      List<MBeanParameterInfo> signature = List.of(operation.getSignature());
      List<String> names = signature.stream().map(MBeanParameterInfo::getName).toList();
      Object outcome;
      try {
        outcome =
            server.invoke(
                bean,
                operation.getName(),
                names.stream().map(arguments::get).toArray(),
                signature.stream().map(MBeanParameterInfo::getType).toArray(String[]::new));
      } catch (Exception e) {
        // The connection is closed by then, and the pool has no tenants.
        if (!names.contains("lease") && !names.contains("tenant")) {
          throw e;
        }
        outcome = rootCause(e);
      }
      print(prefix + operation.getName() + names, outcome);
    }
  }

  private void tryToSet(ObjectName bean, String name, Object value) {
    try {
      server.setAttribute(bean, new Attribute(name, value));
    } catch (Exception e) {
      print("refused " + name, rootCause(e));
    }
  }

  private static Throwable rootCause(Throwable failure) {
    return failure.getCause() == null ? failure : rootCause(failure.getCause());
  }

  private static void print(String what, Object value) {
    String text = value instanceof Object[] array ? Arrays.toString(array) : value.toString();
    System.out.println(what + "=" + text.replace('\n', ' '));
  }
}
