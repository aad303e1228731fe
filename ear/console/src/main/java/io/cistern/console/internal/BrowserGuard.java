package io.cistern.console.internal;

import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.annotation.WebFilter;
import jakarta.servlet.http.HttpFilter;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;

/**
 * Keeps other sites from using an operator's login, which the browser adds to every request. An API
 * call must carry a header that no form or link can set. A script on another site could set it only
 * if a proxy granted CORS, so what the browser says of the call's origin is checked too.
 */
@WebFilter("/*")
public class BrowserGuard extends HttpFilter {
  private static final long serialVersionUID = 1;
  private static final String HEADER = "X-Cistern-Console";

  @Override
  protected void doFilter(
      HttpServletRequest request, HttpServletResponse response, FilterChain chain)
      throws IOException, ServletException {
    response.setHeader(
        "Content-Security-Policy",
        "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'");
    response.setHeader("X-Content-Type-Options", "nosniff");
    response.setHeader("Cache-Control", "no-store");
    if (request.getServletPath().equals(ConsoleApi.PATH) && !isFromConsole(request)) {
      ConsoleApi.refuse(
          response,
          HttpServletResponse.SC_FORBIDDEN,
          "A request must come from the console's own origin, with the header " + HEADER);
    } else {
      chain.doFilter(request, response);
    }
  }

  private static boolean isFromConsole(HttpServletRequest request) {
    if (request.getHeader(HEADER) == null) {
      return false;
    }
    String site = request.getHeader("Sec-Fetch-Site");
    if (site != null) {
      return site.equals("same-origin");
    }
    // Browsers leave that header out on plain HTTP.
    String origin = request.getHeader("Origin");
    return origin == null || origin.endsWith("://" + request.getHeader("Host"));
  }
}
