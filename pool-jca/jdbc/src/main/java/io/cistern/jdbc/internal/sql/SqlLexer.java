package io.cistern.jdbc.internal.sql;

import org.jspecify.annotations.Nullable;

/**
 * Reads SQL in one pass, skipping comments and the insides of literals as the database would.
 *
 * <p>Two things depend on the server's settings or version: whether a backslash escapes a quote,
 * and whether a MySQL {@code /*!} comment is run. The lexer reads one way, and notes when the other
 * would have differed.
 */
public final class SqlLexer {
  static final int OTHER_BACKSLASH = 1;
  static final int SKIP_VERSIONED = 2;

  private static final boolean[] NAME_PARTS = new boolean[128];

  static {
    for (char c = 0; c < NAME_PARTS.length; c++) {
      NAME_PARTS[c] = isLetter(c) || Character.isDigit(c) || c == '$';
    }
  }

  private final String sql;
  private final Syntax syntax;
  private final int reading;
  private int at;
  private int tokenStart;
  private int ambiguities;
  private boolean unterminated;
  private boolean inVersioned;

  // Where the last word, quoted name, string or variable is, without its quotes.
  private int textStart;
  private int textEnd;

  /** Whether the last token could be the name of a table or a routine. */
  private boolean isName;

  SqlLexer(String sql, Syntax syntax, int reading) {
    this.sql = sql;
    this.syntax = syntax;
    this.reading = reading;
  }

  /** The index that follows the last token. */
  int position() {
    return at;
  }

  /** The readings that would have split the text so far differently. */
  int ambiguities() {
    return ambiguities;
  }

  /** Whether the text ended inside a literal, which no server accepts. */
  boolean isUnterminated() {
    return unterminated;
  }

  /** Where the last token begins in the text, with any quotes. */
  int start() {
    return tokenStart;
  }

  int end() {
    return at;
  }

  boolean isName() {
    return isName;
  }

  /** The hash of the last name, which is still there after the symbols that follow it. */
  long name() {
    return Names.hash(sql, textStart, textEnd);
  }

  /** The last word, quoted name, string or variable as it is written, without its quotes. */
  String text() {
    return sql.substring(textStart, textEnd);
  }

  /** Whether the last word is a part of a longer name, or a function's. */
  boolean isQualifiedOrCalled() {
    return (textStart > 0 && sql.charAt(textStart - 1) == '.') || peek(0) == '(';
  }

  /** Whether the last name is the first part of a longer one. */
  boolean isQualifier() {
    int before = textStart - (at > textEnd ? 2 : 1);
    return peek(0) == '.' && (before < 0 || sql.charAt(before) != '.');
  }

  /** Whether the last token is a word that is written so, in any letter case. */
  boolean isWord(String word) {
    return isName
        && at == textEnd
        && textEnd - textStart == word.length()
        && sql.regionMatches(true, textStart, word, 0, word.length());
  }

  /** The character of the last token, if that token is a symbol. */
  char lastSymbol() {
    return sql.charAt(at - 1);
  }

  /** Whether the last symbol is an equals sign, or begins an operator such as {@code +=}. */
  boolean isAssignment() {
    return lastSymbol() == '=' || peek(0) == '=';
  }

  boolean isFollowedByLetter() {
    return isLetter(peek(0));
  }

  Token next() {
    isName = false;
    while (at < sql.length()) {
      char c = sql.charAt(at++);
      if (c <= ' ' || (c >= 0x80 && (Character.isSpaceChar(c) || c == '\uFEFF'))) {
        continue;
      }
      tokenStart = at - 1;
      if (isLetter(c)) {
        return word();
      }
      Token token = symbol(c);
      if (token != null) {
        return token;
      }
    }
    return Token.END_OF_TEXT;
  }

  /**
   * Skips numbers, plain strings, parameters, commas and brackets, and returns the depth gained.
   */
  int skipValues() {
    int depth = 0;
    int next = at;
    while (next < sql.length()) {
      char c = sql.charAt(next++);
      if (c == '(') {
        depth++;
      } else if (c == ')') {
        depth--;
      } else if (c == '\'') {
        at = next;
        literal(c, syntax.has(Rule.BACKSLASH_ESCAPES));
        next = at;
      } else if ((char) (c - '0') > 9 && c != ',' && c > ' ' && c != '?' && c != '.') {
        next--;
        break;
      }
    }
    at = next;
    return depth;
  }

  /** Returns null for a comment. */
  private @Nullable Token symbol(char c) {
    return switch (c) {
      case ';' -> Token.SEMICOLON;
      case '(' -> Token.OPEN;
      case ')' -> Token.CLOSE;
      case ',' -> Token.COMMA;
      case '@' -> syntax.has(Rule.USER_VARIABLES) ? variable() : Token.SYMBOL;
      case ':' -> skip('=') ? Token.ASSIGN : Token.SYMBOL;
      case '\'' -> literal(c, syntax.has(Rule.BACKSLASH_ESCAPES));
      case '"' -> syntax.has(Rule.DOUBLE_QUOTED_STRINGS) ? stringOrName() : quotedName(c);
      case '`' -> syntax.has(Rule.BACKTICK_NAMES) ? quotedName(c) : Token.SYMBOL;
      case '[' -> syntax.has(Rule.BRACKET_NAMES) ? bracketedName() : Token.SYMBOL;
      case '$' -> syntax.has(Rule.DOLLAR_QUOTES) ? dollarQuoted() : Token.SYMBOL;
      case '#' -> hash();
      case '-' ->
          peek(0) == '-' && (!syntax.has(Rule.MYSQL_COMMENTS) || peek(1) <= ' ')
              ? lineComment()
              : Token.SYMBOL;
      case '/' ->
          skip('*')
              ? blockComment()
              : syntax.has(Rule.SLASH_COMMENTS) && skip('/') ? lineComment() : Token.SYMBOL;
      case '*' -> inVersioned && skip('/') ? endOfVersioned() : Token.SYMBOL;
      case '0', '1', '2', '3', '4', '5', '6', '7', '8', '9' -> digits();
      default -> Token.SYMBOL;
    };
  }

  private Token digits() {
    while ((char) (peek(0) - '0') <= 9) {
      at++;
    }
    return Token.SYMBOL;
  }

  private @Nullable Token hash() {
    if (syntax.has(Rule.MYSQL_COMMENTS)) {
      return lineComment();
    }
    if (!syntax.has(Rule.HASH_NAMES)) {
      return Token.SYMBOL;
    } else if (syntax.has(Rule.HASH_IN_NAMES)) {
      word(); // The rest of the name may be spelled like a keyword.
      return Token.HASH_NAME;
    }
    return isLetter(peek(0)) || peek(0) == '#' ? Token.HASH_NAME : Token.SYMBOL;
  }

  private Token variable() {
    if (skip('@')) {
      return Token.SETTING_PREFIX;
    }
    textStart = at;
    while (at < sql.length() && (isNamePart(sql.charAt(at)) || sql.charAt(at) == '.')) {
      at++;
    }
    textEnd = at;
    return Token.VARIABLE;
  }

  private Token word() {
    int start = at - 1;
    int end = at;
    while (end < sql.length()
        && (isNamePart(sql.charAt(end))
            || (sql.charAt(end) == '#' && syntax.has(Rule.HASH_IN_NAMES)))) {
      end++;
    }
    at = end;
    if (at - start <= 2
        && peek(0) == '\''
        && syntax.has(Rule.ALTERNATIVE_QUOTES)
        && sql.regionMatches(true, start, "nq", 2 - (at - start), at - start)) {
      return alternativelyQuoted();
    }
    if (at - start == 1 && !syntax.has(Rule.DOUBLE_QUOTED_STRINGS)) {
      char prefix = (char) (sql.charAt(start) | 0x20);
      if (prefix == 'e' && syntax.has(Rule.ESCAPE_STRINGS) && skip('\'')) {
        return literal('\'', true);
      } else if (prefix == 'u' && peek(0) == '&' && peek(1) == '"') {
        return Token.OBSCURE;
      }
    }
    return lookUp(start, end);
  }

  private Token lookUp(int start, int end) {
    textStart = start;
    textEnd = end;
    isName = true;
    return syntax.keywords.find(sql, start, end);
  }

  /** With the server's ANSI_QUOTES mode, the string is a name. */
  private Token stringOrName() {
    Token token = literal('"', true);
    isName = !unterminated;
    return token;
  }

  private Token literal(char quote, boolean usuallyEscapes) {

    boolean escapes = usuallyEscapes ^ ((reading & OTHER_BACKSLASH) != 0);
    int start = at;
    for (int end = sql.indexOf(quote, at); end >= 0; end = sql.indexOf(quote, at)) {
      at = end + 1;
      int before = end;
      while (before > start && sql.charAt(before - 1) == '\\') {
        before--;
      }
      boolean escaped = (end - before) % 2 == 1 && !syntax.has(Rule.LITERAL_BACKSLASH);
      ambiguities |= escaped ? OTHER_BACKSLASH : 0;
      if (!(escaped && escapes) && !skip(quote)) {
        textStart = start;
        textEnd = end;
        return Token.LITERAL;
      }
    }
    return endsInside();
  }

  /** Quoting a function's name does not stop the call, but a quoted keyword is only a name. */
  private Token quotedName(char quote) {
    int start = at;
    int end = sql.indexOf(quote, at);
    if (end < 0) {
      return endsInside();
    }
    return nameInQuotes(start, end);
  }

  /** Two closing brackets stand for one. */
  private Token bracketedName() {
    int end = sql.indexOf(']', at);
    while (end >= 0 && sql.startsWith("]", end + 1)) {
      end = sql.indexOf(']', end + 2);
    }
    return end < 0 ? endsInside() : nameInQuotes(at, end);
  }

  private Token nameInQuotes(int start, int end) {
    at = end + 1;
    Token token = lookUp(start, end);
    if (sql.charAt(start) == '#' && syntax.has(Rule.HASH_NAMES)) {
      return Token.HASH_NAME;
    }
    return token.isNamedByDialect() ? token : Token.NAME;
  }

  /** The string ends with the character that follows its first quote, or with that one's twin. */
  private Token alternativelyQuoted() {
    if (at + 1 >= sql.length()) {
      return endsInside();
    }
    int opening = sql.codePointAt(at + 1);
    int bracket = "([{<".indexOf(opening);
    String closing = Character.toString(bracket < 0 ? opening : ")]}>".charAt(bracket)) + "'";
    textStart = at + closing.length();
    textEnd = sql.indexOf(closing, textStart);
    if (textEnd < 0) {
      return endsInside();
    }
    at = textEnd + closing.length();
    return Token.LITERAL;
  }

  private Token dollarQuoted() {
    int end = at;
    if (syntax.has(Rule.TAGGED_DOLLAR_QUOTES) && isLetter(peek(0))) {
      while (end < sql.length() && sql.charAt(end) != '$' && isNamePart(sql.charAt(end))) {
        end++;
      }
    }
    if (end == sql.length() || sql.charAt(end) != '$') {
      return Token.SYMBOL;
    }
    String tag = sql.substring(at - 1, end + 1);
    int close = sql.indexOf(tag, end + 1);
    if (close < 0) {
      return endsInside();
    }
    textStart = end + 1;
    textEnd = close;
    at = close + tag.length();
    return Token.LITERAL;
  }

  private @Nullable Token lineComment() {
    while (at < sql.length()
        && sql.charAt(at) != '\n'
        && (sql.charAt(at) != '\r' || syntax.has(Rule.MYSQL_COMMENTS))) {
      at++;
    }
    return null;
  }

  private @Nullable Token blockComment() {
    if (syntax.has(Rule.MYSQL_COMMENTS) && (peek(0) == '!' || (peek(0) == 'M' && peek(1) == '!'))) {
      ambiguities |= SKIP_VERSIONED;
      if ((reading & SKIP_VERSIONED) == 0) {
        at = sql.indexOf('!', at) + 1;
        while (Character.isDigit(peek(0))) {
          at++;
        }
        inVersioned = true;
        return null;
      }
    }
    boolean nests = syntax.has(Rule.NESTED_COMMENTS);
    for (int depth = 1; depth > 0 && at < sql.length(); ) {
      char c = sql.charAt(at++);
      if (c == '*' && skip('/')) {
        depth--;
      } else if (c == '/' && peek(0) == '*') {
        if (syntax.has(Rule.UNKNOWN_GRAMMAR)) {
          return Token.OBSCURE; // Some databases nest comments, and some do not.
        }
        depth += nests && skip('*') ? 1 : 0;
      }
    }
    return null;
  }

  private @Nullable Token endOfVersioned() {
    inVersioned = false;
    return null;
  }

  private Token endsInside() {
    at = sql.length();
    textStart = at;
    textEnd = at;
    unterminated = true;
    return Token.LITERAL;
  }

  private char peek(int ahead) {
    return at + ahead < sql.length() ? sql.charAt(at + ahead) : 0;
  }

  private boolean skip(char expected) {
    boolean there = peek(0) == expected;
    at += there ? 1 : 0;
    return there;
  }

  private static boolean isLetter(char c) {
    return (char) ((c | 0x20) - 'a') < 26 || c == '_' || (c >= 0x80 && !Character.isSpaceChar(c));
  }

  private static boolean isNamePart(char c) {
    return c < NAME_PARTS.length ? NAME_PARTS[c] : isLetter(c);
  }
}
