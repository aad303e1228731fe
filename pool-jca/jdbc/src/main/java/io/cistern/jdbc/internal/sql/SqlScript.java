package io.cistern.jdbc.internal.sql;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Locale;
import java.util.Set;

/** Splits a script into its statements. A compound statement stays whole. */
public final class SqlScript {
  private static final String END_OF_STATEMENT = ";";

  /** The statements of the top level that can contain a BEGIN … END block. */
  private static final Set<String> BLOCK_OWNERS = Set.of("begin", "create", "alter", "declare");

  /** After BEGIN, these show that it starts a transaction. */
  private static final Set<String> TRANSACTION_WORDS =
      Set.of(
          END_OF_STATEMENT,
          "work",
          "transaction",
          "tran",
          "distributed",
          "isolation",
          "read",
          "deferrable",
          "deferred",
          "immediate",
          "exclusive");

  /** The words that open a construct, and that its END repeats. */
  private static final Set<String> CONTROL_WORDS = Set.of("if", "loop", "while", "repeat", "for");

  private static final Set<String> BEFORE_A_STATEMENT =
      Set.of(END_OF_STATEMENT, ":", "begin", "atomic", "then", "else", "do", "loop", "repeat");

  private static final String CASE_EXPRESSION = "case expression";

  /** A keyword in lower case or a symbol, and where it ends. A name in quotes has no text. */
  private record Word(String text, int end) {}

  private final List<Word> words = new ArrayList<>();
  private final Syntax syntax;

  /** The constructs that still need their END, with the innermost first. */
  private final Deque<String> open = new ArrayDeque<>();

  private SqlScript(String script, Syntax syntax) {
    this.syntax = syntax;
    SqlLexer lexer = new SqlLexer(script, syntax, 0);
    for (Token token = lexer.next(); token != Token.END_OF_TEXT; token = lexer.next()) {
      words.add(new Word(textOf(token, lexer, script), lexer.position()));
    }
  }

  /**
   * Splits at the semicolons between statements. A compound statement keeps its last semicolon,
   * which Oracle requires.
   */
  public static List<String> split(String script, Syntax syntax) {
    SqlScript reader = new SqlScript(script, syntax);
    List<String> statements = new ArrayList<>();
    for (int first = 0, last; first < reader.words.size(); first = last + 1) {
      last = reader.endOfStatement(first);
      if (last > first) {
        int start = first == 0 ? 0 : reader.words.get(first - 1).end();
        int end =
            last == reader.words.size()
                ? script.length()
                : reader.words.get(last).end() - (reader.hasSemicolon(first, last) ? 0 : 1);
        statements.add(script.substring(start, end).strip());
      }
    }
    return statements;
  }

  private static String textOf(Token token, SqlLexer lexer, String script) {
    char last = script.charAt(lexer.position() - 1);
    if (token == Token.SEMICOLON || token == Token.SYMBOL) {
      return String.valueOf(last);
    }
    return lexer.isName() && Character.isLetter(last) ? lexer.text().toLowerCase(Locale.ROOT) : "";
  }

  /** Returns the index of the semicolon that ends a statement, or the number of words. */
  private int endOfStatement(int first) {
    if (text(first).equals("declare") && syntax.has(Rule.TRANSACT_SQL)) {
      return words.size(); // A variable ends with its batch, so the rest stays together.
    }
    open.clear();
    // Oracle's declarations stand before their block, and have semicolons of their own.
    boolean awaitsBlock = text(first).equals("declare") && !syntax.has(Rule.TRANSACTION_BLOCKS);
    int firstSemicolon = words.size();
    for (int i = first; i < words.size(); i++) {
      String word = text(i - 1).equals(".") ? "" : text(i);
      if (text(i).equals(END_OF_STATEMENT)) {
        firstSemicolon = Math.min(firstSemicolon, i);
        if (open.isEmpty() && !awaitsBlock) {
          return i;
        }
      } else if (word.equals("end")) {
        i += close(text(i + 1)) ? 1 : 0;
      } else if (word.equals("case")) {
        open.push(startsAStatement(i) ? word : CASE_EXPRESSION);
      } else if (word.equals("begin") && opensABlock(first, i)) {
        open.push(word);
        awaitsBlock = false;
      } else if (CONTROL_WORDS.contains(word)
          && syntax.has(Rule.MYSQL_COMMENTS)
          && startsAStatement(i)) {
        open.push(word);
      }
    }
    // Without an END, the word that seemed to open a block was a name.
    return open.isEmpty() && !awaitsBlock ? words.size() : firstSemicolon;
  }

  /** Takes an END, and tells whether the word after it belongs to it. */
  private boolean close(String next) {
    boolean named = CONTROL_WORDS.contains(next) || next.equals("case");
    if (CASE_EXPRESSION.equals(open.peek())) {
      open.pop();
      return next.equals("case");
    }
    if ((named ? next : "begin").equals(open.peek())) {
      open.pop();
    }
    return named;
  }

  private boolean opensABlock(int first, int index) {
    String next = text(index + 1);
    if (syntax.has(Rule.TRANSACTION_BLOCKS)) {
      return next.equals("atomic");
    }
    return !TRANSACTION_WORDS.contains(next)
        && (!open.isEmpty() || BLOCK_OWNERS.contains(text(first)) || startsAStatement(index));
  }

  private boolean startsAStatement(int index) {
    return BEFORE_A_STATEMENT.contains(text(index - 1)) && !CASE_EXPRESSION.equals(open.peek());
  }

  private boolean hasSemicolon(int from, int to) {
    return words.subList(from, to).stream().anyMatch(word -> word.text().equals(END_OF_STATEMENT));
  }

  /** The script is read as if a semicolon stood before it and after it. */
  private String text(int index) {
    return index < 0 || index >= words.size() ? END_OF_STATEMENT : words.get(index).text();
  }
}
