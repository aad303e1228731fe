package io.cistern.jdbc.internal.sql;

import java.util.Locale;

/**
 * Makes SQL fit to show to an operator: each string and number becomes {@code ?}, and comments are
 * dropped. Where the text could be read in two ways, a value might pass for a name, so all that
 * follows is left out.
 */
public final class SqlRedactor {
  private static final int MOST_READ = 8000;
  private static final int MOST_SHOWN = 2000;
  private static final String CUT = " ...";

  private SqlRedactor() {}

  public static String withoutLiterals(String whole, Syntax syntax) {
    String sql = whole.length() > MOST_READ ? whole.substring(0, MOST_READ) : whole;
    SqlLexer lexer = new SqlLexer(sql, syntax, 0);
    StringBuilder shown = new StringBuilder();
    String previous = "";
    int end = 0;
    boolean inNumber = false;
    for (Token token = lexer.next(); token != Token.END_OF_TEXT; token = lexer.next()) {
      boolean adjacent = lexer.start() == end;
      String text = sql.substring(lexer.start(), lexer.end()).toLowerCase(Locale.ROOT);
      end = lexer.end();
      // The lexer gives a number in pieces, such as 0 and xFF, or 1, the point, 5 and e3.
      boolean continuesNumber = inNumber && adjacent && continuesNumber(previous, text);
      boolean parameter = adjacent && previous.matches("[$:?]");
      inNumber = continuesNumber || (Character.isDigit(text.charAt(0)) && !parameter);
      if (!adjacent && !shown.isEmpty()) {
        shown.append(' ');
      }
      if (isDoubtful(token, previous, text, adjacent)
          || (lexer.ambiguities() & SqlLexer.OTHER_BACKSLASH) != 0) {
        return shown + "?" + CUT;
      } else if (token == Token.LITERAL || (inNumber && !continuesNumber)) {
        shown.append('?');
      } else if (!inNumber) {
        shown.append(sql, lexer.start(), end);
      }
      if (shown.length() > MOST_SHOWN) {
        return shown.substring(0, MOST_SHOWN) + CUT;
      }
      previous = previous.equals("identified") && text.equals("by") ? "identified by" : text;
    }
    return whole.length() > MOST_READ ? shown + CUT : shown.toString();
  }

  private static boolean continuesNumber(String previous, String text) {
    char first = text.charAt(0);
    return Character.isLetterOrDigit(first)
        || first == '.'
        || first == '_'
        || (previous.equals("e") && (first == '-' || first == '+'));
  }

  /** Finds the ways of quoting that this syntax may not know, and passwords written as names. */
  private static boolean isDoubtful(Token token, String previous, String text, boolean adjacent) {
    return token == Token.OBSCURE
        || previous.equals("identified by")
        || (previous.equals("password") && text.startsWith("\""))
        || (adjacent && token == Token.LITERAL && (previous.equals("q") || previous.equals("nq")))
        || (adjacent && previous.equals("$") && text.contains("$"));
  }
}
