package io.cistern.internal.management;

import io.cistern.internal.text.Texts;
import io.cistern.mbeans.ConnectionInfo;
import io.cistern.mbeans.Counts;
import io.cistern.mbeans.PoolStatus;
import io.cistern.mbeans.StatementInfo;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.OptionalInt;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** Says in plain text who holds a pool's connections. jconsole shows a list one item at a time. */
final class Explanation {
  private static final int MOST_HOLDERS = 10;
  private static final int MOST_KEYS = 5;
  private static final int MOST_STATEMENTS = 5;

  private Explanation() {}

  /** The list of connections must have the longest held first. */
  static String of(
      String subject,
      Counts counts,
      OptionalInt serverLimit,
      String restingHolders,
      String closedByReason,
      String advice,
      List<ConnectionInfo> connections,
      List<StatementInfo> statements) {
    List<String> lines = new ArrayList<>();
    lines.add(subject + " is " + counts.health() + (isFull(counts) ? " and full." : "."));
    lines.add(
        counts.numActive()
            + " borrowed, "
            + counts.numIdle()
            + " idle, "
            + counts.numWaiters()
            + " waiting"
            + (counts instanceof PoolStatus pool && pool.maxTotal() > 0
                ? "; maxTotal is " + pool.maxTotal()
                : "")
            + ".");
    serverLimit.ifPresent(
        limit ->
            lines.add(
                "The server has reached its own limit: it refused a connect while the pool had "
                    + limit
                    + " connections. Keys that need room take it from idle connections."
                    + " Lower maxTotal, or raise the server's limit."));
    if (!restingHolders.isEmpty()) {
      lines.add(restingHolders + ".");
    }
    if (counts.timeoutCount() > 0) {
      lines.add("Borrows that gave up: " + counts.timeoutCount());
    }
    if (!closedByReason.isEmpty()) {
      lines.add("Closed by reason: " + closedByReason);
    }
    if (!advice.isEmpty()) {
      lines.add(advice);
    }
    if (!counts.lastFailure().isEmpty()) {
      lines.add("Last failure to connect: " + counts.lastFailure());
    }
    List<ConnectionInfo> held =
        connections.stream().filter(connection -> !connection.holder().isEmpty()).toList();
    boolean manyKeys = counts instanceof PoolStatus pool && pool.numKeys() > 1;
    if (!held.isEmpty()) {
      if (manyKeys) {
        lines.add("Borrowed by key: " + busiestKeys(held));
      }
      lines.add("");
      lines.add("Held longest:");
      held.stream()
          .limit(MOST_HOLDERS)
          .forEach(each -> lines.add(describe(each, manyKeys) + activity(each)));
    }
    if (held.size() > MOST_HOLDERS) {
      lines.add("  and " + (held.size() - MOST_HOLDERS) + " more; see listConnections");
    }
    if (!statements.isEmpty()) {
      lines.add("");
      lines.add("Statements that have held connections longest in all:");
      statements.stream().limit(MOST_STATEMENTS).map(Explanation::describe).forEach(lines::add);
    }
    return String.join("\n", lines);
  }

  private static boolean isFull(Counts counts) {
    return counts instanceof PoolStatus pool
        && pool.maxTotal() > 0
        && pool.numActive() >= pool.maxTotal();
  }

  private static String busiestKeys(List<ConnectionInfo> held) {
    return held.stream()
        .collect(Collectors.groupingBy(ConnectionInfo::key, TreeMap::new, Collectors.counting()))
        .entrySet()
        .stream()
        .sorted(Map.Entry.<String, Long>comparingByValue().reversed())
        .limit(MOST_KEYS)
        .map(key -> Texts.quote(key.getKey()) + " " + key.getValue())
        .collect(Collectors.joining(", "));
  }

  private static String describe(ConnectionInfo held, boolean withKey) {
    return String.format(
        Locale.ROOT,
        "  %.1f s by thread %s (connection %d, lease %d%s%s%s)",
        held.heldMillis() / 1000.0,
        Texts.quote(held.holder()),
        held.id(),
        held.lease(),
        held.sessionId().isEmpty() ? "" : ", session " + held.sessionId(),
        withKey ? ", key " + Texts.quote(held.key()) : "",
        held.transaction().isEmpty() ? "" : ", in a transaction");
  }

  private static String describe(StatementInfo statement) {
    return String.format(
        Locale.ROOT,
        "  %.1f s (%.1f s running): %s",
        statement.heldMillis() / 1000.0,
        statement.runningMillis() / 1000.0,
        Texts.quote(statement.sql()));
  }

  private static String activity(ConnectionInfo held) {
    if (held.sql().isEmpty()) {
      return "";
    }
    return String.format(
        Locale.ROOT,
        "\n    %s for %.1f s%s %s",
        held.activity().toLowerCase(Locale.ROOT).replace('_', ' '),
        held.activityMillis() / 1000.0,
        held.activity().equals("RUNNING") ? ":" : " after",
        Texts.quote(held.sql()));
  }
}
