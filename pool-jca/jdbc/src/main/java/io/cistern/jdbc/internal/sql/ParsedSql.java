package io.cistern.jdbc.internal.sql;

import java.util.Arrays;

/** What a SQL text does by itself, and the names through which it may reach stored code. */
public final class ParsedSql {
  private static final long[] NO_NAMES = {};
  static final ParsedSql EMPTY = new ParsedSql(0, NO_NAMES, NO_NAMES, NO_NAMES);

  /** The bits of {@link Effect}. */
  public final int effects;

  /** The words that may name a table, a view or a routine. Empty unless names were asked for. */
  final long[] names;

  /** Those of the names that may be tables which the text writes to. */
  final long[] targets;

  /** Those of the names that may be calls of routines. */
  final long[] calls;

  private ParsedSql(int effects, long[] names, long[] targets, long[] calls) {
    this.effects = effects;
    this.names = names;
    this.targets = targets;
    this.calls = calls;
  }

  /** A number that is the same for texts that differ only in their values. */
  public int shape() {
    return Arrays.hashCode(names);
  }

  /** Collects the names while a text is read. */
  static final class Builder {
    final NameList names = new NameList();
    final NameList targets = new NameList();
    final NameList calls = new NameList();

    ParsedSql build(int effects) {
      return new ParsedSql(effects, names.toArray(), targets.toArray(), calls.toArray());
    }
  }

  /** A stream's builder would cost more than the reading of a short text. */
  static final class NameList {
    private long[] hashes = NO_NAMES;
    private int size;

    void add(long name) {
      if (size == hashes.length) {
        hashes = Arrays.copyOf(hashes, Math.max(16, 2 * size));
      }
      hashes[size++] = name;
    }

    private long[] toArray() {
      return size == 0 ? NO_NAMES : Arrays.copyOf(hashes, size);
    }
  }

  static ParsedSql withoutNames(int effects) {
    return effects == 0 ? EMPTY : new ParsedSql(effects, NO_NAMES, NO_NAMES, NO_NAMES);
  }
}
