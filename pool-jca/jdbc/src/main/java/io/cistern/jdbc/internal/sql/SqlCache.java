package io.cistern.jdbc.internal.sql;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * Classifies SQL, and remembers the answers for texts that come again, within a budget of memory.
 * Any thread may call it: a race only costs an answer, which is then worked out again.
 */
public final class SqlCache {
  /**
   * The memory for answers, roughly in bytes. When the budget is spent, all answers are forgotten.
   */
  static final int BUDGET = 12 << 20;

  private static final int BYTES_BESIDE_TEXT = 120;

  /** A longer text is rarely repeated, and not worth hashing. */
  private static final int LONGEST_REMEMBERED = 1 << 16;

  private final Syntax syntax;
  private final boolean withNames;
  private final Map<String, ParsedSql> known = new ConcurrentHashMap<>();
  private final AtomicInteger spent = new AtomicInteger();

  /** The hashes of some texts that have been seen once. Zero is an empty place. */
  private final int[] candidates = new int[1 << 13];

  public SqlCache(Syntax syntax, boolean withNames) {
    this.withNames = withNames;
    this.syntax = syntax;
  }

  public ParsedSql parse(@Nullable String sql) {
    if (sql == null) {
      return ParsedSql.EMPTY; // The driver refuses a null text in its own words.
    }
    if (sql.length() > LONGEST_REMEMBERED) {
      return SqlClassifier.parse(sql, syntax, withNames);
    }
    ParsedSql parsed = known.get(sql);
    return parsed != null ? parsed : learn(sql);
  }

  public boolean withNames() {
    return withNames;
  }

  int size() {
    return known.size();
  }

  private ParsedSql learn(String sql) {
    ParsedSql parsed = SqlClassifier.parse(sql, syntax, withNames);
    if (hasComeAgain(sql.hashCode())) {
      int names = parsed.names.length + parsed.targets.length + parsed.calls.length;
      if (spent.addAndGet(sql.length() + Long.BYTES * names + BYTES_BESIDE_TEXT) > BUDGET) {
        spent.set(0);
        known.clear();
      }
      known.put(sql, parsed);
    }
    return parsed;
  }

  /**
   * A text with its values written in never comes again, and would fill the heap with users' data.
   */
  private boolean hasComeAgain(int hash) {
    int place = ((hash * 0x9E3779B9) >>> 16) & (candidates.length - 1);
    int waiting = candidates[place];
    if (waiting == hash) {
      candidates[place] = 0;
      return true;
    }
    // Replacing every time would let many texts in turn keep each other out for ever.
    if (waiting == 0 || ThreadLocalRandom.current().nextInt(4) == 0) {
      candidates[place] = hash;
    }
    return false;
  }
}
