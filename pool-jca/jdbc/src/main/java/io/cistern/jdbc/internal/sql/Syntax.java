package io.cistern.jdbc.internal.sql;

import java.util.Map;

/** How a database reads SQL: its rules, and the functions that touch a session. Immutable. */
public final class Syntax {
  final Keywords keywords;
  private final long rules;

  /**
   * Describes a database's SQL.
   *
   * @param words for each token that dialects name, its words in lower case, separated by spaces
   */
  public Syntax(Map<Token, String> words, Rule... rules) {
    keywords = new Keywords(words);
    long bits = 0;
    for (Rule rule : rules) {
      bits |= bitOf(rule);
    }
    this.rules = bits;
  }

  boolean has(Rule rule) {
    return (rules & bitOf(rule)) != 0;
  }

  @SuppressWarnings("EnumOrdinal") // The lexer asks too often for a set's type checks.
  private static long bitOf(Rule rule) {
    return 1L << rule.ordinal();
  }
}
