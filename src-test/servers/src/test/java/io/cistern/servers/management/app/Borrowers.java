package io.cistern.servers.management.app;

import io.cistern.Endpoint;
import io.cistern.KeyResolver;
import io.cistern.jdbc.CisternDataSource;
import io.cistern.mbeans.ObjectNames;
import jakarta.servlet.ServletException;
import jakarta.servlet.annotation.WebServlet;
import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import jakarta.transaction.UserTransaction;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import javax.management.MBeanServer;
import javax.naming.InitialContext;
import javax.naming.NamingException;
import javax.sql.DataSource;

/**
 * Gives the operator something to look at. It uses a pool of the adapter's by its JNDI name, and
 * starts pools of its own, which have yet another copy of the MBeans' classes.
 */
@WebServlet("/borrowers/*")
public class Borrowers extends HttpServlet {
  private final Map<String, CisternDataSource> own = new ConcurrentHashMap<>();
  private final List<Thread> holders = new CopyOnWriteArrayList<>();

  /** Accepts any key. */
  public static final class OneDatabase implements KeyResolver {
    @Override
    public Endpoint resolve(String key) {
      return new Endpoint("jdbc:h2:mem:borrowers;DB_CLOSE_DELAY=-1", null, null);
    }
  }

  @Override
  protected void doPost(HttpServletRequest request, HttpServletResponse response)
      throws IOException, ServletException {
    String pool = request.getParameter("pool");
    String key = request.getParameter("key");
    try {
      switch (request.getPathInfo()) {
        case "/start" -> start(pool);
        case "/stop" -> own.remove(pool).close();
        case "/borrow" -> source(pool, key).getConnection().close();
        case "/hold" -> hold(source(pool, key), request.getParameter("thread"));
        case "/explainInTransaction" -> response.getWriter().write(explainInTransaction(pool));
        case "/release" -> release();
        case "/tenants" -> {
          for (int i = 0; i < Integer.parseInt(request.getParameter("count")); i++) {
            source(pool, "tenant-" + i).getConnection().close();
          }
        }
        default -> throw new ServletException(request.getPathInfo());
      }
    } catch (SQLException e) {
      response.getWriter().write(e.toString());
    } catch (NamingException e) {
      throw new ServletException(e);
    }
  }

  @Override
  public void destroy() {
    release();
    own.values().forEach(CisternDataSource::close);
  }

  private void start(String name) throws NamingException, SQLException {
    Properties settings = new Properties();
    settings.setProperty("poolName", name);
    settings.setProperty("keyResolver", OneDatabase.class.getName());
    settings.setProperty("driverClassName", "org.h2.Driver");
    own.put(name, new CisternDataSource(settings));
    source(name, "first").getConnection().close();
  }

  @SuppressWarnings("BanJNDI") // The test's own name.
  private DataSource source(String pool, String key) throws NamingException, SQLException {
    return key == null ? InitialContext.doLookup(pool) : own.get(pool).forKey(key);
  }

  @SuppressWarnings("BanJNDI") // A constant name.
  private String explainInTransaction(String pool) throws ServletException {
    try {
      UserTransaction transaction = InitialContext.doLookup("java:comp/UserTransaction");
      transaction.begin();
      try (Connection unused = source("jdbc/" + pool, null).getConnection()) {
        MBeanServer server = ManagementFactory.getPlatformMBeanServer();
        return (String) server.invoke(ObjectNames.pool(pool, 1), "explain", null, null);
      } finally {
        transaction.rollback();
      }
    } catch (Exception e) {
      throw new ServletException(e);
    }
  }

  private void hold(DataSource source, String threadName) {
    Thread holder = new Thread(() -> holdUntilInterrupted(source), threadName);
    holders.add(holder);
    holder.start();
  }

  private void holdUntilInterrupted(DataSource source) {
    try (Connection unused = source.getConnection()) {
      new CountDownLatch(1).await();
    } catch (SQLException | InterruptedException e) {
      log("A holder ends: " + e);
    }
  }

  private void release() {
    holders.forEach(Thread::interrupt);
    holders.clear();
  }
}
