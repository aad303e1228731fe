package io.cistern.tomcat;

import io.cistern.redis.RedisConnectionFactory;
import jakarta.servlet.annotation.WebServlet;
import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import javax.management.JMException;
import javax.management.MBeanServer;
import javax.management.ObjectName;
import javax.naming.InitialContext;
import javax.naming.NamingException;
import javax.sql.DataSource;

/** The application: it answers /ACTION?argument=…, where the argument is mostly a JNDI name. */
@WebServlet("/*")
public class Probe extends HttpServlet {
  private static final long serialVersionUID = 1;

  @Override
  protected void doGet(HttpServletRequest request, HttpServletResponse response)
      throws IOException {
    String argument = request.getParameter("argument");
    Object answer;
    try {
      answer =
          switch (request.getPathInfo()) {
            case "/session" -> session(lookUp(argument));
            case "/fill" -> fill(lookUp(argument));
            case "/count" ->
                Probe.<RedisConnectionFactory>lookUp(argument)
                    .template()
                    .opsForValue()
                    .increment(argument);
            case "/pools" -> pools();
            case "/leaks" -> leaks();
            default -> throw new IllegalArgumentException(request.getPathInfo());
          };
    } catch (NamingException | SQLException | JMException e) {
      answer = e;
    }
    response.setContentType("text/plain;charset=UTF-8");
    response.getWriter().print(answer);
  }

  /** Describes what a borrower finds. */
  private static List<Object> session(DataSource pool) throws SQLException {
    try (Connection connection = pool.getConnection();
        Statement statement = connection.createStatement();
        ResultSet row = statement.executeQuery("select current_user")) {
      row.next();
      List<Object> found = new ArrayList<>(List.of(row.getString(1)));
      found.addAll(List.of(connection.getAutoCommit(), connection.getTransactionIsolation()));
      found.add(statement.getQueryTimeout());
      if (connection.getMetaData().getDatabaseProductName().equals("PostgreSQL")) {
        try (ResultSet timeout = statement.executeQuery("show lock_timeout")) {
          timeout.next();
          found.add(timeout.getString(1));
        }
      }
      return found;
    }
  }

  /** Borrows until the pool refuses, and returns how many connections it has lent. */
  private static int fill(DataSource pool) throws SQLException {
    List<Connection> held = new ArrayList<>();
    try {
      while (held.size() < 20) {
        held.add(pool.getConnection());
      }
    } catch (SQLException full) {
      // The count is the answer.
    }
    for (Connection connection : held) {
      connection.close();
    }
    return held.size();
  }

  private static List<String> pools() throws JMException {
    return beans().queryNames(new ObjectName("io.cistern:type=Pool,*"), null).stream()
        .map(name -> name.getKeyProperty("name"))
        .sorted()
        .toList();
  }

  /** Lists the stopped applications whose class loaders outlive a garbage collection. */
  private static List<String> leaks() throws JMException {
    ObjectName host = new ObjectName("Catalina:type=Host,host=localhost");
    return List.of((String[]) beans().invoke(host, "findReloadedContextMemoryLeaks", null, null));
  }

  private static MBeanServer beans() {
    return ManagementFactory.getPlatformMBeanServer();
  }

  @SuppressWarnings({"BanJNDI", "TypeParameterUnusedInFormals"}) // The test's own names.
  private static <T> T lookUp(String name) throws NamingException {
    return InitialContext.doLookup("java:comp/env/" + name);
  }
}
