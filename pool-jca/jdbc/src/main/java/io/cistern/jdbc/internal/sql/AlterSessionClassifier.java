package io.cistern.jdbc.internal.sql;

/**
 * Tells whether a reset undoes an ALTER SESSION. Any user can read a session's language settings,
 * time zone and schema, and so can set them back. Its other parameters are shown only to a DBA.
 */
final class AlterSessionClassifier extends SqlScanner {
  private static final String READABLE = "(?i)nls_\\w+|time_zone|current_schema";

  AlterSessionClassifier(String sql, Syntax syntax, int reading) {
    super(sql, syntax, reading);
    effects = Effect.SESSION;
  }

  @Override
  void read(Token token) {
    boolean setsOther =
        token == Token.SYMBOL && lexer.lastSymbol() == '=' && !lexer.text().matches(READABLE);
    // A clause such as SET EVENTS has no equals sign.
    boolean beginsOther =
        position == 2 ? token != Token.SET : position == 3 && !lexer.text().matches(READABLE);
    effects |= setsOther || beginsOther ? Effect.LASTING : 0;
  }

  @Override
  void beginStatement() {}

  @Override
  void endStatement() {}

  @Override
  boolean interrupts(Token token) {
    return false;
  }

  @Override
  int variableEffect() {
    return 0;
  }
}
