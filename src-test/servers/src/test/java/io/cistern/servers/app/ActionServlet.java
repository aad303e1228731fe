package io.cistern.servers.app;

import jakarta.enterprise.inject.spi.CDI;
import jakarta.servlet.annotation.WebServlet;
import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.Arrays;
import java.util.Objects;

/** Answers /do/BEAN/METHOD by calling one of the suite's beans with the arguments. */
@WebServlet("/do/*")
public class ActionServlet extends HttpServlet {
  private static final long serialVersionUID = 1;

  @Override
  protected void doGet(HttpServletRequest request, HttpServletResponse response)
      throws IOException {
    String[] path = request.getPathInfo().split("/", -1);
    String[] arguments =
        Objects.requireNonNullElse(request.getParameterValues("argument"), new String[0]);
    Class<?>[] types = new Class<?>[arguments.length];
    Arrays.fill(types, String.class);
    response.setContentType("text/plain;charset=UTF-8");
    try {
      Class<?> type = Class.forName(path[1]);
      Object bean = CDI.current().select(type).get();
      response.getWriter().print(type.getMethod(path[2], types).invoke(bean, (Object[]) arguments));
    } catch (ReflectiveOperationException e) {
      response.setStatus(HttpServletResponse.SC_INTERNAL_SERVER_ERROR);
      e.printStackTrace(response.getWriter());
    }
  }
}
