package io.cistern.jdbc.internal.dialect;

import io.cistern.internal.text.Texts;
import java.util.Map;
import java.util.NavigableMap;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.regex.Pattern;

/**
 * A part of a database's history, as ranges of numbers from named sources. Numbers of different
 * sources never compare, so a replica that follows another primary contains none of this primary's
 * positions. A position does not change once its dialect has built it.
 */
public final class ReplicationPosition {
  private static final int LONGEST_TEXT = 65_536;
  private static final Pattern RANGE = Pattern.compile("[\\w-]+\\.\\d{1,18}\\.\\d{1,18}");

  /** For each source, the last number of each range by its first. Ranges do not touch. */
  private final Map<String, NavigableMap<Long, Long>> ranges = new TreeMap<>();

  ReplicationPosition() {}

  /**
   * Reads the text that {@link #toString} gives.
   *
   * @throws IllegalArgumentException if the text is not a position
   */
  public static ReplicationPosition parse(String text) {
    if (text.length() > LONGEST_TEXT) {
      throw notAPosition(text);
    }
    ReplicationPosition position = new ReplicationPosition();
    for (String range : text.isEmpty() ? new String[0] : text.split("~", -1)) {
      if (!RANGE.matcher(range).matches()) {
        throw notAPosition(text);
      }
      String[] parts = range.split("\\.", -1);
      position.add(parts[0], Long.parseLong(parts[1]), Long.parseLong(parts[2]));
    }
    return position;
  }

  private static IllegalArgumentException notAPosition(String text) {
    return new IllegalArgumentException(Texts.quote(text) + " is not a write position");
  }

  ReplicationPosition add(String source, long first, long last) {
    ranges.computeIfAbsent(source, unused -> new TreeMap<>()).put(first, last);
    return this;
  }

  /** Whether a server at this position has everything that the other position stands for. */
  public boolean contains(ReplicationPosition other) {
    for (Map.Entry<String, NavigableMap<Long, Long>> source : other.ranges.entrySet()) {
      NavigableMap<Long, Long> own = ranges.get(source.getKey());
      for (Map.Entry<Long, Long> range : source.getValue().entrySet()) {
        Map.Entry<Long, Long> around = own == null ? null : own.floorEntry(range.getKey());
        if (around == null || around.getValue() < range.getValue()) {
          return false;
        }
      }
    }
    return true;
  }

  /** Returns a text that needs no escaping in a URL, a header or a cookie. */
  @Override
  public String toString() {
    StringJoiner text = new StringJoiner("~");
    ranges.forEach(
        (source, own) -> own.forEach((first, last) -> text.add(source + "." + first + "." + last)));
    return text.toString();
  }
}
