package io.cistern.servers.management.app;

import io.cistern.ejb.PoolAdmin;
import io.cistern.ejb.RemotePoolAdmin;
import jakarta.ejb.EJB;
import jakarta.servlet.ServletException;
import jakarta.servlet.annotation.WebServlet;
import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import javax.naming.InitialContext;
import javax.naming.NamingException;

/** Calls the bean as the request's user: its own copy locally, or the admin EAR's remotely. */
@WebServlet({"/anonymous", "/authenticated"})
public class RoleCaller extends HttpServlet {
  @EJB private PoolAdmin local;

  @Override
  @SuppressWarnings("BanJNDI") // A constant name.
  protected void doGet(HttpServletRequest request, HttpServletResponse response)
      throws IOException, ServletException {
    try {
      PoolAdmin admin =
          request.getParameter("view").equals("local")
              ? local
              : InitialContext.doLookup(RemotePoolAdmin.JNDI_NAME);
      response.getWriter().write(EveryMethod.call(admin, request.getParameter("pool")));
    } catch (NamingException e) {
      throw new ServletException(e);
    }
  }
}
