package io.cistern.console.internal;

import io.cistern.ejb.PoolAdmin;
import io.cistern.ejb.PoolAdminException;
import jakarta.ejb.EJB;
import jakarta.ejb.EJBAccessException;
import jakarta.json.bind.Jsonb;
import jakarta.json.bind.JsonbBuilder;
import jakarta.servlet.annotation.WebServlet;
import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.Map;
import java.util.Objects;

/**
 * {@link PoolAdmin} over HTTP: GET reads, as JSON, and POST operates. The bean checks the roles.
 */
@WebServlet(ConsoleApi.PATH + "/*")
public class ConsoleApi extends HttpServlet {
  static final String PATH = "/api";

  private static final long serialVersionUID = 1;

  @EJB
  @SuppressWarnings("NullAway.Init") // The container injects this field.
  private transient PoolAdmin admin;

  private final transient Jsonb json = JsonbBuilder.create();

  private interface Answer {
    Object get() throws PoolAdminException;
  }

  @Override
  protected void doGet(HttpServletRequest request, HttpServletResponse response)
      throws IOException {
    send(response, () -> read(request));
  }

  @Override
  protected void doPost(HttpServletRequest request, HttpServletResponse response)
      throws IOException {
    send(response, () -> Map.of("done", operate(request)));
  }

  @Override
  public void destroy() {
    try {
      json.close();
    } catch (Exception e) {
      log("Cannot release the JSON binding", e);
    }
  }

  private Object read(HttpServletRequest request) throws PoolAdminException {
    return switch (action(request)) {
      case "/user" ->
          Map.of("name", request.getRemoteUser(), "admin", request.isUserInRole(PoolAdmin.ADMIN));
      case "/pools" -> admin.pools();
      case "/history" -> admin.history(required(request, "pool"));
      case "/keys" -> admin.keys(required(request, "pool"));
      case "/connections" ->
          admin.connections(
              required(request, "pool"), Boolean.parseBoolean(request.getParameter("stacks")));
      case "/settings" -> admin.settings(required(request, "pool"));
      case "/statements" -> admin.statements(required(request, "pool"));
      case "/details" -> admin.details(required(request, "pool"));
      case "/operations" -> admin.operations(required(request, "pool"));
      default -> throw unknown(request);
    };
  }

  private String operate(HttpServletRequest request) throws PoolAdminException {
    String pool = required(request, "pool");
    String key = request.getParameter("key");
    return switch (action(request)) {
      case "/evict" -> admin.evict(pool, key);
      case "/clear" -> admin.clear(pool, key);
      case "/testConnection" -> admin.testConnection(pool, key);
      case "/closeConnection" -> admin.closeConnection(pool, number(request, "id"));
      case "/closeLease" -> admin.closeLease(pool, number(request, "id"), number(request, "lease"));
      case "/clearTenant" -> admin.clearTenant(pool, required(request, "tenant"));
      case "/invoke" -> admin.invoke(pool, required(request, "name"));
      case "/suspend" -> admin.suspend(pool);
      case "/resume" -> admin.resume(pool);
      case "/resetStatistics" -> admin.resetStatistics(pool);
      case "/configure" ->
          admin.configure(pool, required(request, "name"), required(request, "value"));
      default -> throw unknown(request);
    };
  }

  private void send(HttpServletResponse response, Answer answer) throws IOException {
    try {
      String body = json.toJson(answer.get());
      response.setContentType("application/json;charset=UTF-8");
      response.getWriter().write(body);
    } catch (PoolAdminException e) {
      refuse(response, HttpServletResponse.SC_BAD_REQUEST, String.valueOf(e.getMessage()));
    } catch (EJBAccessException e) {
      refuse(response, HttpServletResponse.SC_FORBIDDEN, "This needs the role " + PoolAdmin.ADMIN);
    }
  }

  static void refuse(HttpServletResponse response, int status, String reason) throws IOException {
    response.setStatus(status);
    response.setContentType("text/plain;charset=UTF-8");
    response.getWriter().write(reason);
  }

  private static String action(HttpServletRequest request) {
    return Objects.toString(request.getPathInfo(), "/");
  }

  private static PoolAdminException unknown(HttpServletRequest request) {
    return new PoolAdminException(
        "There is no " + request.getMethod() + " " + PATH + action(request));
  }

  private static long number(HttpServletRequest request, String name) throws PoolAdminException {
    try {
      return Long.parseLong(required(request, name));
    } catch (NumberFormatException e) {
      throw new PoolAdminException("The parameter " + name + " must be a whole number");
    }
  }

  private static String required(HttpServletRequest request, String name)
      throws PoolAdminException {
    String value = request.getParameter(name);
    if (value == null) {
      throw new PoolAdminException("The parameter " + name + " is missing");
    }
    return value;
  }
}
