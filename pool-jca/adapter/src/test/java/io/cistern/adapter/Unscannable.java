package io.cistern.adapter;

import java.io.PrintWriter;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.sql.SQLException;
import java.util.logging.Logger;
import javax.sql.XAConnection;
import javax.sql.XADataSource;
import javax.transaction.xa.XAException;
import javax.transaction.xa.XAResource;
import org.h2.jdbcx.JdbcDataSource;

/** H2's XADataSource, with a resource whose every call fails. */
public class Unscannable implements XADataSource {
  private final JdbcDataSource h2 = new JdbcDataSource();

  public void setUrl(String url) {
    h2.setUrl(url);
  }

  @Override
  public XAConnection getXAConnection() throws SQLException {
    XAConnection real = h2.getXAConnection();
    Object failing =
        proxy(
            XAResource.class,
            (proxy, method, arguments) -> {
              throw new XAException(XAException.XAER_RMERR);
            });
    return proxy(
        XAConnection.class,
        (proxy, method, arguments) ->
            method.getName().equals("getXAResource") ? failing : method.invoke(real, arguments));
  }

  @Override
  public XAConnection getXAConnection(String user, String password) throws SQLException {
    return getXAConnection();
  }

  @Override
  public PrintWriter getLogWriter() {
    return null;
  }

  @Override
  public void setLogWriter(PrintWriter out) {}

  @Override
  public int getLoginTimeout() {
    return 0;
  }

  @Override
  public void setLoginTimeout(int seconds) {}

  @Override
  public Logger getParentLogger() {
    return null;
  }

  private static <T> T proxy(Class<T> type, InvocationHandler handler) {
    return type.cast(
        Proxy.newProxyInstance(Unscannable.class.getClassLoader(), new Class<?>[] {type}, handler));
  }
}
