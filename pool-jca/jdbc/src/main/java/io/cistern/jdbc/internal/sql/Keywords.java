package io.cistern.jdbc.internal.sql;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Finds the token of a word, in any letter case and without copying the word. Immutable. */
final class Keywords {
  private static final int TABLE_SIZE = 2048;

  private final @Nullable String[] words = new String[TABLE_SIZE];
  private final Token[] tokens = new Token[TABLE_SIZE];

  /** A session's temporary schema also has a numbered name, which begins with this. */
  private final @Nullable String temporaryPrefix;

  Keywords(Map<Token, String> ofDialect) {
    for (Token token : Token.values()) {
      for (String word : ofDialect.getOrDefault(token, token.words).split(" ", -1)) {
        if (!word.isEmpty()) {
          add(word, token);
        }
      }
    }
    String temporarySchema = ofDialect.get(Token.TEMPORARY_SCHEMA);
    temporaryPrefix = temporarySchema == null ? null : temporarySchema + "_";
  }

  private void add(String word, Token token) {
    int place = placeOf(word, 0, word.length());
    while (words[place] != null) {
      place = (place + 1) % TABLE_SIZE;
    }
    words[place] = word;
    tokens[place] = token;
  }

  Token find(String text, int from, int to) {
    if (temporaryPrefix != null
        && to - from > temporaryPrefix.length()
        && isAt(temporaryPrefix, text, from)) {
      return Token.TEMPORARY_SCHEMA;
    }
    for (int place = placeOf(text, from, to); ; place = (place + 1) % TABLE_SIZE) {
      String word = words[place];
      if (word == null) {
        return Token.NAME;
      } else if (word.length() == to - from && isAt(word, text, from)) {
        return tokens[place];
      }
    }
  }

  /** Folds only ASCII letters, as the databases do for keywords. */
  private static boolean isAt(String word, String text, int from) {
    for (int i = 0; i < word.length(); i++) {
      if (((word.charAt(i) ^ text.charAt(from + i)) & ~0x20) != 0) {
        return false;
      }
    }
    return true;
  }

  private static int placeOf(String text, int from, int to) {
    if (from == to) {
      return 0;
    }
    return (((text.charAt(from) | 0x20) * 31 + (text.charAt(to - 1) | 0x20)) * 31 + (to - from))
        & (TABLE_SIZE - 1);
  }
}
