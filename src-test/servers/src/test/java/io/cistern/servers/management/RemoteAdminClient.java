package io.cistern.servers.management;

import io.cistern.ejb.PoolAdmin;
import io.cistern.ejb.RemotePoolAdmin;
import io.cistern.servers.management.app.EveryMethod;
import java.util.Properties;
import javax.naming.Context;
import javax.naming.InitialContext;

/**
 * Calls the bean from a JVM of its own, through the server's client library. Arguments: the
 * server's name, host and port, a user, the password, and a pool's id.
 */
final class RemoteAdminClient {
  private RemoteAdminClient() {}

  @SuppressWarnings("BanJNDI") // The address is the test's own server.
  public static void main(String[] arguments) throws Exception {
    Properties environment = new Properties();
    String name = RemotePoolAdmin.JNDI_NAME;
    if (arguments[0].equals("wildfly")) {
      environment.put(
          Context.INITIAL_CONTEXT_FACTORY,
          "org.wildfly.naming.client.WildFlyInitialContextFactory");
      environment.put(Context.PROVIDER_URL, "remote+http://" + arguments[1] + ":" + arguments[2]);
      environment.put(Context.SECURITY_PRINCIPAL, arguments[3]);
      environment.put(Context.SECURITY_CREDENTIALS, arguments[4]);
      name = name.replace("java:global/", "ejb:");
    } else {
      System.setProperty("org.omg.CORBA.ORBInitialHost", arguments[1]);
      System.setProperty("org.omg.CORBA.ORBInitialPort", arguments[2]);
      String place = arguments[0].equals("payara") ? "auth.login" : "authentication";
      Class<?> login =
          Class.forName("com.sun.enterprise.security.ee." + place + ".ProgrammaticLogin");
      login
          .getMethod("login", String.class, char[].class)
          .invoke(login.getConstructor().newInstance(), arguments[3], arguments[4].toCharArray());
    }
    PoolAdmin admin = (PoolAdmin) new InitialContext(environment).lookup(name);
    System.out.print(EveryMethod.call(admin, arguments[5]));
    System.exit(0);
  }
}
