package io.cistern.demo;

import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;

/** Reads and signs the guestbook, so that the pools' counts move. */
final class Visitors implements AutoCloseable {
  private static final int THREADS = 4;

  /** About one message a minute, so that a newcomer's own stays on the page. */
  private static final int VISITS_PER_MESSAGE = 1000;

  /** GlassFish can deadlock two of its five HTTP threads in an upgrade to HTTP/2. */
  private final HttpClient client =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

  private final ScheduledExecutorService threads = Executors.newScheduledThreadPool(THREADS);
  private final AtomicLong visits = new AtomicLong();
  private final AtomicBoolean failing = new AtomicBoolean();
  private final HttpRequest.Builder page;

  @SuppressWarnings("FutureReturnValueIgnored") // A visit reports its own failure.
  Visitors(URI page) {
    this.page = HttpRequest.newBuilder(page).timeout(Duration.ofSeconds(30));
    for (int i = 0; i < THREADS; i++) {
      threads.scheduleWithFixedDelay(this::visit, 0, 250, TimeUnit.MILLISECONDS);
    }
  }

  private void visit() {
    long visit = visits.incrementAndGet();
    HttpRequest.Builder request = page.copy();
    if (visit % VISITS_PER_MESSAGE == 1) {
      request
          .header("Content-Type", "application/x-www-form-urlencoded")
          .POST(HttpRequest.BodyPublishers.ofString("message=Hello+from+visit+" + visit));
    }
    try {
      int status =
          client.send(request.build(), HttpResponse.BodyHandlers.discarding()).statusCode();
      if (status >= 400) {
        complain("The guestbook answered " + status);
      } else {
        failing.set(false);
      }
    } catch (IOException e) {
      complain("The guestbook did not answer: " + e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  /** Says only when the trouble begins, since every visit would say the same. */
  private void complain(String problem) {
    if (!failing.getAndSet(true)) {
      System.err.println(problem);
    }
  }

  @Override
  public void close() throws InterruptedException {
    threads.shutdown();
    threads.awaitTermination(5, TimeUnit.SECONDS);
  }
}
