package io.cistern.example;

import jakarta.inject.Inject;
import jakarta.servlet.annotation.WebServlet;
import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;

/** Shows the latest messages and takes a new one. */
@WebServlet("")
public class GuestbookPage extends HttpServlet {
  private static final long serialVersionUID = 1;
  private static final String PAGE =
      """
      <!doctype html>
      <html lang="en">
      <meta name="viewport" content="width=device-width, initial-scale=1">
      <title>Guestbook</title>
      <body style="font-family: sans-serif; max-width: 40em; margin: 3em auto; padding: 0 1em">
      <h1>Guestbook</h1>
      <form method="post">
        <label>Message <input name="message" maxlength="%d" required autofocus></label>
        <button>Sign</button>
      </form>
      <p role="alert">%s</p>
      <p style="white-space: pre-wrap; overflow-wrap: anywhere">%s</p>
      """;

  @Inject
  @SuppressWarnings("NullAway.Init")
  private Guestbook guestbook;

  @Override
  protected void doGet(HttpServletRequest request, HttpServletResponse response)
      throws IOException {
    show(response, "");
  }

  @Override
  protected void doPost(HttpServletRequest request, HttpServletResponse response)
      throws IOException {
    request.setCharacterEncoding("UTF-8");
    String message = request.getParameter("message");
    if (message == null || message.isBlank() || message.length() > Entry.LONGEST) {
      response.setStatus(HttpServletResponse.SC_BAD_REQUEST);
      show(response, "Please write a message, of up to " + Entry.LONGEST + " characters.");
      return;
    }
    guestbook.sign(message.replaceAll("\\R", " "));
    response.sendRedirect(request.getContextPath() + "/");
  }

  private void show(HttpServletResponse response, String note) throws IOException {
    String messages = guestbook.latest().replace("&", "&amp;").replace("<", "&lt;");
    response.setContentType("text/html;charset=UTF-8");
    response.getWriter().write(PAGE.formatted(Entry.LONGEST, note, messages));
  }
}
