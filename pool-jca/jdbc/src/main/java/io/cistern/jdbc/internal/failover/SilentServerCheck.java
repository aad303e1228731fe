package io.cistern.jdbc.internal.failover;

import io.cistern.Endpoint;
import io.cistern.internal.engine.Slot;
import io.cistern.internal.runtime.PoolRuntime;
import io.cistern.jdbc.internal.config.JdbcSettings;
import io.cistern.jdbc.internal.driver.Origin;
import io.cistern.jdbc.internal.driver.Physical;
import io.cistern.jdbc.internal.session.Session;
import java.net.NoRouteToHostException;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.sql.SQLException;
import java.sql.SQLTimeoutException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Finds the calls that wait for a server which has gone silent. When a call has long had no answer,
 * the check asks its server: within the pool's caps if it can, and otherwise by a login beyond
 * them. Any reaction shows that the server lives, a refusal included, and so does an answer on
 * another of the pool's connections.
 *
 * <p>Only the housekeeper calls {@link #look}. Time is counted in its looks, so that a pause of the
 * JVM counts as one look. Workers report through the atomic fields of an {@link Inquiry}.
 */
final class SilentServerCheck {
  static final int TICKS_PER_LOOK = 5;

  private static final long MILLIS_PER_LOOK =
      TimeUnit.NANOSECONDS.toMillis(TICKS_PER_LOOK * PoolRuntime.TICK);

  /** The server is asked this often within the limit, so that one lost attempt ends nothing. */
  private static final int QUESTIONS = 4;

  private static final int MOST_CAUSES = 20;

  /** Matches a URL up to the end of its list of servers. */
  private static final Pattern SERVERS = Pattern.compile("jdbc:[^/(@]*(?:@?//|@)([^/?;]+)");

  /** The ways to hear from a server that pass no cap. */
  interface WithinCaps {
    /** Returns the control connection of {@code sharedMaxTotal}, if it has just had an answer. */
    @Nullable Physical answeringControl();

    /** Tells whether an idle or a new connection of the slot's key answers in time. This blocks. */
    boolean keyAnswers(Slot<Session> slot, long nanos);
  }

  /** The call that a connection was in at the last look. */
  private record Call(long lease, int uses, long looks) {}

  /** The questions to one server. */
  private static final class Inquiry {
    /** The questions that have begun since the server last showed that it lives. */
    final AtomicInteger unanswered = new AtomicInteger();

    /** The questions that have yet to find their login, which may hang for reasons of its own. */
    final AtomicInteger resolving = new AtomicInteger();

    long silentLooks;
    long looksToWait;
    long pause;
  }

  private final Supplier<Logins> logins;
  private final WithinCaps withinCaps;
  private final Executor workers;
  private final BiConsumer<List<Slot<Session>>, String> onSilence;
  private final long limitMillis;
  private final long looksInLimit;
  private final long looksPerQuestion;

  private Map<Slot<Session>, Call> calls = Map.of();
  private final Map<String, Inquiry> inquiries = new HashMap<>();

  /**
   * Makes a check.
   *
   * @param onSilence takes the connections that wait in vain, and the reason
   */
  SilentServerCheck(
      long limitMillis,
      Supplier<Logins> logins,
      WithinCaps withinCaps,
      Executor workers,
      BiConsumer<List<Slot<Session>>, String> onSilence) {
    this.limitMillis = limitMillis;
    this.logins = logins;
    this.withinCaps = withinCaps;
    this.workers = workers;
    this.onSilence = onSilence;
    looksInLimit = (limitMillis - 1) / MILLIS_PER_LOOK + 1;
    looksPerQuestion = Math.max(1, looksInLimit / QUESTIONS);
  }

  void look(List<Slot<Session>> slots) {
    Map<Slot<Session>, Call> running = new HashMap<>();
    Map<String, List<Slot<Session>>> waiting = new HashMap<>();
    for (Slot<Session> slot : slots) {
      Call last = calls.get(slot);
      long lease = slot.lease();
      Session session = slot.connection();
      // The pool does not see the calls that fetch further rows of an open statement.
      boolean isRunning = slot.isHeld(lease) && (session.isRunning || session.running != null);
      boolean same =
          isRunning && last != null && last.lease() == lease && last.uses() == slot.uses();
      long looks = same && last != null ? last.looks() + 1 : 0;
      if (isRunning) {
        running.put(slot, new Call(lease, slot.uses(), looks));
      }
      if (looks >= looksPerQuestion) {
        String server = serverOf(slot.connection().physical);
        if (server != null) {
          waiting.computeIfAbsent(server, unused -> new ArrayList<>()).add(slot);
        }
      } else if (last != null && !same && !inquiries.isEmpty() && !slot.isRetiring()) {
        Inquiry inquiry = inquiries.get(serverOf(slot.connection().physical));
        if (inquiry != null) {
          inquiry.unanswered.set(0); // A call has ended, and its connection still works.
        }
      }
    }
    calls = running;
    inquiries.keySet().retainAll(waiting.keySet());
    waiting.forEach(
        (server, stuck) ->
            pursue(inquiries.computeIfAbsent(server, unused -> new Inquiry()), stuck));
  }

  private void pursue(Inquiry inquiry, List<Slot<Session>> stuck) {
    int unanswered = inquiry.unanswered.get();
    inquiry.silentLooks = unanswered == 0 ? 0 : inquiry.silentLooks + 1;
    if (inquiry.silentLooks >= looksInLimit && unanswered > 1) {
      onSilence.accept(
          stuck, "its server has been silent for " + limitMillis + " ms (silentServerMillis)");
      return;
    }
    inquiry.looksToWait =
        (unanswered > 0 ? Math.min(inquiry.looksToWait, looksPerQuestion) : inquiry.looksToWait)
            - 1;
    if (inquiry.looksToWait <= 0 && inquiry.resolving.get() == 0) {
      // A query that runs for hours costs its server one question in each period of the limit.
      inquiry.pause = Math.min(looksInLimit, Math.max(looksPerQuestion, 2 * inquiry.pause));
      inquiry.looksToWait = inquiry.pause;
      inquiry.resolving.incrementAndGet();
      workers.execute(() -> ask(inquiry, stuck.get(0), unanswered > 0));
    }
  }

  private void ask(Inquiry inquiry, Slot<Session> slot, boolean isRepeat) {
    Physical stuck = slot.connection().physical;
    Logins current = logins.get();
    Origin origin = stuck.origin();
    Endpoint login;
    try {
      login = current.resolve(origin.key);
    } catch (Exception noLogin) {
      inquiry.unanswered.set(0); // The server cannot be asked, so it cannot be called silent.
      return;
    } finally {
      inquiry.resolving.decrementAndGet();
    }
    inquiry.unanswered.incrementAndGet();
    if (answersWithinCaps(slot, login, isRepeat)) {
      inquiry.unanswered.set(0);
      return;
    }
    Endpoint endpoint = new Endpoint(urlOfServer(stuck), login.username(), login.password());
    try {
      Physical answered = current.source.open(endpoint, origin.key, null);
      inquiry.unanswered.set(0);
      answered.close();
    } catch (SQLException | RuntimeException e) {
      if (!isTimeout(e)) {
        inquiry.unanswered.set(0);
      }
    }
  }

  /** A server with TLS logs each greeting as a failure, so a first question tries that last. */
  private boolean answersWithinCaps(Slot<Session> slot, Endpoint login, boolean isRepeat) {
    Physical stuck = slot.connection().physical;
    Physical control = withinCaps.answeringControl();
    long nanos = TimeUnit.MILLISECONDS.toNanos(limitMillis) / QUESTIONS;
    return (control != null && Objects.equals(serverOf(control), serverOf(stuck)))
        || (isRepeat && answersGreeting(stuck))
        || (keyLeadsToServerOf(stuck, login) && withinCaps.keyAnswers(slot, nanos))
        || (!isRepeat && answersGreeting(stuck));
  }

  private boolean answersGreeting(Physical stuck) {
    return stuck.socket().answersGreeting((int) Math.min(limitMillis, 2000));
  }

  /** A key leads elsewhere once it has moved, and may do so if its URL lists several servers. */
  private static boolean keyLeadsToServerOf(Physical physical, Endpoint login) {
    String host = physical.origin().host;
    String url = login.url();
    return Objects.equals(
        urlOfServer(physical),
        url == null || host == null ? url : url.replace(JdbcSettings.HOST_PLACEHOLDER, host));
  }

  /** Returns a URL that leads to a connection's own server, though its URL may list several. */
  private static @Nullable String urlOfServer(Physical physical) {
    String url = physical.origin().url;
    String address = physical.socket().address();
    Matcher servers = SERVERS.matcher(url == null ? "" : url);
    return url != null && address != null && servers.lookingAt() && servers.group(1).contains(",")
        ? url.substring(0, servers.start(1)) + address + url.substring(servers.end(1))
        : url;
  }

  /**
   * Names a connection's server. Returns null for a database in this JVM, and where a login might
   * hang on another server than the connection's own.
   */
  private static @Nullable String serverOf(Physical physical) {
    String url = urlOfServer(physical) != null ? urlOfServer(physical) : physical.options().url();
    Matcher servers = SERVERS.matcher(url == null ? "" : url);
    String server = servers.lookingAt() ? servers.group(1) : null;
    if (url == null) {
      server =
          physical.options().properties().entrySet().stream()
              .filter(property -> property.getKey().matches("(?i)serverNames?"))
              .map(Map.Entry::getValue)
              .findFirst()
              .orElse(null);
    }
    if (server == null) {
      return physical.options().url() == null ? null : physical.socket().address();
    }
    return server.matches(".*[,(].*") ? null : server;
  }

  private static boolean isTimeout(Throwable failure) {
    Throwable cause = failure;
    for (int i = 0; cause != null && i < MOST_CAUSES; i++, cause = cause.getCause()) {
      if (cause instanceof SocketTimeoutException
          || cause instanceof SQLTimeoutException
          || cause instanceof TimeoutException
          || cause instanceof NoRouteToHostException
          || (cause instanceof SocketException
              && String.valueOf(cause.getMessage()).matches(".*(timed out|unreachable).*"))) {
        return true;
      }
    }
    return false;
  }
}
