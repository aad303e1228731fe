package io.cistern.jdbc.internal.sql;

import org.jspecify.annotations.Nullable;

/**
 * Classifies SQL, and remembers the answers in a table of fixed size. The table is read and written
 * without synchronization: entries are immutable, and a lost one is only worked out again.
 */
public final class SqlEffects {
  static final int ENTRIES = 8192;

  /** Longer texts are rarely repeated, and would make the table hold too much memory. */
  static final int LONGEST_REMEMBERED = 4096;

  private record Entry(String sql, int effects) {}

  private final Syntax syntax;
  private final @Nullable Entry[] table = new Entry[ENTRIES];

  public SqlEffects(Syntax syntax) {
    this.syntax = syntax;
  }

  /** Returns the bits of {@link Effect}. */
  public int of(@Nullable String sql) {
    if (sql == null) {
      return 0; // The driver refuses it in its own words.
    }
    if (sql.length() > LONGEST_REMEMBERED) {
      return SqlClassifier.classify(sql, syntax);
    }
    // Each text has two places side by side, so that two which collide can both stay.
    int place = ((sql.hashCode() * 0x9E3779B9) >>> 16) & (ENTRIES - 2);
    Entry first = table[place];
    return first != null && first.sql.equals(sql) ? first.effects : second(sql, place, first);
  }

  private int second(String sql, int place, @Nullable Entry first) {
    Entry second = table[place + 1];
    if (second != null && second.sql.equals(sql)) {
      return second.effects;
    }
    Entry entry = new Entry(sql, SqlClassifier.classify(sql, syntax));
    table[place + 1] = first;
    table[place] = entry;
    return entry.effects;
  }
}
