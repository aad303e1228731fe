package io.cistern.ejb.internal;

import io.cistern.ejb.Detail;
import io.cistern.ejb.OperationInfo;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import javax.management.JMException;
import javax.management.MBeanAttributeInfo;
import javax.management.MBeanOperationInfo;
import javax.management.MBeanServer;
import javax.management.ObjectName;
import javax.management.openmbean.CompositeData;
import javax.management.openmbean.TabularData;

/**
 * The attributes and operations of a pool's MBean that {@code PoolAdmin} has no method for. They
 * are found in the MBean's own description, so a new member reaches the console by itself.
 */
final class FurtherMembers {
  private static final Set<String> COVERED =
      Set.of(
          """
          PoolName Kind Url Settings SettingsAsText Status Health LastFailure NumActive NumIdle
          NumWaiters NumTotal NumKeys PeakActive LongestHeldMillis BorrowedCount CreatedCount
          DestroyedCount TimeoutCount LeakCount DestroyedByReason SessionResetCount
          StatementCacheHits StatementCacheMisses FailedAfterCommitCount WaitTime HoldTime
          ConnectTime WaitP99Millis HoldP99Millis ConnectP99Millis
          explain listConnections listConnectionsWithStacks listKeys listSettings listStatements
          evict clear testConnection suspend resume resetStatistics"""
              .split("\\s+", -1));

  private final MBeanServer server;
  private final ObjectName pool;

  FurtherMembers(MBeanServer server, ObjectName pool) {
    this.server = server;
    this.pool = pool;
  }

  /** Returns a table of the plain values, and one for each map or list that is not empty. */
  List<Detail> details() throws JMException {
    List<List<String>> plain = new ArrayList<>();
    List<Detail> details = new ArrayList<>();
    for (MBeanAttributeInfo attribute : server.getMBeanInfo(pool).getAttributes()) {
      // A writable attribute is a setting, and is listed as one.
      if (!attribute.isWritable() && !COVERED.contains(attribute.getName())) {
        Object value = server.getAttribute(pool, attribute.getName());
        if (value instanceof Number || value instanceof String || value instanceof Boolean) {
          plain.add(List.of(attribute.getName(), value.toString(), attribute.getDescription()));
        } else if (value != null) {
          details.add(table(attribute.getDescription(), value));
        }
      }
    }
    for (MBeanOperationInfo listing : withoutArguments(MBeanOperationInfo.INFO)) {
      details.add(
          table(listing.getDescription(), server.invoke(pool, listing.getName(), null, null)));
    }
    plain.sort(Comparator.comparing(row -> row.get(0)));
    details.sort(Comparator.comparing(Detail::title));
    details.add(0, new Detail("Further figures", List.of("Name", "Value", "Meaning"), plain));
    return details.stream().filter(detail -> !detail.rows().isEmpty()).toList();
  }

  List<OperationInfo> operations() throws JMException {
    return withoutArguments(MBeanOperationInfo.ACTION_INFO).stream()
        .map(operation -> new OperationInfo(operation.getName(), operation.getDescription()))
        .toList();
  }

  String invoke(String name) throws JMException {
    if (operations().stream().noneMatch(operation -> operation.name().equals(name))) {
      throw new IllegalArgumentException("The pool has no further operation " + name);
    }
    return String.valueOf(server.invoke(pool, name, null, null));
  }

  private List<MBeanOperationInfo> withoutArguments(int impact) throws JMException {
    return Stream.of(server.getMBeanInfo(pool).getOperations())
        .filter(each -> each.getImpact() == impact && each.getSignature().length == 0)
        .filter(each -> !COVERED.contains(each.getName()))
        .toList();
  }

  private static Detail table(String title, Object value) {
    Collection<?> items =
        value instanceof TabularData map
            ? map.values()
            : value instanceof Object[] list ? Arrays.asList(list) : List.of(value);
    List<String> columns = List.of("value");
    List<List<String>> rows = new ArrayList<>();
    for (Object item : items) {
      Map<String, String> cells = new LinkedHashMap<>();
      addCells("value", item, cells);
      columns = List.copyOf(cells.keySet());
      rows.add(List.copyOf(cells.values()));
    }
    return new Detail(title, columns, rows);
  }

  /** A record gets a column for each of its components, also as the value of a map. */
  private static void addCells(String name, Object value, Map<String, String> cells) {
    if (value instanceof CompositeData parts) {
      parts.getCompositeType().keySet().forEach(part -> addCells(part, parts.get(part), cells));
    } else {
      cells.put(name, text(value));
    }
  }

  private static String text(Object value) {
    return value instanceof Object[] list ? Arrays.toString(list) : String.valueOf(value);
  }
}
