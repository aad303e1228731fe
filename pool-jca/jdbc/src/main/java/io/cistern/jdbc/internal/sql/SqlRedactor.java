package io.cistern.jdbc.internal.sql;

import java.util.Locale;
import java.util.Set;

/**
 * Makes SQL fit to show to an operator: each string and number becomes {@code ?}, and comments are
 * dropped. Where the text could be read in two ways, a value might pass for a name, so all that
 * follows is left out. The text need not be valid, since a statement that failed is shown too.
 */
public final class SqlRedactor {
  private static final int MOST_READ = 8000;
  private static final int MOST_SHOWN = 2000;
  private static final String CUT = " ...";

  /** The statements in which a bare word can be a password or the value of a setting. */
  private static final Set<String> ADMINISTRATION = Set.of("set", "alter", "create", "grant");

  private final String sql;
  private final Syntax syntax;
  private final SqlLexer lexer;
  private final StringBuilder shown = new StringBuilder();

  // The current token and the one before it, in lower case.
  private String text = "";
  private String previous = "";
  private boolean adjacent;
  private boolean inNumber;
  private boolean inParameter;

  /** How much was shown before the first quote or comment, which is all that is surely no value. */
  private int certain = Integer.MAX_VALUE;

  /** The first word of the current statement. */
  private String command = "";

  private boolean administers;
  private boolean assignsSettings;

  private SqlRedactor(String sql, Syntax syntax) {
    this.sql = sql;
    this.syntax = syntax;
    lexer = new SqlLexer(sql, syntax, 0);
  }

  public static String withoutLiterals(String whole, Syntax syntax) {
    boolean shortened = whole.length() > MOST_READ;
    return new SqlRedactor(shortened ? whole.substring(0, MOST_READ) : whole, syntax)
        .redact(shortened);
  }

  private String redact(boolean shortened) {
    int end = 0;
    boolean afterQuote = false;
    for (Token token = lexer.next(); token != Token.END_OF_TEXT; token = lexer.next()) {
      adjacent = lexer.start() == end;
      previous = previous.equals("identified") && text.equals("by") ? "identified by" : text;
      text = sql.substring(lexer.start(), lexer.end()).toLowerCase(Locale.ROOT);
      if (!adjacent && !shown.isEmpty()) {
        shown.append(' ');
      }
      boolean quoted = token == Token.LITERAL || text.charAt(0) == '"';
      if (quoted || !sql.substring(end, lexer.start()).isBlank()) {
        certain = Math.min(certain, shown.length());
      }
      end = lexer.end();
      if (isDoubtful(token) || (lexer.ambiguities() & SqlLexer.OTHER_BACKSLASH) != 0) {
        return shown + "?" + CUT;
      }
      if (isOutOfStep(afterQuote) || (lexer.isUnterminated() && !shortened)) {
        return shown.substring(0, Math.min(certain, shown.length())) + "?" + CUT;
      }
      show(token);
      if (shown.length() > MOST_SHOWN) {
        return shown.substring(0, MOST_SHOWN) + CUT;
      }
      followStatement(token);
      afterQuote = quoted;
    }
    return shortened ? shown + CUT : shown.toString();
  }

  private void show(Token token) {
    // The lexer gives a number in pieces, such as 0 and xFF, or 1, the point, 5 and e3.
    if (inNumber && adjacent && continuesNumber()) {
      return;
    }
    boolean digit = Character.isDigit(text.charAt(0));
    inParameter = digit && adjacent && (inParameter || followsParameterSign());
    inNumber = digit && !inParameter;
    if (inNumber || token == Token.LITERAL || mayBeValue()) {
      shown.append('?');
    } else {
      shown.append(sql, lexer.start(), lexer.end());
    }
  }

  private boolean continuesNumber() {
    char first = text.charAt(0);
    return Character.isLetterOrDigit(first)
        || first == '.'
        || first == '_'
        || (previous.equals("e") && (first == '-' || first == '+'));
  }

  /** Only PostgreSQL's $1 is surely a parameter. Elsewhere it may be a sum of money. */
  private boolean followsParameterSign() {
    return previous.equals("$")
        && syntax.has(Rule.TAGGED_DOLLAR_QUOTES)
        && !syntax.has(Rule.UNKNOWN_GRAMMAR);
  }

  /** A setting's value needs no quotes, and some databases take "a" for a string. */
  private boolean mayBeValue() {
    boolean assigned = assignsSettings && (previous.equals("=") || previous.equals("to"));
    return (assigned && lexer.isName() && !lexer.isQualifiedOrCalled())
        || (text.charAt(0) == '"' && syntax.has(Rule.UNKNOWN_GRAMMAR));
  }

  private void followStatement(Token token) {
    if (token == Token.SEMICOLON) {
      command = "";
      administers = false;
      assignsSettings = false;
      return;
    }
    if (command.isEmpty()) {
      command = text;
      administers = ADMINISTRATION.contains(text);
    }
    administers &= !text.equals("table"); // A table may have a column named password.
    assignsSettings |= administers && text.equals("set");
  }

  /**
   * Finds the quotes and comments that this syntax may not know, and passwords written as names.
   */
  private boolean isDoubtful(Token token) {
    boolean unknownComment =
        (text.equals("#") || sql.startsWith("//", lexer.start()))
            && syntax.has(Rule.UNKNOWN_GRAMMAR);
    return token == Token.OBSCURE
        || unknownComment
        || text.equals("`")
        || (token != Token.LITERAL && text.charAt(0) != '"' && hasTypographicQuote())
        || previous.equals("identified by")
        || (previous.equals("password")
            && (text.startsWith("\"") || (administers && lexer.isName())))
        || (adjacent && token == Token.LITERAL && (previous.equals("q") || previous.equals("nq")))
        || (adjacent && previous.equals("$") && text.contains("$"));
  }

  private boolean hasTypographicQuote() {
    return text.chars().anyMatch(c -> Character.getType(c) == Character.INITIAL_QUOTE_PUNCTUATION);
  }

  /**
   * Tells whether values have been read as SQL and SQL as values, as after the apostrophe in {@code
   * 'O'Brien'}. The signs are a word that touches a closing quote, and a comment's stray end.
   */
  private boolean isOutOfStep(boolean afterQuote) {
    return (afterQuote && adjacent && Character.isLetterOrDigit(text.charAt(0)))
        || (adjacent && previous.equals("*") && text.equals("/"));
  }
}
