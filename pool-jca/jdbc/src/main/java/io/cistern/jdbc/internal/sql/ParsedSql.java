package io.cistern.jdbc.internal.sql;

import java.util.Arrays;

/** What a SQL text does by itself, and the names through which it may reach stored code. */
public final class ParsedSql {
  private static final long[] NO_NAMES = {};
  static final ParsedSql EMPTY = new ParsedSql(0, NO_NAMES, NO_NAMES);

  /** The bits of {@link Effect}. */
  public final int effects;

  /** Every word of the text. Empty unless names were asked for. */
  final long[] names;

  /** The words that may be calls of routines. Empty unless names were asked for. */
  final long[] calls;

  private ParsedSql(int effects, long[] names, long[] calls) {
    this.effects = effects;
    this.names = names;
    this.calls = calls;
  }

  /** A number that is the same for texts that differ only in their values. */
  public int shape() {
    return Arrays.hashCode(names);
  }

  /** Collects the names while a text is read. */
  static final class Builder {
    private long[] names = NO_NAMES;
    private int nameCount;
    private long[] calls = NO_NAMES;
    private int callCount;

    void addName(long name) {
      names = append(names, nameCount++, name);
    }

    void addCall(long name) {
      calls = append(calls, callCount++, name);
    }

    ParsedSql build(int effects) {
      return effects == 0 && nameCount == 0
          ? EMPTY
          : new ParsedSql(effects, trim(names, nameCount), trim(calls, callCount));
    }

    private static long[] append(long[] list, int size, long name) {
      long[] roomy = size < list.length ? list : Arrays.copyOf(list, 2 * size + 16);
      roomy[size] = name;
      return roomy;
    }

    private static long[] trim(long[] list, int size) {
      return size == list.length ? list : Arrays.copyOf(list, size);
    }
  }
}
