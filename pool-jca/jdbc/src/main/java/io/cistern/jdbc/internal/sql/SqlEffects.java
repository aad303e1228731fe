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
public final class SqlEffects {
  /** In bytes, roughly. When it is spent, all is forgotten. */
  static final int BUDGET = 12 << 20;

  private static final int BYTES_BESIDE_TEXT = 80;

  /** A longer text is rarely repeated, and not worth hashing. */
  private static final int LONGEST_REMEMBERED = 1 << 16;

  private final Syntax syntax;
  private final Map<String, Integer> known = new ConcurrentHashMap<>();
  private final AtomicInteger spent = new AtomicInteger();

  /** The hashes of some texts that have been seen once. Zero is an empty place. */
  private final int[] candidates = new int[1 << 13];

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
    Integer effects = known.get(sql);
    return effects != null ? effects : learn(sql);
  }

  int size() {
    return known.size();
  }

  private int learn(String sql) {
    int effects = SqlClassifier.classify(sql, syntax);
    if (hasComeAgain(sql.hashCode())) {
      if (spent.addAndGet(sql.length() + BYTES_BESIDE_TEXT) > BUDGET) {
        spent.set(0);
        known.clear();
      }
      known.put(sql, effects);
    }
    return effects;
  }

  /** Texts with their values written in never do, and would only fill the heap with users' data. */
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
