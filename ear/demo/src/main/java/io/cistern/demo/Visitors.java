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
import java.util.concurrent.atomic.AtomicLong;

/** Reads and signs the guestbook, so that the pools' counts move. */
final class Visitors implements AutoCloseable {
  private static final int THREADS = 4;

  private final HttpClient client = HttpClient.newHttpClient();
  private final ScheduledExecutorService threads = Executors.newScheduledThreadPool(THREADS);
  private final AtomicLong visits = new AtomicLong();
  private final HttpRequest.Builder page;

  @SuppressWarnings("FutureReturnValueIgnored") // A visit reports its own failure.
  Visitors(URI page) {
    this.page = HttpRequest.newBuilder(page).timeout(Duration.ofSeconds(30));
    for (int i = 0; i < THREADS; i++) {
      threads.scheduleAtFixedRate(this::visit, 0, 250, TimeUnit.MILLISECONDS);
    }
  }

  private void visit() {
    long visit = visits.incrementAndGet();
    HttpRequest.Builder request = page.copy();
    if (visit % 7 == 1) {
      request
          .header("Content-Type", "application/x-www-form-urlencoded")
          .POST(HttpRequest.BodyPublishers.ofString("message=Hello+from+visit+" + visit));
    }
    try {
      int status =
          client.send(request.build(), HttpResponse.BodyHandlers.discarding()).statusCode();
      if (status >= 400) {
        System.err.println("The guestbook answered " + status);
      }
    } catch (IOException e) {
      System.err.println("The guestbook did not answer: " + e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  @Override
  public void close() throws InterruptedException {
    threads.shutdown();
    threads.awaitTermination(5, TimeUnit.SECONDS);
  }
}
