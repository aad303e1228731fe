package io.cistern.jdbc.internal.sql;

import java.util.ArrayList;
import java.util.List;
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
  private int ambiguities;
  private boolean unterminated;
  private boolean inVersioned;

  SqlLexer(String sql, Syntax syntax, int reading) {
    this.sql = sql;
    this.syntax = syntax;
    this.reading = reading;
  }

  /** Splits a script at the semicolons between its statements. */
  public static List<String> split(String script, Syntax syntax) {
    List<String> statements = new ArrayList<>();
    SqlLexer lexer = new SqlLexer(script, syntax, 0);
    int start = 0;
    Token token;
    boolean empty = true;
    do {
      token = lexer.next();
      boolean ends = token == Token.SEMICOLON || token == Token.END_OF_TEXT;
      if (ends && !empty) {
        statements.add(
            script
                .substring(start, token == Token.SEMICOLON ? lexer.at - 1 : script.length())
                .strip());
      }
      start = ends ? lexer.at : start;
      empty = ends;
    } while (token != Token.END_OF_TEXT);
    return statements;
  }

  /** The readings that would have split the text so far differently. */
  int ambiguities() {
    return ambiguities;
  }

  /** Whether the text ended inside a literal, which no server accepts. */
  boolean isUnterminated() {
    return unterminated;
  }

  Token next() {
    while (at < sql.length()) {
      char c = sql.charAt(at++);
      if (c <= ' ' || (c >= 0x80 && (Character.isSpaceChar(c) || c == '\uFEFF'))) {
        continue;
      }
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

  /** Returns null for a comment. */
  private @Nullable Token symbol(char c) {
    boolean mysql = syntax == Syntax.MYSQL;
    return switch (c) {
      case ';' -> Token.SEMICOLON;
      case '(' -> Token.OPEN;
      case ')' -> Token.CLOSE;
      case ',' -> Token.COMMA;
      case '@' -> Token.AT;
      case ':' -> skip('=') ? Token.ASSIGN : Token.SYMBOL;
      case '\'' -> literal(c, mysql);
      case '"' -> mysql ? literal(c, true) : quotedName(c);
      case '`' -> syntax == Syntax.POSTGRESQL ? Token.SYMBOL : quotedName(c);
      case '$' -> mysql ? Token.SYMBOL : dollarQuoted();
      case '#' ->
          mysql
              ? lineComment()
              : syntax == Syntax.OTHER && (isLetter(peek(0)) || peek(0) == '#')
                  ? Token.HASH_NAME
                  : Token.SYMBOL;
      case '-' -> peek(0) == '-' && (!mysql || peek(1) <= ' ') ? lineComment() : Token.SYMBOL;
      case '/' ->
          skip('*')
              ? blockComment()
              : syntax == Syntax.H2 && skip('/') ? lineComment() : Token.SYMBOL;
      case '*' -> inVersioned && skip('/') ? endOfVersioned() : Token.SYMBOL;
      default -> Token.SYMBOL;
    };
  }

  private Token word() {
    int start = at - 1;
    int end = at;
    while (end < sql.length() && isNamePart(sql.charAt(end))) {
      end++;
    }
    at = end;
    if (at - start == 1 && syntax != Syntax.MYSQL) {
      char prefix = (char) (sql.charAt(start) | 0x20);
      if (prefix == 'e' && syntax == Syntax.POSTGRESQL && skip('\'')) {
        return literal('\'', true);
      } else if (prefix == 'u' && peek(0) == '&' && peek(1) == '"') {
        return Token.OBSCURE;
      }
    }
    return Token.ofWord(sql, start, at);
  }

  private Token literal(char quote, boolean usuallyEscapes) {
    // H2 never takes a backslash for an escape.
    boolean escapes = usuallyEscapes ^ ((reading & OTHER_BACKSLASH) != 0);
    int start = at;
    for (int end = sql.indexOf(quote, at); end >= 0; end = sql.indexOf(quote, at)) {
      at = end + 1;
      int before = end;
      while (before > start && sql.charAt(before - 1) == '\\') {
        before--;
      }
      boolean escaped = (end - before) % 2 == 1 && syntax != Syntax.H2;
      ambiguities |= escaped ? OTHER_BACKSLASH : 0;
      if (!(escaped && escapes) && !skip(quote)) {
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
    at = end + 1;
    Token token = Token.ofWord(sql, start, end);
    return token.compareTo(Token.SET_CONFIG) >= 0 ? token : Token.NAME;
  }

  private Token dollarQuoted() {
    int end = at;
    if (syntax != Syntax.H2 && isLetter(peek(0))) {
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
    at = close + tag.length();
    return Token.LITERAL;
  }

  private @Nullable Token lineComment() {
    while (at < sql.length()
        && sql.charAt(at) != '\n'
        && (sql.charAt(at) != '\r' || syntax == Syntax.MYSQL)) {
      at++;
    }
    return null;
  }

  private @Nullable Token blockComment() {
    if (syntax == Syntax.MYSQL && (peek(0) == '!' || (peek(0) == 'M' && peek(1) == '!'))) {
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
    boolean nests = syntax == Syntax.POSTGRESQL || syntax == Syntax.H2;
    for (int depth = 1; depth > 0 && at < sql.length(); ) {
      char c = sql.charAt(at++);
      if (c == '*' && skip('/')) {
        depth--;
      } else if (c == '/' && peek(0) == '*') {
        if (syntax == Syntax.OTHER) {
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
