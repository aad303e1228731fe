package io.cistern.demo;

import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.Map;
import java.util.Objects;
import javax.naming.InitialContext;
import javax.naming.NamingException;
import javax.sql.DataSource;

/** The demo's first page, whose buttons cause {@link Trouble}. */
public class TroublePage extends HttpServlet {
  private static final long serialVersionUID = 1;
  private static final String WEB_XML =
      """
      <web-app xmlns="https://jakarta.ee/xml/ns/jakartaee" version="6.0">
        <servlet>
          <servlet-name>trouble</servlet-name>
          <servlet-class>%s</servlet-class>
          <init-param><param-name>guestbook</param-name><param-value>%s</param-value></init-param>
          <load-on-startup>1</load-on-startup>
        </servlet>
        <servlet-mapping><servlet-name>trouble</servlet-name><url-pattern>/</url-pattern></servlet-mapping>
      </web-app>
      """;
  private static final String PAGE =
      """
      <!doctype html>
      <html lang="en">
      <meta name="viewport" content="width=device-width, initial-scale=1">
      <title>Cistern demo</title>
      <body style="font: 16px/1.5 sans-serif; max-width: 40em; margin: 3em auto; padding: 0 1em">
      <h1>Cistern demo</h1>
      <p>The <a href="%s" target="guestbook">guestbook</a> runs on the pool <b>main</b>, which has
      ten connections. Open the <a href="/cistern-admin/#pool=main" target="console">console</a>
      (the login is in your terminal) or jconsole, and cause some trouble.</p>
      <form method="post">
        <p><button name="cause" value="slow">Run a slow query</button> It takes 30 seconds.</p>
        <p><button name="cause" value="leak">Leak a connection</button> It is reclaimed after two minutes.</p>
        <p><button name="cause" value="burst">Send a burst</button> Forty threads work for 20 seconds.</p>
      </form>
      <p role="status"><b>%s</b></p>
      """;
  private static final Map<String, String> HINTS =
      Map.of(
          "slow",
          "The query runs. “Who holds what” shows its SQL, and “Top SQL” ranks it.",
          "leak",
          "A connection has leaked, inside a transaction. Its Stack shows where it was borrowed,"
              + " and Close frees it.",
          "burst",
          "The pool is full, and threads wait. Raise maxTotal under Settings to serve them.");

  @SuppressWarnings("NullAway.Init") // The container calls init first.
  private transient Trouble trouble;

  /** Writes an application that has only this servlet, whose class the server already sees. */
  static Path writeApplication(Path folder, String guestbook) throws IOException {
    Path application = folder.resolve("demo");
    Files.writeString(
        Files.createDirectories(application.resolve("WEB-INF")).resolve("web.xml"),
        WEB_XML.formatted(TroublePage.class.getName(), guestbook));
    return application;
  }

  @Override
  @SuppressWarnings("BanJNDI") // A constant name.
  public void init() throws ServletException {
    try {
      trouble = new Trouble(InitialContext.<DataSource>doLookup("jdbc/main"));
    } catch (NamingException | SQLException e) {
      throw new ServletException(e);
    }
  }

  @Override
  protected void doGet(HttpServletRequest request, HttpServletResponse response)
      throws IOException {
    String hint = HINTS.getOrDefault(Objects.toString(request.getParameter("caused"), ""), "");
    response.setContentType("text/html;charset=UTF-8");
    response.getWriter().write(PAGE.formatted(getInitParameter("guestbook"), hint));
  }

  @Override
  protected void doPost(HttpServletRequest request, HttpServletResponse response)
      throws IOException {
    String cause = Objects.toString(request.getParameter("cause"), "");
    switch (cause) {
      case "slow" -> trouble.slowQuery();
      case "leak" -> trouble.leak();
      case "burst" -> trouble.burst();
      default -> {
        response.sendError(HttpServletResponse.SC_BAD_REQUEST, "The cause is slow, leak or burst");
        return;
      }
    }
    response.sendRedirect(request.getContextPath() + "/?caused=" + cause);
  }
}
