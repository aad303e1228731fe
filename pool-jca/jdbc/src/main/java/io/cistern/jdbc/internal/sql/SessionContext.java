package io.cistern.jdbc.internal.sql;

import java.util.List;

/** Finds the SQL that decides which tables and rows a session's later statements reach. */
public final class SessionContext {
  private static final List<String> SETTINGS =
      List.of("search_path", "schema", "current_schema", "path", "role", "authorization");

  private SessionContext() {}

  /**
   * Whether a text that changes its session sets the database, the schema, the role or an
   * application's own setting, which policies read.
   */
  public static boolean isSetBy(String sql, Syntax syntax) {
    SqlLexer lexer = new SqlLexer(sql, syntax, 0);
    boolean namesSetting = false;
    for (Token token = lexer.next(); token != Token.END_OF_TEXT; token = lexer.next()) {
      if (token == Token.USE
          || token == Token.SET_CONFIG
          || (namesSetting
              && lexer.isName()
              && (lexer.isQualifier() || SETTINGS.stream().anyMatch(lexer::isWord)))) {
        return true;
      }
      namesSetting =
          token == Token.SET
              || (namesSetting && (token == Token.SESSION || lexer.isWord("current")));
    }
    return false;
  }
}
