package io.cistern.servers;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.sql.SQLException;
import javax.sql.XAConnection;
import javax.transaction.xa.XAResource;
import org.postgresql.xa.PGXADataSource;

/** PostgreSQL's XADataSource, which on request halts the JVM at the first second-phase commit. */
public class HaltingDataSource extends PGXADataSource {
  static final String ARMED = "cistern.test.haltAtCommit";

  private static final long serialVersionUID = 1;

  @Override
  public XAConnection getXAConnection(String user, String password) throws SQLException {
    return watch(XAConnection.class, super.getXAConnection(user, password));
  }

  private static <T> T watch(Class<T> type, T target) {
    InvocationHandler handler =
        (proxy, method, arguments) -> {
          if (method.getName().equals("commit")
              && Boolean.getBoolean(ARMED)
              && arguments[1].equals(false)) {
            Runtime.getRuntime().halt(1);
          }
          try {
            Object result = method.invoke(target, arguments);
            return result instanceof XAResource resource
                ? watch(XAResource.class, resource)
                : result;
          } catch (InvocationTargetException e) {
            throw e.getCause();
          }
        };
    return type.cast(
        Proxy.newProxyInstance(
            HaltingDataSource.class.getClassLoader(), new Class<?>[] {type}, handler));
  }
}
