package io.cistern.servers;

import static jakarta.resource.spi.TransactionSupport.TransactionSupportLevel.XATransaction;

import jakarta.annotation.sql.DataSourceDefinition;
import jakarta.resource.ConnectionFactoryDefinition;
import jakarta.servlet.annotation.WebServlet;
import jakarta.servlet.http.HttpServlet;
import java.util.List;
import org.jboss.shrinkwrap.api.asset.ClassAsset;
import org.jboss.shrinkwrap.api.spec.WebArchive;

/** Pools that applications define for themselves. */
@SuppressWarnings("serial")
final class Definitions {
  /** Followed by the application's name: WildFly takes each name once, even under java:app. */
  static final String JDBC = "java:app/jdbc/";

  static final String REDIS = "java:app/redis/own";

  private Definitions() {}

  /** Adds one of the classes below, without its neighbours. */
  static WebArchive add(WebArchive war, Class<?> definition) {
    for (Class<?> type : List.of(Definitions.class, definition)) {
      war.add(
          new ClassAsset(type), "WEB-INF/classes/" + type.getName().replace('.', '/') + ".class");
    }
    return war;
  }

  @WebServlet("/unused")
  @ConnectionFactoryDefinition(
      name = JDBC + "first",
      resourceAdapter = "cistern",
      interfaceName = "javax.sql.DataSource",
      transactionSupport = XATransaction,
      properties = {"poolName=own", "configFile=cistern/first.properties"})
  public static class First extends HttpServlet {}

  @WebServlet("/unused")
  @ConnectionFactoryDefinition(
      name = JDBC + "second",
      resourceAdapter = "cistern",
      interfaceName = "javax.sql.DataSource",
      transactionSupport = XATransaction,
      properties = {"poolName=own", "configFile=cistern/second.properties"})
  public static class Second extends HttpServlet {}

  @WebServlet("/unused")
  @ConnectionFactoryDefinition(
      name = JDBC + "bystander",
      resourceAdapter = "cistern",
      interfaceName = "javax.sql.DataSource",
      transactionSupport = XATransaction,
      properties = {"poolName=bystander", "configFile=cistern/bystander.properties"})
  public static class Bystander extends HttpServlet {}

  /** It has the annotation's default, which is no transaction support. */
  @WebServlet("/unused")
  @ConnectionFactoryDefinition(
      name = JDBC + "unenlisted",
      resourceAdapter = "cistern",
      interfaceName = "javax.sql.DataSource",
      properties = {"poolName=unenlisted", "configFile=cistern/unenlisted.properties"})
  public static class Unenlisted extends HttpServlet {}

  /** It takes the pool for a driver. */
  @WebServlet("/unused")
  @DataSourceDefinition(
      name = JDBC + "twice",
      className = "io.cistern.jdbc.CisternDataSource",
      url = "jdbc:h2:mem:twice",
      properties = "poolName=twice")
  public static class PooledTwice extends HttpServlet {}

  /** On the RAR in the application's own EAR. */
  @WebServlet("/unused")
  @ConnectionFactoryDefinition(
      name = JDBC + "inner",
      resourceAdapter = "#inner",
      interfaceName = "javax.sql.DataSource",
      transactionSupport = XATransaction,
      properties = {"poolName=inner", "configFile=cistern/inner.properties"})
  @ConnectionFactoryDefinition(
      name = REDIS,
      resourceAdapter = "#inner",
      interfaceName = "io.cistern.redis.RedisConnectionFactory",
      properties = {"poolName=inner", "configFile=cistern/innerRedis.properties"})
  public static class Inner extends HttpServlet {}
}
